import { readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { realPath } from '../../../system/real-path.ts';
import { isVirtualEnvironment } from '../sensitive-paths.ts';
import { filterOf } from './filters.ts';
import { enter, type Ignores, ignoresAbove, ignoreVerdict } from './ignore-files.ts';
import type { FolderSweep } from './sweep.ts';

/** Installed packages are public, and git's objects are compressed. They are also most of a project's files. */
const HOLDS_NO_SECRET = /\/(node_modules|site-packages|\.git\/objects)$/;
const NAMES_BETWEEN_PAUSES = 200;

/** Shared by all the sweeps of one call. */
export interface Allowance {
  names: number;
  until: number;
}

/** The guarded files that a sweep gets at, by their real paths. Throws where it cannot tell. */
export async function guardedFilesIn(
  sweep: FolderSweep,
  isGuarded: (path: string) => boolean,
  allowance: Allowance,
): Promise<string[]> {
  const filter = filterOf(sweep);
  const start = realPath(sweep.folder)!;
  const found: string[] = [];

  function isTaken(path: string, name: string, isFolder: boolean, ignores: Ignores): boolean {
    if (sweep.style === 'git-add' && name === '.git') return false;
    const filtered = filter(sweep.folder.replace(/(\/\.?)+$/, '') + path.slice(start.length), isFolder);
    if (filtered) return filtered === 'taken';
    const ignored = ignoreVerdict(ignores, path, isFolder);
    if (ignored === 'skipped' && sweep.skipsIgnored) return false;
    if (sweep.types && !isFolder) return sweep.types.some((ending) => name.endsWith(ending));
    return ignored === 'taken' || !sweep.skipsHidden || !name.startsWith('.');
  }

  async function visit(folder: string, above: Ignores): Promise<void> {
    if (folder.endsWith('/.env') && isVirtualEnvironment(folder)) return;
    const entries = await readdir(folder, { withFileTypes: true }).catch((error: NodeJS.ErrnoException) => {
      if (error.code === 'ENOENT') return [];
      throw error;
    });
    const ignores = enter(above, folder, (wanted) => entries.some(({ name }) => name === wanted));
    for (const entry of entries) {
      if (--allowance.names < 0 || Date.now() > allowance.until) throw new RangeError('Too many files.');
      if (allowance.names % NAMES_BETWEEN_PAUSES === 0) await setImmediate();
      const path = join(folder, entry.name);
      // No search follows a link unless an option says so, and those options ask.
      if (entry.isFile() && isGuarded(path) && isTaken(path, entry.name, false, ignores)) found.push(path);
      else if (entry.isDirectory() && !HOLDS_NO_SECRET.test(path) && isTaken(path, entry.name, true, ignores))
        await visit(path, ignores);
    }
  }

  await visit(start, ignoresAbove(start));
  return found;
}
