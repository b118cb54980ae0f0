import { watch, type FSWatcher, lstatSync, type BigIntStats } from 'node:fs';
import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import type { ErrorCode } from '../../../protocol/errors.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import { fileStamp } from '../../../system/file-stamp.ts';

/** One watch for each folder that a walk visits. A folder that cannot be watched is left to the periodic rescan. */
export class FolderWatcher {
  readonly #root: string;
  readonly #onChange: () => void;
  /** By inode, so that a folder which is deleted and made again gets a new watch. */
  readonly #watches = new Map<string, FSWatcher>();

  constructor(root: string, onChange: () => void) {
    this.#root = root;
    this.#onChange = onChange;
  }

  add(diskPath: string, inode: string): void {
    if (this.#watches.has(inode)) return;
    const onEvent = (event: string, name: string | null): void => {
      // An editor writes to its swap file at every keystroke.
      if (event === 'rename' || !name || !reasonToIgnore(name)) this.#onChange();
    };
    try {
      this.#watches.set(inode, watch(join(this.#root, diskPath), onEvent).on('error', this.#onChange));
    } catch {
      // Out of watches, or gone already.
    }
  }

  keepOnly(inodes: ReadonlySet<string>): void {
    for (const [inode, watcher] of this.#watches) {
      if (inodes.has(inode)) continue;
      watcher.close();
      this.#watches.delete(inode);
    }
  }
}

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
function reasonToIgnore(name: string): string | undefined {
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
  files: Map<string, FoundFile>;
  /** Each folder's inode, by path. */
  folders: Map<string, string>;
  skipped: Skipped[];
}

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

/** Names and stats only: no file is opened and no link is followed. `onFolder` is called before each is listed. */
export async function walkVault(
  root: string,
  onFolder: (diskPath: string, inode: string) => void = () => {},
): Promise<Walk> {
  const walk: Walk = { files: new Map(), folders: new Map(), skipped: [] };
  let entries = 0;

  async function visit(diskPath: string, name: string): Promise<void> {
    const path = diskPath.normalize('NFC');
    const skip = (state: Skipped['state'], reason: string, code?: ErrorCode): void =>
      void walk.skipped.push({ path, state, reason, ...(code && { code }) });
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
      onFolder(diskPath, inodeOf(stats));
      for (const child of (await readdir(join(root, diskPath))).toSorted()) {
        await visit(path === WHOLE_VAULT ? child : `${diskPath}/${child}`, child);
      }
    } catch (error) {
      const failure = unreadable(path, error);
      if (failure) walk.skipped.push(failure);
    }
  }

  await visit(WHOLE_VAULT, '');
  return walk;
}
