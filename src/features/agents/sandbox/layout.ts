import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { type AddressInfo, createServer } from 'node:net';
import { join, relative } from 'node:path';
import { PassThrough, type Readable, type Writable } from 'node:stream';
import { json, text } from 'node:stream/consumers';
import { DESCRIPTORS, type Orders, type AgentDefinition, INSIDE } from '../../../protocol/agent-sandbox.ts';
import { requireNativeNode } from '../../../protocol/containers.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { homePaths } from '../../../protocol/home.ts';
import { sandboxUnavailable, cover } from '../../../sandbox/bubblewrap.ts';
import { killSandbox } from '../../../sandbox/confine.ts';
import { REPORTS } from '../../../sandbox/probe.ts';
import { findBubblewrap, bundlePath } from '../../../sandbox/programs.ts';
import { readLines } from '../../../system/process-output.ts';
import { containsPath } from '../../../system/real-path.ts';
import type { AgentProgram } from './program.ts';
import type { Guards } from './workspace.ts';

const START_DEADLINE_MS = 30_000;

export interface StartedAgent {
  stdin: Writable;
  stdout: Readable;
  stderr: Readable;
  /** Resolves once no process of the sandbox is left. The status is null where it was stopped. */
  ended: Promise<{ status: number | null }>;
  stop(): Promise<void>;
}

/** Resolves once the sandbox has passed its probe. */
export async function launch(
  words: string[],
  files: string[],
  orders: Omit<Orders, 'forbiddenPort'>,
): Promise<StartedAgent & { pid: number }> {
  requireNativeNode('Running an agent');
  const bubblewrap = findBubblewrap();
  await using listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(listener, 'listening');
  const forbiddenPort = (listener.address() as AddressInfo).port;

  const stdio = Array.from({ length: DESCRIPTORS.firstFile + files.length }, () => 'pipe' as const);
  const child = spawn(bubblewrap, words, { env: {}, detached: true, stdio });
  await once(child, 'spawn');
  const pipes = child.stdio as unknown as (Readable & Writable)[];
  // A bubblewrap that fails leaves these unread, and its exit tells why.
  for (const pipe of pipes) pipe.on('error', () => {});
  pipes[DESCRIPTORS.orders]!.end(JSON.stringify({ ...orders, forbiddenPort }));
  files.forEach((contents, index) => pipes[DESCRIPTORS.firstFile + index]!.end(contents));

  let isStopped = false;
  const innerPid = json(pipes[DESCRIPTORS.info]!).then(
    (info) => (info as { 'child-pid': number })['child-pid'],
    () => undefined,
  );
  // The kernel ends every process in a namespace before it reports the end of the first.
  const ended = once(child, 'exit').then(([status]) => ({
    status: isStopped ? null : (status as number | null),
  }));
  const stop = async (): Promise<void> => {
    isStopped = true;
    killSandbox(child, await innerPid);
    await ended;
  };

  // Held back, since Node would drop what a process that has ended left unread.
  const complaint = child.stderr.pipe(new PassThrough());
  const stdout = child.stdout.pipe(new PassThrough());
  const deadline = setTimeout(() => void stop(), START_DEADLINE_MS);
  const report = await new Promise<string>((resolve) => {
    readLines(pipes[DESCRIPTORS.report]!, resolve);
    pipes[DESCRIPTORS.report]!.on('close', () => resolve(''));
  });
  clearTimeout(deadline);
  const pid = await innerPid;
  if (report === REPORTS.confined && pid)
    return { pid, stdin: child.stdin, stdout, stderr: complaint, ended, stop };

  await stop();
  if (!report) throw sandboxUnavailable('agent', bubblewrap, (await text(complaint)).trim().slice(0, 500));
  const hint = "Keep the node's home and the vault out of the system's folders and the agent's own.";
  throw new NuncioError('not-confined', `The agent was not started: ${report}.`, hint);
}

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];
const FROM_ETC = [
  ['ld.so.cache', 'alternatives', 'localtime', 'os-release', 'protocols', 'services'],
  ['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust', 'ca-certificates'],
].flat();
const IGNORED_FILES = '/etc/gitignore';

interface AgentLayout {
  workspace: string;
  guards: Guards;
  program: AgentProgram;
  home: string;
  controlSocket: string;
  proxySocket: string;
  /** Filled in this order from the descriptors. */
  files: string[];
}

/** The files that are made for the sandbox, by path inside. */
export function filesFor(
  agent: AgentDefinition,
  workspace: string,
  { hidden, readOnly: guarded }: Guards,
): Record<string, string> {
  const [user, group] = [process.getuid?.(), process.getgid?.()];
  const standIns = [...guarded].flatMap(([path, text]) => (text === null ? [] : path));
  const ignored = [...hidden, ...standIns].map(
    (path) => `/${relative(workspace, path).replaceAll(/[\\*?[]/g, String.raw`\$&`)}\n`,
  );
  return {
    ...agent.files,
    '/etc/passwd': `agent:x:${user}:${group}::${INSIDE.home}:/bin/bash\n`,
    '/etc/group': `agent:x:${group}:\n`,
    '/etc/hosts': '127.0.0.1 localhost agent\n::1 localhost\n',
    '/etc/gitconfig': `[user]\nname = ${agent.name}\nemail = agent@nuncio.invalid\n[core]\nexcludesFile = ${IGNORED_FILES}\n`,
    // `git add --all` would stop at a file that it cannot read, and would commit a placeholder.
    [IGNORED_FILES]: ignored.join(''),
    [join(INSIDE.tools, 'nuncio')]:
      `#!/bin/sh\nNUNCIO_HOME=${INSIDE.node} exec ${INSIDE.tools}/node --disable-warning=UNDICI-EHPA ${INSIDE.commandLine} "$@"\n`,
  };
}

export function environmentFor(
  agent: AgentDefinition,
  credential: string | undefined,
): Record<string, string> {
  return {
    PATH: `${INSIDE.tools}:/usr/local/bin:/usr/bin:/bin`,
    HOME: INSIDE.home,
    USER: 'agent',
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    NODE_USE_ENV_PROXY: '1',
    ...agent.env,
    ...(agent.credentialVariable && credential && { [agent.credentialVariable]: credential }),
  };
}

const readOnly = (path: string): string[] => ['--ro-bind', path, path];

function systemFolder(path: string): string[] {
  return lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : readOnly(path);
}

/** A later mount covers an earlier one, so the order goes from the widest to the most guarded. */
export function agentArguments(layout: AgentLayout): string[] {
  const { workspace, guards, program, files } = layout;
  const readable = program.readable
    .filter((path) => !SYSTEM_FOLDERS.some((folder) => containsPath(folder, path)))
    .toSorted();
  const isInWorkspace = (path: string): boolean => path !== workspace && containsPath(workspace, path);
  return [
    ['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--new-session', '--die-with-parent'],
    ['--as-pid-1', '--hostname', 'agent', '--info-fd', String(DESCRIPTORS.info)],
    ['--proc', '/proc', '--dev', '/dev', '--tmpfs', '/tmp'],
    ...SYSTEM_FOLDERS.filter(existsSync).map(systemFolder),
    ...FROM_ETC.map((name) => ['--ro-bind-try', `/etc/${name}`, `/etc/${name}`]),
    ...readable.filter((path) => !isInWorkspace(path)).map(readOnly),
    ...[workspace, ...[...guards.pinned].toSorted()].map((path) => ['--bind', path, path]),
    ...[...readable.filter(isInWorkspace), ...guards.readOnly.keys()].toSorted().map(readOnly),
    ...[...guards.hidden].map(cover),
    ['--bind', layout.home, INSIDE.home],
    ['--ro-bind', layout.controlSocket, homePaths(INSIDE.node).controlSocket],
    ['--ro-bind', layout.proxySocket, INSIDE.proxy],
    ['--ro-bind', bundlePath('mcp'), INSIDE.mcp],
    ['--ro-bind', bundlePath('agent-init'), INSIDE.init, '--ro-bind', bundlePath('cli'), INSIDE.commandLine],
    ...Object.entries(program.tools).map(([name, path]) => ['--symlink', path, join(INSIDE.tools, name)]),
    ...files.map((path, index) => [
      '--perms',
      '0555',
      '--ro-bind-data',
      String(DESCRIPTORS.firstFile + index),
      path,
    ]),
    ['--remount-ro', '/proc', '--remount-ro', '/', '--chdir', '/'],
    // Process 1 must reap orphans, which a waiting shell does and Node does not.
    ['--', '/bin/sh', '-c', '"$@"; exit', 'sh', process.execPath, INSIDE.init],
  ].flat();
}
