import { homedir } from 'node:os';
import { SWEEP_LIMITS } from '../../../protocol/sweeps.ts';
import { onPath } from '../../../sandbox/programs.ts';
import type { Places } from '../../../sandbox/roles.ts';
import { askSearch } from '../../../sandbox/search.ts';
import { withHome } from '../../../system/real-path.ts';
import { accessSync, constants, existsSync, lstatSync, readdirSync, realpathSync, statSync } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { NuncioError } from '../../../protocol/errors.ts';
import { containsPath } from '../../../system/real-path.ts';
import {
  holdsOnlyCertificates,
  isNamedAsSecret,
  isSetting,
  isVirtualEnvironment,
  PROJECT_SETTINGS,
} from '../../../system/sensitive-paths.ts';

/** bubblewrap takes 9,000 arguments, and each path costs up to five. */
const MOST_GUARDED = 1500;
/** As in git. */
const DEEPEST_INCLUDE = 10;
const CONFIG_TIME_MS = 30_000;

/** What git reads its settings through, with what stands in for one that is missing. `null` is a folder. */
const GIT_SETTINGS = {
  hooks: null,
  modules: null,
  worktrees: null,
  config: '',
  'config.worktree': '',
  commondir: './\n',
};

/** opencode fails on a folder in the place of its settings. */
const placeholderFor = (name: string): string | null => (name.startsWith('opencode.') ? '{}\n' : null);

export interface Guards {
  hidden: Set<string>;
  /** By path, with the text of the placeholder that a missing one needs, or `null` for an empty folder. */
  readOnly: Map<string, string | null>;
  /** Writable folders that cannot be renamed, since a guarded path goes through them. */
  pinned: Set<string>;
}

const tooMany = (folder: string): NuncioError =>
  new NuncioError(
    'sandbox-unavailable',
    `${folder} has over ${MOST_GUARDED} secret files and settings to guard.`,
    'Use one project as the workspace.',
  );

function isClosed(folder: string): boolean {
  try {
    accessSync(folder, constants.R_OK | constants.X_OK);
    return false;
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EACCES';
  }
}

function isSecret(path: string, local: string): boolean {
  if (!isNamedAsSecret(local) || !existsSync(path)) return false;
  if (!statSync(path).isDirectory()) return !holdsOnlyCertificates(path);
  // A folder of source code may be called `credentials`.
  return isNamedAsSecret(`${local}/`);
}

async function walk(folder: string, visit: (path: string, isFolder: boolean) => boolean): Promise<void> {
  for (const entry of await readdir(folder, { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (!visit(path, entry.isDirectory()) || !entry.isDirectory()) continue;
    await walk(path, visit).catch((error: NodeJS.ErrnoException) => {
      if (error.code !== 'ENOENT') throw error;
    });
  }
}

/** Hooks and settings that repositories' configs keep elsewhere, and those that the files they include do. */
async function namedByConfigs(
  configs: { file: string; top: string }[],
  places: Places,
  depth = 0,
): Promise<[string, string | null][]> {
  const present = configs.filter(({ file }) => existsSync(file));
  if (present.length === 0 || depth > DEEPEST_INCLUDE || !onPath(['git'])) return [];
  if (present.length > MOST_GUARDED) throw tooMany(present[0]!.top);
  const questions = present.map(({ file }) => ({ gitConfig: file }));
  const answers = await askSearch(questions, places, CONFIG_TIME_MS);
  const named = present.flatMap(({ file, top }, index) => {
    const entries = answers[index];
    if (!entries || entries.length > SWEEP_LIMITS.judged)
      throw new NuncioError('sandbox-unavailable', `git cannot read ${file}.`, 'Mend or remove that file.');
    return entries.flatMap((entry) => {
      const [, key, path] = /^([^\n]+)\n(.+)$/s.exec(entry) ?? [];
      const isHooks = key === 'core.hookspath';
      return path
        ? { file: resolve(isHooks ? top : dirname(file), withHome(path, homedir())), top, isHooks }
        : [];
    });
  });
  const included = named.filter(({ isHooks }) => !isHooks);
  return [
    ...named.map(({ file, isHooks }): [string, string | null] => [file, isHooks ? null : '']),
    ...(await namedByConfigs(included, places, depth + 1)),
  ];
}

function gitSettings(git: string): [string, string | null][] {
  const hooks = join(git, 'hooks');
  const scripts = existsSync(hooks)
    ? readdirSync(hooks)
        .map((name) => join(hooks, name))
        .filter(existsSync)
    : [];
  const linked = scripts.map((path) => realpathSync(path)).filter((path) => !containsPath(hooks, path));
  return [
    ...Object.entries(GIT_SETTINGS).map(([name, text]): [string, string | null] => [join(git, name), text]),
    ...linked.map((path): [string, null] => [path, null]),
  ];
}

function foldersBetween(workspace: string, path: string): string[] {
  const parent = dirname(path);
  return parent === workspace ? [] : [...foldersBetween(workspace, parent), parent];
}

function refuseLink(path: string): void {
  if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink()) return;
  const message = `${path} is a symbolic link, which an agent could replace.`;
  throw new NuncioError('sandbox-unavailable', message, 'Put a copy of what it points to in its place.');
}

/** Finds what an agent may not see or change. `forbidden` is hidden too, where the workspace holds it. */
export async function guardsOf(workspace: string, forbidden: string[], places: Places): Promise<Guards> {
  const isInside = (path: string): boolean => path !== workspace && containsPath(workspace, path);
  const secrets = [...forbidden];
  const repositories: string[] = [];
  const wanted = new Map<string, string | null>(
    PROJECT_SETTINGS.map((name) => [join(workspace, name), placeholderFor(name)]),
  );
  await walk(workspace, (path, isFolder) => {
    const name = basename(path);
    if (forbidden.includes(path)) return false;
    if (name === '.env' && isVirtualEnvironment(path)) return false;
    // What a closed folder holds is unknown, and an agent could open it.
    if ((isFolder && isClosed(path)) || isSecret(path, relative(workspace, path))) {
      secrets.push(realpathSync(path));
      return false;
    }
    if (name === '.git' && isFolder) repositories.push(path);
    else if ((isSetting(name) || name === '.git') && !path.includes('/node_modules/', workspace.length))
      if (!lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink())
        wanted.set(path, wanted.get(path) ?? null);
    return name !== '.git';
  });
  const git = join(workspace, '.git');
  // An empty one is the placeholder of another run, which may have ended meanwhile.
  const inUse = repositories.filter((folder) => existsSync(folder) && readdirSync(folder).length > 0);
  if (!inUse.includes(git)) wanted.set(git, null);
  const configs = inUse.map((folder) => ({ file: join(folder, 'config'), top: dirname(folder) }));
  for (const [path, text] of [...inUse.flatMap(gitSettings), ...(await namedByConfigs(configs, places))])
    wanted.set(path, text);

  const readOnly = new Map<string, string | null>();
  for (const [path, text] of [...wanted].filter(([each]) => isInside(each))) {
    const way = [...foldersBetween(workspace, path), path];
    way.forEach(refuseLink);
    const guarded = way.find((step) => wanted.has(step) || !existsSync(step)) ?? path;
    readOnly.set(guarded, guarded === path ? text : null);
  }
  const isOutermost = (path: string): boolean =>
    !foldersBetween(workspace, path).some((folder) => secrets.includes(folder));
  const hidden = new Set(secrets.filter(isInside).filter(isOutermost));
  const fixed = [...readOnly.keys(), ...forbidden.filter(isInside)];
  const pinned = new Set(fixed.flatMap((path) => foldersBetween(workspace, path)));
  if (hidden.size + readOnly.size + pinned.size <= MOST_GUARDED) return { hidden, readOnly, pinned };
  throw tooMany(workspace);
}
