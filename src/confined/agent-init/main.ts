// The first program in an agent's sandbox: it probes the sandbox, opens the ways to the proxy and from the owner, and runs the agent.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, writeSync } from 'node:fs';
import { request } from 'node:http';
import { performServerHandshake } from 'node:http2';
import { type AddressInfo, connect, createServer, type LookupFunction, Socket } from 'node:net';
import { constants } from 'node:os';
import { INSIDE, type Orders, DESCRIPTORS } from '../../protocol/agent-sandbox.ts';
import { canConnect, canWrite, fileIdentity, REPORTS } from '../../sandbox/probe.ts';
import { splice } from '../../system/streams.ts';

const toProxy = (): Socket => connect({ path: INSIDE.proxy, allowHalfOpen: true });

function tunnel(client: Socket, destination: string): void {
  request({ createConnection: toProxy, method: 'CONNECT', path: destination })
    .on('error', () => client.destroy())
    .on('connect', ({ statusCode }, upstream, head) => {
      if (statusCode !== 200) return [client, upstream].forEach((socket) => socket.destroy());
      client.write(head);
      splice(client, upstream);
    })
    .end();
}

async function listen(host: string, port: number, serve: (client: Socket) => void): Promise<number> {
  const server = createServer({ allowHalfOpen: true }, (client) => serve(client.on('error', () => {})));
  await once(server.listen(port, host), 'listening');
  return (server.address() as AddressInfo).port;
}

/** Opens the sandbox's own listeners, and returns the variables that send programs to the proxy. */
async function openNetwork(loopback: Orders['loopback']): Promise<Record<string, string>> {
  for (const { name, host, port } of loopback) await listen(host, port, (client) => tunnel(client, name));
  const proxy = `http://127.0.0.1:${await listen('127.0.0.1', 0, (client) => splice(client, toProxy()))}`;
  const direct = 'localhost,127.0.0.1,::1';
  return {
    HTTP_PROXY: proxy,
    HTTPS_PROXY: proxy,
    NO_PROXY: direct,
    http_proxy: proxy,
    https_proxy: proxy,
    no_proxy: direct,
  };
}

/** The Core carries the owner's visits to a server in here as streams of one connection. Resolves once it has opened that. */
async function receiveVisits(): Promise<void> {
  const session = performServerHandshake(new Socket({ fd: DESCRIPTORS.visits }));
  session.on('stream', (visit, headers) => {
    const port = Number(headers[':authority']?.split(':')[1]);
    // A server that is told "localhost" takes either address.
    const addresses = [4, 6].map((family) => ({ family, address: family === 4 ? '127.0.0.1' : '::1' }));
    const lookup: LookupFunction = (_host, _options, answer) => process.nextTick(answer, null, addresses);
    visit.respond();
    splice(visit, connect({ host: 'localhost', port, allowHalfOpen: true, autoSelectFamily: true, lookup }));
  });
  await once(
    session.on('error', () => {}),
    'remoteSettings',
  );
}

async function findBreach({ forbiddenPort, hidden, readOnly }: Orders): Promise<string | undefined> {
  const status = readFileSync('/proc/self/status', 'utf8');
  if (process.ppid !== 1) return 'it can see other processes';
  if (!/^CapPrm:\s+0+$/m.test(status)) return 'it has capabilities';
  if (!/^NoNewPrivs:\s+1$/m.test(status)) return 'it can gain privileges';
  if (await canConnect(forbiddenPort)) return 'it can reach the network';
  const seen = hidden.find(({ path, identity }) => identity && fileIdentity(path) === identity);
  if (seen) return `it can reach ${seen.path}`;
  const writable = readOnly.find(canWrite);
  return writable && `it can write to ${writable}`;
}

const orders = JSON.parse(readFileSync(DESCRIPTORS.orders, 'utf8')) as Orders;
const breach = await findBreach(orders);
const proxyVariables = await openNetwork(orders.loopback);
// This throws if the Core was killed while the sandbox was being built.
writeSync(DESCRIPTORS.report, `${breach ?? REPORTS.confined}\n`);
if (breach) process.exit(1);
await receiveVisits();

const [program = '', ...words] = orders.command;
spawn(program, words, { cwd: orders.workspace, env: { ...proxyVariables, ...orders.env }, stdio: 'inherit' })
  .on('exit', (status, signal) => process.exit(status ?? 128 + constants.signals[signal ?? 'SIGKILL']))
  .on('error', (error: NodeJS.ErrnoException) => {
    writeSync(2, `${program} cannot be run in the sandbox (${error.code}). Does it need a --mount?\n`);
    process.exit(127);
  });
