import { once } from 'node:events';
import { mkdtempDisposableSync } from 'node:fs';
import { createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { basename, dirname, join } from 'node:path';
import { connect, type ConnectionOptions } from 'node:tls';
import { destination, pino } from 'pino';
import { requireNativeNode } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import { type Home, INSIDE } from '../protocol/home.ts';
import {
  checkOwnReach,
  WORKER_USER,
  connectTo,
  externalServer,
  type ServerChoice,
} from '../queue/external-server.ts';
import { EXTERNAL_ARGUMENT, QUEUE_SOCKET } from '../queue/messages.ts';
import { modelsFolder } from '../system/model-places.ts';
import { outputLogger } from '../system/process-output.ts';
import { socketAddress } from '../system/socket-path.ts';
import { splice } from '../system/streams.ts';
import { confine } from './confine.ts';
import { bundlePath } from './programs.ts';
import { type Confined, ROLES } from './roles.ts';
import { Supervisor } from './supervisor.ts';

const CONNECTIONS = 8;

/** A unix socket that leads to one server, over verified TLS. What is behind it has no say in where. */
async function openQueueBridge(socket: string, destination: ConnectionOptions): Promise<Server> {
  const server = createServer((inner) => {
    const outer = connect(destination).setNoDelay();
    const close = (): void => {
      inner.destroy();
      outer.destroy();
    };
    for (const side of [inner, outer]) side.on('error', close).on('close', close);
    outer.once('secureConnect', () => splice(inner, outer));
  });
  server.maxConnections = CONNECTIONS;
  await once(server.listen(socketAddress(socket)), 'listening');
  return server;
}

interface LoneWorker extends AsyncDisposable {
  server: string;
  pid: number | null;
}

/** Runs a confined Brain for a node elsewhere. If this machine has a node in `home`, the probe looks for it too. */
export async function startLoneWorker(choice: ServerChoice, home: Home): Promise<LoneWorker> {
  requireNativeNode('A worker');
  const server = externalServer(choice);
  if (server.username !== WORKER_USER) {
    const message = `A worker signs in as "${WORKER_USER}", the user whose reach the node checks.`;
    throw new NuncioError('queue-too-open', message, "Give it that user's URL, not the node's.");
  }
  await using parts = new AsyncDisposableStack();
  const folder = parts.use(mkdtempDisposableSync(join(tmpdir(), 'nuncio-worker-'))).path;
  const bridge = await openQueueBridge(join(folder, basename(QUEUE_SOCKET)), server.tls);
  parts.defer(() => void bridge.close());
  const log = pino({ base: null }, destination(2));
  const onOutput = outputLogger(log);

  async function start({ signal }: AbortController): Promise<Confined> {
    using redis = await connectTo(server);
    await checkOwnReach(redis);
    return await confine({
      role: 'brain',
      places: { home, vault: home.defaultVault },
      mounts: [
        { folder: 'queue', outside: folder, inside: dirname(QUEUE_SOCKET), writable: false },
        { folder: 'models', outside: modelsFolder(), inside: INSIDE.models, writable: false },
      ],
      bundle: bundlePath('brain'),
      bundleArguments: [EXTERNAL_ARGUMENT],
      readyLine: ROLES.brain.readyLine,
      queuePassword: server.password,
      onOutput,
      signal,
    });
  }

  const supervisor = new Supervisor({ start, log, onRestart: () => log.info('joined again') });
  parts.defer(() => supervisor.stop());
  await supervisor.start();
  const started = parts.move();
  return { server: server.name, pid: supervisor.pid, [Symbol.asyncDispose]: () => started.disposeAsync() };
}
