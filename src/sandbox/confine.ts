import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join, relative } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { json } from 'node:stream/consumers';
import * as z from 'zod';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError } from '../protocol/errors.ts';
import { readLines } from '../system/process-output.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { bubblewrapArguments, INFO_DESCRIPTOR, sandboxUnavailable } from './bubblewrap.ts';
import { confineInContainer } from './containers/confine.ts';
import { onlyDescriptors } from './descriptors.ts';
import { fileIdentity, REPORTS, type SandboxSettings, SETTINGS_FILE } from './probe.ts';
import { findBubblewrap, withLibraries } from './programs.ts';
import { type Confined, type Launch, hiddenFrom, type Mount, ROLES } from './roles.ts';

const START_DEADLINE_MS = 30_000;
const bubblewrapInfo = z.object({ 'child-pid': z.int().min(2) });

/** Starts a bundle in its role's sandbox. Resolves once it has passed its probe and is ready. */
export async function confine(launch: Launch): Promise<Confined> {
  if (IN_CONTAINERS) return confineInContainer(launch);
  const bubblewrap = findBubblewrap();
  const paths = launch.program ? [process.execPath, launch.program] : [process.execPath];
  const programs = await Promise.all(paths.map(withLibraries));
  const listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  try {
    await once(listener, 'listening');
    launch.signal.throwIfAborted();
    const settings = settingsFor(launch, (listener.address() as AddressInfo).port);
    const files = { ...launch.files, [SETTINGS_FILE]: JSON.stringify(settings) };
    const contents = Object.values(files);
    // Detached, so that Ctrl-C reaches only the Core, which stops its processes in order.
    const child = spawn(bubblewrap, bubblewrapArguments({ ...launch, programs, files: Object.keys(files) }), {
      env: {},
      detached: true,
      stdio: onlyDescriptors(['ignore', 'pipe', 'pipe', 'pipe', ...contents.map(() => 'pipe' as const)]),
    });
    contents.forEach((text, index) => {
      // A bubblewrap that fails leaves these unread, and its exit tells why.
      (child.stdio[INFO_DESCRIPTOR + 1 + index] as Writable).on('error', () => {}).end(text);
    });
    return await awaitReadiness(child, launch, bubblewrap);
  } finally {
    listener.close();
  }
}

function settingsFor({ role, places, mounts, queuePassword }: Launch, port: number): SandboxSettings {
  return {
    role,
    forbiddenPort: ROLES[role].network ? undefined : port,
    hidden: Object.entries(hiddenFrom(role, places)).flatMap(([name, path]) => {
      const identity = fileIdentity(path);
      return identity ? [{ name, paths: pathsInside(path, mounts), identity }] : [];
    }),
    readOnly: ['/', ...mounts.filter(({ writable }) => !writable).map(({ inside }) => inside)],
    queuePassword,
  };
}

/** Where a file would show inside: at its own path, or beneath a mounted folder that holds it. */
function pathsInside(path: string, mounts: Mount[]): string[] {
  const real = realpathSync(path);
  const present = mounts.filter(({ outside }) => existsSync(outside));
  return [
    path,
    real,
    ...present.map(({ outside, inside }) => join(inside, relative(realpathSync(outside), real))),
  ];
}

async function awaitReadiness(child: ChildProcess, launch: Launch, bubblewrap: string): Promise<Confined> {
  const { role, signal } = launch;
  const seen = { confined: false, breach: '', complaint: '' };
  const ready = Promise.withResolvers<undefined>();
  readLines(child.stdout as Readable, (line) => {
    if (line === REPORTS.confined) seen.confined = true;
    else if (line.startsWith(REPORTS.breach)) seen.breach = line.slice(REPORTS.breach.length);
    else if (line !== REPORTS.serving) launch.onOutput(line);
    if (seen.confined && line.includes(launch.readyLine)) ready.resolve(undefined);
  });
  readLines(child.stderr as Readable, (line) => {
    seen.complaint ||= line;
    launch.onOutput(line);
    if (seen.confined && line.includes(launch.readyLine)) ready.resolve(undefined);
  });
  child.on('error', (error) => (seen.complaint ||= error.message));

  const innerPid = json(child.stdio[INFO_DESCRIPTOR] as Readable)
    .then((info) => bubblewrapInfo.parse(info)['child-pid'])
    .catch(() => undefined);
  const kill = (): void => void innerPid.then((pid) => killSandbox(child, pid));
  signal.addEventListener('abort', kill);
  const ended = new Promise<string>((resolve) => {
    child.on('close', (status, exitSignal) => resolve(exitSignal ?? `status ${status}`));
  }).finally(() => signal.removeEventListener('abort', kill));

  const deadline = setTimeout(kill, launch.startDeadlineMs ?? START_DEADLINE_MS);
  const earlyEnd = await Promise.race([ready.promise, ended]);
  clearTimeout(deadline);
  const pid = await innerPid;
  if (earlyEnd === undefined && pid !== undefined) return { pid, ended };

  kill();
  const how = await ended;
  if (seen.breach) {
    const hint = "Keep the node's home out of the vault, and both out of the folders of Node's libraries.";
    throw new NuncioError('not-confined', `The ${role} refuses to run: ${seen.breach}.`, hint);
  }
  if (!seen.confined) throw sandboxUnavailable(role, bubblewrap, seen.complaint || `bwrap ended with ${how}`);
  throw new NuncioError('unavailable', `The ${role} ended as it started (${how}).`, "See the node's log.");
}

/** Kills the process inside, which takes its namespace with it; bubblewrap then reaps it and ends. */
export function killSandbox(child: ChildProcess, innerPid: number | undefined): void {
  if (child.exitCode !== null || child.signalCode !== null) return;
  if (innerPid === undefined) return void child.kill('SIGKILL');
  // It may have just ended by itself.
  unlessFailing(() => process.kill(innerPid, 'SIGKILL'));
}
