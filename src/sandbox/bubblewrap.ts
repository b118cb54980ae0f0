import { readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { NuncioError } from '../protocol/errors.ts';
import { AUTHORITY_FILES } from '../system/authorities.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { bundlePath, type Program } from './programs.ts';
import { RESOLVER_LINKS } from './resolver.ts';
import { type Role, ROLES, type Launch } from './roles.ts';

const FILES = ['encoder.js', 'node_modules/onnxruntime-node', 'node_modules/onnxruntime-common'];

/** What a role that runs the search models finds beside its bundle, as pairs of paths outside and inside. */
function encoderFiles(folderInside: string): [string, string][] {
  return FILES.map((path) => [join(dirname(bundlePath('encoder')), path), join(folderInside, path)]);
}

export const INFO_DESCRIPTOR = 3;

/** The loader's index, and the parts of Node that Debian keeps outside the program. */
const RUNTIME_FILES = ['/etc/ld.so.cache', '/usr/share/nodejs'];

/** A small young generation and few helper threads keep an idle process small. */
const NODE_FLAGS = ['--max-semi-space-size=4', '--v8-pool-size=1', '--disable-warning=ExperimentalWarning'];

export function nodeFlagsOf(role: Role): string[] {
  return [...NODE_FLAGS, `--max-old-space-size=${ROLES[role].heapMegabytes}`];
}

interface Layout extends Pick<
  Launch,
  'role' | 'shown' | 'mounts' | 'covered' | 'bundle' | 'bundleArguments'
> {
  programs: Program[];
  /** Read-only files, filled in this order from the descriptors after INFO_DESCRIPTOR. */
  files: string[];
}

/** A device on a mount that allows none cannot be opened, so no program takes the file for an empty one. */
function cover(path: string): string[] {
  return statSync(path).isDirectory()
    ? ['--tmpfs', path, '--remount-ro', path]
    : ['--ro-bind', '/dev/null', path];
}

export function bubblewrapArguments(layout: Layout): string[] {
  const { role, programs, shown = [], mounts, covered = [], bundle, bundleArguments, files } = layout;
  const { network } = ROLES[role];
  // A project is mounted at its own path, which may well be /app.
  const bundleInside = mounts.some(({ folder }) => folder === 'project') ? '/run/main.mjs' : '/app/main.mjs';
  const hasModels = mounts.some(({ folder }) => folder === 'models');
  const libraries = new Set(programs.flatMap((program) => program.libraries));
  const programFiles = [...[...libraries].toSorted(), ...programs.map(({ path }) => path)];
  return [
    ['--unshare-all', '--unshare-user', ...(network ? ['--share-net'] : [])],
    ['--cap-drop', 'ALL', '--new-session', '--die-with-parent', '--as-pid-1', '--hostname', role],
    ['--info-fd', String(INFO_DESCRIPTOR), '--proc', '/proc', '--dev', '/dev'],
    ...programFiles.map((path) => ['--ro-bind', path, path]),
    ...[...shown, ...RUNTIME_FILES, ...(network ? AUTHORITY_FILES : [])].map((path) => [
      '--ro-bind-try',
      path,
      path,
    ]),
    network ? RESOLVER_LINKS : [],
    ['--ro-bind', bundle, bundleInside],
    ...(hasModels ? encoderFiles(dirname(bundleInside)) : []).map((paths) => ['--ro-bind-try', ...paths]),
    // A node runs without the models, and so without a cache to keep them in.
    ...mounts.map(({ folder, outside, inside, writable }) => [
      writable ? '--bind' : folder === 'models' ? '--ro-bind-try' : '--ro-bind',
      outside,
      inside,
    ]),
    ...covered.map(cover),
    ...files.map((path, index) => ['--ro-bind-data', String(INFO_DESCRIPTOR + 1 + index), path]),
    ...['/proc', '/dev', '/'].map((path) => ['--remount-ro', path]),
    // With no /tmp, SQLite puts its temporary files in the working folder.
    ['--chdir', mounts.find(({ writable }) => writable)?.inside ?? '/'],
    ['--', process.execPath, ...nodeFlagsOf(role)],
    // isolated-vm cannot make isolates in a Node that started from its snapshot.
    role === 'tools' ? ['--no-node-snapshot'] : [],
    [bundleInside, ...bundleArguments],
  ].flat();
}

export function sandboxUnavailable(role: Role | 'agent', bubblewrap: string, complaint: string): NuncioError {
  const message = `The ${role}'s sandbox could not be built: ${complaint}`;
  return new NuncioError('sandbox-unavailable', message, fixFor(bubblewrap, complaint));
}

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';

function fixFor(bubblewrap: string, complaint: string): string {
  if (!complaint.includes('bwrap')) return "The program failed before its probe. See the node's log.";
  if (/source path|bind mount/.test(complaint))
    return 'Check that this path exists and that you can read it.';
  if (unlessFailing(() => readFileSync(APPARMOR_SWITCH, 'utf8').trim()) === '1') {
    const profile = `abi <abi/4.0>, profile nuncio-bwrap "${bubblewrap}" flags=(unconfined) { userns, }`;
    return (
      `AppArmor keeps bubblewrap from making namespaces. Save the line \`${profile}\` as ` +
      '/etc/apparmor.d/nuncio-bwrap, then run `sudo apparmor_parser -r /etc/apparmor.d/nuncio-bwrap`.'
    );
  }
  return (
    'bubblewrap needs user namespaces. On a host, run `sudo sysctl user.max_user_namespaces=15000` (on Debian ' +
    'also `kernel.unprivileged_userns_clone=1`). In Docker, whose seccomp profile blocks them, add `--security-opt ' +
    'seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined`.'
  );
}
