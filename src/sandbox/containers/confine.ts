import { once } from 'node:events';
import { rmSync } from 'node:fs';
import { createServer, type Socket } from 'node:net';
import { type Orders, ordersFolderOf, ordersSocketOf, STAND_BY } from '../../protocol/containers.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import { readLines } from '../../system/process-output.ts';
import { nodeFlagsOf } from '../bubblewrap.ts';
import { fileIdentity, REPORTS, type SandboxSettings, SETTINGS_FILE } from '../probe.ts';
import { type Confined, type Launch, hiddenFrom, type Places, type Role, ROLES } from '../roles.ts';

/** Longer than an engine waits before it restarts a container. */
const START_DEADLINE_MS = 1.5 * MINUTE;
/** A container ends with its role's run, and is back within this time unless it has been stopped. */
const RETURN_MS = 10 * SECOND;

/** The containers of resting roles, which wait for their orders. */
const standing = new Map<Role, Socket>();

/** Holds on to a resting role's container until `woken`, so that it is ready for orders and its loss is seen. */
export async function standBy(
  role: Role,
  woken: AbortSignal,
  onAway: (isAway: boolean) => void,
): Promise<void> {
  const late = setTimeout(onAway, RETURN_MS, true);
  while (!woken.aborted) {
    const containerInit = await awaitContainerInit(role, woken).catch(() => undefined);
    if (!containerInit) break;
    clearTimeout(late);
    onAway(false);
    standing.set(role, containerInit);
    containerInit.on('error', () => {}).on('close', () => standing.delete(role));
    containerInit.resume().write(`${STAND_BY}\n`);
    await once(containerInit, 'close', { signal: woken }).catch(() => {});
    if (containerInit.destroyed) onAway(true);
  }
  clearTimeout(late);
}

/** Has the role's own container start the bundle. Resolves once that has passed its probe and is ready. */
export async function confineInContainer(launch: Launch): Promise<Confined> {
  const { role, signal } = launch;
  const deadline = AbortSignal.timeout(launch.startDeadlineMs ?? START_DEADLINE_MS);
  const containerInit =
    standing.get(role) ?? (await awaitContainerInit(role, AbortSignal.any([signal, deadline])));
  standing.delete(role);
  const end = (): void => void containerInit.destroy();
  const ended = new Promise<string>((resolve) =>
    containerInit.on('close', () => resolve('its container stopped')),
  );
  for (const each of [signal, deadline]) each.addEventListener('abort', end);

  const seen = { confined: false, breach: '' };
  const ready = Promise.withResolvers<undefined>();
  readLines(containerInit, (line) => {
    if (line === REPORTS.confined) seen.confined = true;
    else if (line.startsWith(REPORTS.breach)) seen.breach = line.slice(REPORTS.breach.length);
    else if (line !== REPORTS.serving) launch.onOutput(line);
    if (seen.confined && line.includes(launch.readyLine)) ready.resolve(undefined);
  });
  containerInit.on('error', () => {}).write(`${JSON.stringify(ordersFor(launch))}\n`);
  if (signal.aborted) end();

  const earlyEnd = await Promise.race([ready.promise, ended]);
  deadline.removeEventListener('abort', end);
  // It is process 1 of its container.
  if (earlyEnd === undefined) return { pid: 1, ended };
  if (seen.breach) {
    const hint = 'Give each role a container of its own, as docker-compose.yml does.';
    throw new NuncioError('not-confined', `The ${role} refuses to run: ${seen.breach}.`, hint);
  }
  throw new NuncioError('unavailable', `The ${role} ended as it started.`, logsHint(role));
}

export const logsHint = (role: string): string => `See "docker compose logs ${role}" and the node's log.`;

/** The socket exists only while a run is wanted, and takes one caller. */
async function awaitContainerInit(role: Role, signal: AbortSignal): Promise<Socket> {
  rmSync(ordersSocketOf(role), { force: true });
  const server = createServer().listen(ordersSocketOf(role));
  server.maxConnections = 1;
  try {
    return (await once(server, 'connection', { signal }))[0] as Socket;
  } catch {
    const hint = 'Start all of the containers: docker compose up --detach';
    throw new NuncioError('sandbox-unavailable', `The ${role}'s container is not running.`, hint);
  } finally {
    server.close();
  }
}

function ordersFor(launch: Launch): Orders {
  return {
    nodeArguments: [...nodeFlagsOf(launch.role), launch.bundle, ...launch.bundleArguments],
    files: { ...launch.files, [SETTINGS_FILE]: JSON.stringify(settingsFor(launch)) },
    readyLine: launch.readyLine,
  };
}

/** What the role's container must not hold, by name, at the path where the Core's container has it. */
function foreignTo(role: Role, places: Places): Record<string, string> {
  const others = Object.keys(ROLES).filter((other) => other !== role);
  return {
    "the node's home": places.home.root,
    ...hiddenFrom(role, places),
    ...Object.fromEntries(others.map((other) => [`the ${other}'s orders`, ordersFolderOf(other)])),
  };
}

function settingsFor({ role, places, mounts, queuePassword }: Launch): SandboxSettings {
  const foreign = Object.entries(foreignTo(role, places));
  const insideOf = (isWritable: boolean): string[] =>
    mounts.filter(({ writable }) => writable === isWritable).map(({ inside }) => inside);
  return {
    role,
    forbiddenPort: undefined,
    hidden: [],
    readOnly: ['/', ordersFolderOf(role), ...insideOf(false)],
    queuePassword,
    container: {
      hasNetwork: ROLES[role].network,
      writable: insideOf(true),
      foreign: foreign.map(([name, path]) => ({ name, path, identity: fileIdentity(path) })),
    },
  };
}
