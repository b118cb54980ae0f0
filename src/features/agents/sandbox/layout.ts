import { cover } from '../../../sandbox/bubblewrap.ts';
import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { type AgentDefinition, DESCRIPTORS, INSIDE } from '../../../protocol/agent-sandbox.ts';
import { homePaths } from '../../../protocol/home.ts';
import { bundlePath } from '../../../sandbox/programs.ts';
import { containsPath } from '../../../system/real-path.ts';
import type { AgentProgram } from './program.ts';
import type { Guards } from './workspace.ts';

const SYSTEM_FOLDERS = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64'];
const FROM_ETC = [
  ['ld.so.cache', 'alternatives', 'localtime', 'os-release', 'protocols', 'services'],
  ['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust', 'ca-certificates'],
].flat();
const IGNORED_FILES = '/etc/gitignore';

export interface AgentLayout {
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
