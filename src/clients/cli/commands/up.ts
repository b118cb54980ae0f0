import { spawn, type ChildProcess } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { NuncioError, type ErrorCode } from '../../../protocol/errors.ts';
import type { Home } from '../../../protocol/home.ts';
import type { SettingKey } from '../../../protocol/settings.ts';
import { collect, type Define } from '../define.ts';
import { explained, EXIT, type Invocation, loadCore, openOffline } from '../invocation.ts';
import { mutter, say } from '../terminal.ts';
import { showStatus, addServerOptions, readServer, type ServerFiles } from '../views/node.ts';

/** What a node tells the command that started it. */
type StartReport =
  | { status: Output<'status'> }
  | { code: ErrorCode; message: string; hint?: string | undefined };

/** Set for a node that reports to its starter. An `attached` one also stops when its starter ends. */
const STARTED_AS = 'NUNCIO_STARTED_AS';

/** Starts the node in a process of its own, and resolves when it is ready. */
export async function startInBackground(
  home: Home,
  as: 'attached' | 'detached',
): Promise<{ child: ChildProcess; status: Output<'status'> }> {
  const { NUNCIO_PASSPHRASE_FILE: _passphraseFile, ...environment } = process.env;
  const child = spawn(process.execPath, [fileURLToPath(import.meta.url), 'up', '--home', home.root], {
    cwd: '/',
    detached: true,
    env: { ...environment, [STARTED_AS]: as },
    stdio: ['ignore', 'ignore', 'ignore', 'ipc'],
  });
  const report = await new Promise<StartReport>((resolve, reject) => {
    child.once('message', resolve).once('error', reject);
    child.once('close', () =>
      reject(new NuncioError('internal', 'The node ended while it was starting.', `See ${home.log}.`)),
    );
  });
  if ('code' in report) throw new NuncioError(report.code, report.message, report.hint);
  return { child, status: report.status };
}

/** Under the ten seconds that Docker allows. */
const STOP_DEADLINE_MS = 8000;

interface Given {
  detach?: boolean;
  listen?: string[];
  console?: string;
  webhooks?: string;
  guests?: string;
}

/** Moving a listener is the owner's act, so these options go through the same gate as `config set`. */
async function storeListeners({ home, credentials }: Invocation, given: Given): Promise<void> {
  const wanted = Object.entries({
    'network.listen': given.listen,
    'console.listen': given.console,
    'webhooks.listen': given.webhooks,
    'guests.listen': given.guests,
  }) as [SettingKey, unknown][];
  if (wanted.every(([, value]) => value === undefined)) return;
  const { storedSettings } = await loadCore();
  const stored = storedSettings(home);
  const changes = wanted.filter(
    ([key, value]) => value !== undefined && JSON.stringify(value) !== JSON.stringify(stored[key]),
  );
  if (changes.length === 0) return;
  const client = await openOffline(home);
  try {
    await credentials.present(client);
    for (const [key, value] of changes) await client.call('config.set', { key, value });
  } finally {
    client.close();
  }
}

async function tellStarter(report: StartReport): Promise<void> {
  if (process.env[STARTED_AS] && process.connected)
    await new Promise((resolve) => process.send!(report, resolve));
}

/** The confined processes end with the Core, and the store loses nothing that was committed. */
function giveUp(): never {
  mutter('The node did not stop in time, so it ends now.');
  process.exit(EXIT.failed);
}

async function runInForeground(invocation: Invocation): Promise<void> {
  const { startNode } = await loadCore();
  const starting = startNode(invocation.home);
  const stop = (): void => {
    setTimeout(giveUp, STOP_DEADLINE_MS).unref();
    void starting.then(
      (node) => node.stop(),
      () => {},
    );
  };
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, stop);
  if (process.env[STARTED_AS] === 'attached') process.on('disconnect', stop);
  const node = await starting.catch(async (error: unknown) => {
    const { code, message, hint } = explained(error);
    await tellStarter({ code, message, hint });
    throw error;
  });
  await tellStarter({ status: node.status });
  invocation.report(node.status, showStatus);
  await node.stopped;
}

export function addUp(define: Define): void {
  const about = {
    words: 'up',
    description: 'Run the node. The addresses that you give are kept for next time.',
    example: 'up --detach --listen /ip4/0.0.0.0/tcp/4747',
  };
  define<Given>(about, async (invocation, given) => {
    await storeListeners(invocation, given);
    if (given.detach)
      invocation.report((await startInBackground(invocation.home, 'detached')).status, showStatus);
    else await runInForeground(invocation);
  })
    .option('--detach', 'Run it in the background, and return when it is ready.')
    .option(
      '--listen <multiaddr>',
      'Where peers reach it; may be repeated. Port 0 is any free port.',
      collect,
    )
    .option('--console <host:port>', 'Where the web console is served. Port 0 is any free port; "" is off.')
    .option('--webhooks <host:port>', 'Where webhooks are received. Port 0 is any free port; "" is off.')
    .option('--guests <host:port>', `Where the guests' page is served. Port 0 is any free port; "" is off.`);
}

export function addWorker(define: Define): void {
  const about = {
    words: 'worker brain',
    description:
      "Run a confined Brain that takes a node's jobs from its queue server. It needs no node here.",
    example: 'worker brain --url-file brain.url --ca-file ca.pem',
  };
  const command = define<ServerFiles>(about, async (invocation, given) => {
    const choice = await readServer(given);
    const { startLoneWorker } = await loadCore();
    const stopped = new Promise((resolve) => {
      for (const signal of ['SIGINT', 'SIGTERM', 'SIGHUP']) process.on(signal, resolve);
    });
    await using worker = await startLoneWorker(choice, invocation.home);
    invocation.report({ server: worker.server, pid: worker.pid }, ({ server }) =>
      say(`A confined Brain takes jobs from ${server}. Ctrl-C ends it.`),
    );
    await stopped;
  });
  addServerOptions(command);
}
