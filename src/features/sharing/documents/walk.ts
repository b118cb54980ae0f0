import { lstatSync, type BigIntStats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { basename, join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { ErrorCode } from '../../../protocol/errors.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { outermost, parentOf, selfAndAncestors, WHOLE_VAULT } from '../../../protocol/paths.ts';
import { fileStamp } from '../../../system/file-stamp.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';

const IGNORED: [reason: string, name: RegExp][] = [
  ['hidden', /^\./],
  [
    "an editor's backup or lock file",
    /^~|~$|^#.*#$|\.(?:bak|backup|old|orig|sw[a-p]|wbk|asd)$|___jb_(?:old|tmp)___$/i,
  ],
  ['a temporary file', /\.(?:te?mp|part|partial|crdownload|crswap)$/i],
  [
    'a sync-conflict copy',
    /\.sync-conflict-\d|\([^()]*(?:conflicted copy|case conflict|in konflikt stehende|copie en conflit)[^()]*\)|[_ ]conflict-\d{8}/i,
  ],
  [
    'made by the system',
    /^(?:thumbs\.db|desktop\.ini|icon\r|__macosx|\$recycle\.bin|lost\+found|node_modules|@eadir)$/i,
  ],
];

/** Why a file or folder of this name is left alone. A stray copy of a note would not carry the note's label. */
export function reasonToIgnore(name: string): string | undefined {
  return IGNORED.find(([, pattern]) => pattern.test(name))?.[0];
}

export interface FoundFile {
  path: string;
  diskPath: string;
  inode: string;
  stamp: string;
}

export interface Skipped {
  path: string;
  state: 'ignored' | 'failed';
  reason: string;
  code?: ErrorCode;
}

export interface Walk {
  /** The files and folders that it looked for, with all beneath them. It says nothing of the rest. */
  places: Set<string>;
  files: Map<string, FoundFile>;
  /** Each folder's inode, by path. */
  folders: Map<string, string>;
  skipped: Skipped[];
  /** The folders that hold a name which is not the one by which the node knows it. */
  misspelt: Set<string>;
}

export const isWalked = ({ places }: Walk, path: string): boolean =>
  selfAndAncestors(path).some((place) => places.has(place));

const ENTRIES_BETWEEN_YIELDS = 200;

/** Inode numbers are reused, so a time goes with the number. */
const inodeOf = (stats: BigIntStats): string => `${stats.ino}:${stats.birthtimeNs || stats.mtimeNs}`;

function unreadable(path: string, error: unknown): Skipped | undefined {
  const { code } = error as NodeJS.ErrnoException;
  if (code !== 'ENOENT') return { path, state: 'failed', reason: `cannot be read (${code})` };
  // Any other name that is not found has just been deleted.
  return path.includes('\uFFFD')
    ? { path, state: 'failed', reason: 'its name is not UTF-8; rename it' }
    : undefined;
}

const isAbsent = (path: string): boolean =>
  unlessFailing(() => !lstatSync(path, { throwIfNoEntry: false })) ?? false;

const isMisspelt = (name: string): boolean => name !== name.normalize('NFC') || name.includes('\uFFFD');

/** Where to walk so as to learn of these places all that a whole walk would, given what earlier walks found. */
export function startsFor(
  root: string,
  diskPaths: string[],
  known: { folders: ReadonlyMap<string, string>; misspelt: ReadonlySet<string> },
): string[] {
  const isIntact = (folder: string): boolean => {
    const inode = unlessFailing(() => inodeOf(lstatSync(join(root, folder), { bigint: true })));
    return inode !== undefined && inode === known.folders.get(folder.normalize('NFC'));
  };
  if (diskPaths.includes(WHOLE_VAULT) || !isIntact(WHOLE_VAULT)) return [WHOLE_VAULT];
  const folders = new Set(diskPaths.flatMap((diskPath) => selfAndAncestors(parentOf(diskPath))));
  // A path must not lead through a folder that has since become another, or a link.
  const replaced = [...folders].filter((folder) => !isIntact(folder));
  // Which of two spellings counts shows only in their folder's whole list.
  const widened = (diskPath: string): string => {
    const folder = parentOf(diskPath);
    const mayClash = isMisspelt(basename(diskPath)) || known.misspelt.has(folder.normalize('NFC'));
    return mayClash && diskPath !== WHOLE_VAULT ? widened(folder) : diskPath;
  };
  return outermost([...diskPaths, ...replaced].map(widened)).toSorted();
}

/** Names and stats only: no file is opened and no link is followed. `onFolder` is called before each is listed. */
export async function walkVault(
  root: string,
  starts = [WHOLE_VAULT],
  onFolder: (diskPath: string) => void = () => {},
): Promise<Walk> {
  const places = new Set(starts.map((start) => start.normalize('NFC')));
  const walk: Walk = { places, files: new Map(), folders: new Map(), skipped: [], misspelt: new Set() };
  let entries = 0;

  async function visit(diskPath: string, name: string): Promise<void> {
    const path = diskPath.normalize('NFC');
    const skip = (state: Skipped['state'], reason: string, code?: ErrorCode): void =>
      void walk.skipped.push({ path, state, reason, ...(code && { code }) });
    if (isMisspelt(name)) walk.misspelt.add(parentOf(path));
    const ignoredBecause = reasonToIgnore(name);
    if (ignoredBecause) return skip('ignored', ignoredBecause);
    if (path.length > LIMITS.pathCharacters)
      return skip('failed', `its path is over ${LIMITS.pathCharacters} characters`);
    if (walk.files.has(path) || walk.folders.has(path))
      return skip('failed', 'another name differs from it only in how an accent is encoded');
    if (++entries % ENTRIES_BETWEEN_YIELDS === 0) await setImmediate();
    try {
      const stats = lstatSync(join(root, diskPath), { bigint: true });
      if (stats.isFile())
        return void walk.files.set(path, { path, diskPath, inode: inodeOf(stats), stamp: fileStamp(stats) });
      if (stats.isSymbolicLink())
        return skip('ignored', 'a symbolic link, which is never followed', 'not-a-file');
      if (!stats.isDirectory()) return skip('ignored', 'not a regular file', 'not-a-file');
      walk.folders.set(path, inodeOf(stats));
      onFolder(diskPath);
      for (const child of (await readdir(join(root, diskPath))).toSorted()) {
        await visit(path === WHOLE_VAULT ? child : `${diskPath}/${child}`, child);
      }
    } catch (error) {
      const failure = unreadable(path, error);
      if (failure) walk.skipped.push(failure);
    }
  }

  for (const start of starts) {
    if (start === WHOLE_VAULT) await visit(start, '');
    else if (!isAbsent(join(root, start))) await visit(start, basename(start));
  }
  return walk;
}
