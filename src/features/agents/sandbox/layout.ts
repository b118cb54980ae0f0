import { execFile } from 'node:child_process';
import { existsSync, lstatSync, mkdirSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { promisify } from 'node:util';
import { DESCRIPTORS, type AgentDefinition, INSIDE } from '../../../protocol/agent-sandbox.ts';
import { type CopyLayout, HISTORIES } from '../../../protocol/copies.ts';
import { homePaths } from '../../../protocol/home.ts';
import { findBubblewrap, bundlePath } from '../../../sandbox/programs.ts';
import { containsPath, isFolder, realPath } from '../../../system/real-path.ts';
import type { AgentProgram } from './program.ts';
import { SYSTEM_FOLDERS, type Toolchain } from './toolchain.ts';

const FROM_ETC = [
  ['ld.so.cache', 'alternatives', 'localtime', 'os-release', 'protocols', 'services'],
  ['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust', 'ca-certificates'],
].flat();

interface AgentLayout {
  /** The mounts of the run's copy, which is at `top`. */
  project: string[];
  top: string;
  program: AgentProgram;
  home: string;
  /** Its /tmp, on the disk. */
  scratch: string;
  memoryBytes: number;
  cores: number[] | undefined;
  controlSocket: string;
  proxySocket: string;
  /** Filled in this order from the descriptors. */
  files: string[];
}

/** The files that are made for the sandbox, by path inside. */
export function filesFor(agent: AgentDefinition): Record<string, string> {
  const [user, group] = [process.getuid?.(), process.getgid?.()];
  return {
    ...agent.files,
    '/etc/passwd': `agent:x:${user}:${group}::${INSIDE.home}:/bin/bash\n`,
    '/etc/group': `agent:x:${group}:\n`,
    '/etc/hosts': '127.0.0.1 localhost agent\n::1 localhost\n',
    '/etc/gitconfig': `[user]\nname = ${agent.name}\nemail = agent@nuncio.invalid\n`,
    [join(INSIDE.tools, 'nuncio')]:
      `#!/bin/sh\nNUNCIO_HOME=${INSIDE.node} exec ${INSIDE.spareTools}/node --disable-warning=UNDICI-EHPA ${INSIDE.commandLine} "$@"\n`,
  };
}

export function environmentFor(
  agent: AgentDefinition,
  ofCredential: Record<string, string>,
  toolchain: Toolchain,
): Record<string, string> {
  return {
    ...toolchain.env,
    PATH: [
      ...new Set([INSIDE.tools, ...toolchain.path, '/usr/local/bin', '/usr/bin', '/bin', INSIDE.spareTools]),
    ].join(':'),
    HOME: INSIDE.home,
    USER: 'agent',
    SHELL: '/bin/bash',
    LANG: 'C.UTF-8',
    NODE_USE_ENV_PROXY: '1',
    ...agent.env,
    ...ofCredential,
  };
}

const readOnly = (path: string): string[] => ['--ro-bind', path, path];

function systemFolder(path: string): string[] {
  return lstatSync(path).isSymbolicLink() ? ['--symlink', readlinkSync(path), path] : readOnly(path);
}

const overlay = (lower: string, layer: string, inside: string): string[] => {
  const parts = ['upper', 'work'].map((name) => join(layer, name));
  for (const part of parts) mkdirSync(part, { recursive: true });
  return ['--overlay-src', lower, '--overlay', ...parts, inside];
};

let hasOverlays: Promise<boolean> | undefined;

/** They need bubblewrap 0.11, Linux 5.11 and a file system that takes them. */
function tryOverlays(layer: string): Promise<boolean> {
  const words = [
    '--unshare-all',
    '--unshare-user',
    '--ro-bind',
    '/',
    '/',
    ...overlay('/usr/share', layer, '/usr/share'),
    '/bin/true',
  ];
  return promisify(execFile)(findBubblewrap(), words, { env: {} }).then(Boolean, () => false);
}

/** The copy where the checkout is, with the owner's history to read, and their packages under a layer that takes the run's writes. */
export async function copyArguments(
  folder: string,
  { top, histories, dependencies }: CopyLayout,
): Promise<string[]> {
  const work = join(folder, 'work');
  // A link at either end would lead the mount elsewhere.
  const isAsItWas = (path: string): boolean => realPath(path) === path && isFolder(path);
  const hasPlace = (path: string): boolean =>
    realPath(path) === path && (!existsSync(path) || isFolder(path));
  const isLayered =
    dependencies.length > 0 && (await (hasOverlays ??= tryOverlays(join(folder, 'layers/trial'))));
  return [
    ['--bind', work, top],
    ...histories.map((path, number) =>
      isAsItWas(path) ? ['--ro-bind', path, `${HISTORIES}/${number}`] : [],
    ),
    ...dependencies.map((path, number) => {
      if (!isAsItWas(path) || !hasPlace(join(work, relative(top, path)))) return [];
      return isLayered ? overlay(path, join(folder, `layers/${number}`), path) : readOnly(path);
    }),
  ].flat();
}

/** A later mount covers an earlier one, so the order goes from the widest to the most guarded. */
export function agentArguments(layout: AgentLayout): string[] {
  const { project, top, program, files } = layout;
  const readable = program.readable
    .filter((path) => !SYSTEM_FOLDERS.some((folder) => containsPath(folder, path)))
    .toSorted();
  const isInCopy = (path: string): boolean => containsPath(top, path);
  return [
    ['--unshare-all', '--unshare-user', '--cap-drop', 'ALL', '--new-session', '--die-with-parent'],
    ['--as-pid-1', '--hostname', 'agent', '--info-fd', String(DESCRIPTORS.info)],
    ['--proc', '/proc', '--dev', '/dev', '--size', String(layout.memoryBytes), '--tmpfs', '/dev/shm'],
    ['--bind', layout.scratch, '/tmp'],
    ...SYSTEM_FOLDERS.filter(existsSync).map(systemFolder),
    ...FROM_ETC.map((name) => ['--ro-bind-try', `/etc/${name}`, `/etc/${name}`]),
    ...readable.filter((path) => !isInCopy(path)).map(readOnly),
    project,
    ['--bind', layout.home, INSIDE.home],
    ['--ro-bind', layout.controlSocket, homePaths(INSIDE.node).controlSocket],
    ['--ro-bind', layout.proxySocket, INSIDE.proxy],
    ['--ro-bind', bundlePath('mcp'), INSIDE.mcp],
    ['--ro-bind', bundlePath('agent-init'), INSIDE.init, '--ro-bind', bundlePath('cli'), INSIDE.commandLine],
    ...Object.entries(program.tools).map(([link, path]) => ['--symlink', path, link]),
    ...files.map((path, index) => [
      '--perms',
      '0555',
      '--ro-bind-data',
      String(DESCRIPTORS.firstFile + index),
      path,
    ]),
    ['--remount-ro', '/proc', '--remount-ro', '/dev', '--remount-ro', '/', '--chdir', '/', '--'],
    layout.cores ? ['taskset', '-c', layout.cores.join()] : [],
    // Process 1 must reap orphans, which a waiting shell does and Node does not.
    ['/bin/sh', '-c', '"$@"; exit', 'sh', process.execPath, INSIDE.init],
  ].flat();
}
