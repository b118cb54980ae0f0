import { accessSync, constants, existsSync, readFileSync, statSync, writeSync } from 'node:fs';
import { connect } from 'node:net';
import { networkInterfaces } from 'node:os';
import { NuncioError } from '../protocol/errors.ts';
import { unlessFailing } from '../system/unless-failing.ts';

export const SETTINGS_FILE = '/run/settings.json';

/** Lines by which a process tells the Core how far it has come. */
export const REPORTS = {
  confined: 'nuncio: confined',
  serving: 'nuncio: serving',
  breach: 'nuncio: breach: ',
};

/** What the Core tells a process about the sandbox that it should find itself in. */
export interface SandboxSettings {
  role: string;
  /** A port on the host's loopback that accepts connections; absent for a role that shares the network. */
  forbiddenPort: number | undefined;
  hidden: { name: string; paths: string[]; identity: string }[];
  readOnly: string[];
  queuePassword: string | undefined;
  container?: ContainerSettings;
}

/** A container is laid out by the engine, not by the Core, so the probe takes less for granted. */
interface ContainerSettings {
  hasNetwork: boolean;
  writable: string[];
  foreign: { name: string; path: string; identity: string | undefined }[];
}

export function readSettings(): SandboxSettings {
  return JSON.parse(readFileSync(SETTINGS_FILE, 'utf8')) as SandboxSettings;
}

/** Tells a file from another at the same path, such as an empty folder that only leads to a mount. */
export function fileIdentity(path: string): string | undefined {
  const stats = unlessFailing(() => statSync(path, { bigint: true }));
  return stats && `${stats.dev}:${stats.ino}`;
}

/** Throws if the Core is gone, which ends a process that was started just as the Core was killed. */
export function report(line: string): void {
  writeSync(1, `${line}\n`);
}

/** Tries what the role must not be able to do, and rejects with `not-confined` if any of it works. */
export async function assertConfined(role: string): Promise<void> {
  const breaches = existsSync(SETTINGS_FILE) ? await findBreaches(role) : ['it is not in a sandbox'];
  if (breaches.length > 0) {
    report(REPORTS.breach + breaches.join('; '));
    const message = `The ${role} refuses to run: ${breaches.join('; ')}.`;
    throw new NuncioError('not-confined', message, 'Start the node with `nuncio up`.');
  }
  process.umask(0o077);
  // Process 1 ignores a signal for which it has no handler.
  process.on('SIGTERM', () => process.exit());
  report(REPORTS.confined);
}

type Attempt = [succeeded: boolean, breach: string];

async function findBreaches(role: string): Promise<string[]> {
  const settings = readSettings();
  const status = readFileSync('/proc/self/status', 'utf8');
  const attempts: Attempt[] = [
    [settings.role !== role, "it is in another role's sandbox"],
    // In a container, process 1 is the role's container-init.
    [(settings.container ? process.ppid : process.pid) !== 1, 'it can see other processes'],
    [Object.keys(process.env).some((name) => name !== 'PWD'), 'it has an environment'],
    [!/^CapPrm:\s+0+$/m.test(status), 'it has capabilities'],
    [!/^NoNewPrivs:\s+1$/m.test(status), 'it can gain privileges'],
    [await canConnect(settings.forbiddenPort), 'it can reach the network'],
  ];
  for (const { name, paths, identity } of settings.hidden) {
    attempts.push([paths.some((path) => fileIdentity(path) === identity), `it can reach ${name}`]);
  }
  for (const path of settings.readOnly) attempts.push([canWrite(path), `it can write to ${path}`]);
  if (settings.container) attempts.push(...containerAttempts(settings.container, status));
  return attempts.filter(([succeeded]) => succeeded).map(([, breach]) => breach);
}

function containerAttempts({ hasNetwork, writable, foreign }: ContainerSettings, status: string): Attempt[] {
  const mounts = readFileSync('/proc/self/mounts', 'utf8')
    .trim()
    .split('\n')
    .map((line) => line.split(' '));
  const points = mounts.map(([, point = '']) => point);
  const mounted = new Set(points.map(fileIdentity));
  const rootOptions = mounts.findLast(([, point]) => point === '/')?.[3] ?? '';
  const addresses = Object.values(networkInterfaces()).flat();
  const user = process.getuid?.();
  return [
    [user === 0, 'it is root'],
    [!/^CapBnd:\s+0+$/m.test(status), 'its container has capabilities'],
    [!rootOptions.split(',').includes('ro'), 'its root is not read-only'],
    [!hasNetwork && addresses.some((address) => !address?.internal), 'it can reach the network'],
    ...foreign.map(({ name, path, identity }): Attempt => [
      points.includes(path) ||
        (identity !== undefined && (mounted.has(identity) || fileIdentity(path) === identity)),
      `it can reach ${name}`,
    ]),
    ...writable.map((path): Attempt => [
      !canWrite(path),
      `it cannot write in ${path}, which needs a volume or a folder that belongs to user ${user}`,
    ]),
  ];
}

export function canWrite(path: string): boolean {
  try {
    accessSync(path, constants.W_OK);
    return true;
  } catch {
    return false;
  }
}

export async function canConnect(port: number | undefined): Promise<boolean> {
  if (port === undefined) return false;
  const socket = connect(port, '127.0.0.1');
  const connected = await new Promise<boolean>((resolve) => {
    socket.on('connect', () => resolve(true)).on('error', () => resolve(false));
  });
  socket.destroy();
  return connected;
}
