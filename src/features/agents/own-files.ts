import { hash } from 'node:crypto';
import { lstatSync, readdirSync, type Stats } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, relative } from 'node:path';
import { MINUTE } from '../../protocol/time.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { from, isBeneath, isPresent, onDisk, realPath } from '../../system/real-path.ts';
import { isNamedAsSecret, isSensitive, smallText } from '../../system/sensitive-paths.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import type { MadeFiles, Surroundings, Touch } from './parts.ts';
import { textAfter } from './write-diff.ts';

const LONGEST_COMMAND_MS = 10 * MINUTE;
const MOST_REMEMBERED = 1000;

const TEMPORARY = [...new Set(['/tmp', '/var/tmp', tmpdir()].flatMap((folder) => realPath(folder) ?? []))];

/** From the home folder. All projects share these places, so an agent gets only what it made there. */
const PLANS =
  /^\.(claude\/(plans\/[^/]+\.md|todos\/[^/]+\.json)|gemini\/tmp\/([\w-]+\/){1,2}plans\/[^/]+\.md)$/;
const INSTRUCTIONS =
  /^\.(claude|codex|gemini)\/((CLAUDE|AGENTS|GEMINI)|(skills|commands|agents|rules|prompts)\/.+)\.md$/;

const statsOf = (path: string): Stats | undefined => unlessFailing(() => lstatSync(onDisk(path)));
const digestOf = (text: string | undefined): string | undefined => text && hash('sha256', text);

/** A second name for a file may be anywhere, and the temporary folder is every user's. */
const isUsersAlone = (stats: Stats): boolean =>
  stats.uid === process.getuid?.() && (stats.isDirectory() || (stats.isFile() && stats.nlink === 1));

/** Whether the agent made it, and nobody has changed it since. Only in scratch does the time tell, where the text is unknown. */
function isAsMade(path: string, surroundings: Surroundings, isWhole: boolean): boolean {
  const [made, stats] = [surroundings.made?.get(path), statsOf(path)];
  if (!made || !stats) return made !== undefined;
  if (!isUsersAlone(stats)) return false;
  if (stats.isDirectory()) {
    const isOwnEntry = (name: string): boolean =>
      realPath(join(path, name)) === join(path, name) && isAsMade(join(path, name), surroundings, true);
    const isEachOwn = !isWhole || unlessFailing(() => readdirSync(onDisk(path)))?.every(isOwnEntry);
    return stats.birthtimeMs < made.at + LONGEST_COMMAND_MS && isEachOwn === true;
  }
  if (made.digest !== undefined) return made.digest === digestOf(smallText(onDisk(path)));
  const isInWorkspace = surroundings.workspace !== undefined && isBeneath(surroundings.workspace, path);
  return !isInWorkspace && stats.ctimeMs < made.at + LONGEST_COMMAND_MS;
}

/** A new name in a temporary folder, or in a folder that the agent made there; or what it made under such a name. */
function isScratch(path: string, surroundings: Surroundings, isWhole: boolean): boolean {
  const root = TEMPORARY.findLast((folder) => isBeneath(folder, dirname(path)));
  if (!root || root === surroundings.userHome || relative(root, path).startsWith('.')) return false;
  if (isPresent(path) && !isAsMade(path, surroundings, isWhole)) return false;
  return dirname(path) === root || isScratch(dirname(path), surroundings, false);
}

/** Claude Code keeps a folder for each project, named after its path, in the temporary folder and in its own. */
function isKeptForProject(path: string, { workspace, userHome }: Surroundings, isRead: boolean): boolean {
  if (workspace === undefined) return false;
  const project = workspace.replaceAll(/[^a-zA-Z\d]/g, '-');
  const kept = relative(join(userHome, '.claude/projects', project), path);
  if (/^memory\/[^/]+\.md$/.test(kept) || (isRead && /^[\w-]+\/tool-results\/[^/]+$/.test(kept))) return true;
  return TEMPORARY.map((root) => join(root, `claude-${process.getuid?.()}`)).some(
    (folder) =>
      isBeneath(join(folder, project), path) &&
      statsOf(folder)?.uid === process.getuid?.() &&
      !isSensitive(path, 'write'),
  );
}

/** Whether a real path outside the workspace is one of the agent's plans, notes, instructions or scratch files. */
export function isOwnFile(path: string, { access, recursive }: Touch, surroundings: Surroundings): boolean {
  const [stats, inHome] = [statsOf(path), relative(surroundings.userHome, path)];
  // A pattern that matches nothing here may match in the agent's own shell.
  if (isNamedAsSecret(path) || (stats ? !isUsersAlone(stats) : /[*?[{]/.test(path))) return false;
  if (PLANS.test(inHome)) return !stats || isAsMade(path, surroundings, true);
  if (access === 'read' && INSTRUCTIONS.test(inHome)) return !recursive;
  if (isKeptForProject(path, surroundings, access === 'read')) return true;
  return !isSensitive(path, 'write') && isScratch(path, surroundings, recursive);
}

/** Whether this `rm` loses nothing but what the agent made. */
export function removesOwnFiles(
  [name, ...given]: string[],
  cwd: string,
  surroundings: Surroundings,
): boolean {
  const operands = given.slice(given.findIndex((word) => !/^-[frRv]+$/.test(word)));
  const isRemovable = (word: string): boolean => {
    const named = from(cwd, word);
    const path = join(realPath(dirname(named)) ?? '/', basename(named));
    if (/^-|[*?[{\0]/.test(word) || realPath(named) !== path) return false;
    return isAsMade(path, surroundings, true) || isScratch(path, surroundings, true);
  };
  return /^rm(dir)?$/.test(name ?? '') && operands.length > 0 && operands.every(isRemovable);
}

/** Notes the files that an allowed call is about to make, or to change while they are still the agent's. */
export function noteMade(
  made: MadeFiles,
  writes: string[],
  actions: ToolAction[],
  surroundings: Surroundings,
): void {
  const at = Date.now();
  const byPath = new Map(
    actions.flatMap((each) =>
      each.type === 'write' ? [[realPath(from(surroundings.cwd, each.path)), each]] : [],
    ),
  );
  for (const path of writes.filter((each) => !isPresent(each) || isAsMade(each, surroundings, false))) {
    const action = byPath.get(path);
    const digest = action && digestOf(textAfter(action, path));
    const known = isPresent(path) ? made.get(path)?.digest : undefined;
    made.delete(path);
    made.set(path, { at, digest: digest ?? known });
    for (let folder = dirname(path); !isPresent(folder); folder = dirname(folder)) made.set(folder, { at });
  }
  for (const path of made.keys().take(Math.max(0, made.size - MOST_REMEMBERED))) made.delete(path);
}
