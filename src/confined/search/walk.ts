import { isPresent } from '../../system/real-path.ts';
import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import type { FolderSweep } from '../../protocol/sweeps.ts';
import { isVirtualEnvironment } from '../../system/sensitive-paths.ts';
import { filterOf } from './filters.ts';
import { enter, type Ignores, ignoresAbove, ignoreVerdict } from './ignore-files.ts';

/** Installed packages are public, and git's objects are compressed. They are also most of a project's files. */
const HOLDS_NO_SECRET = /\/(node_modules|site-packages|\.git\/objects)$/;

/** The guarded files that a sweep gets at, by their real paths. Throws where it cannot tell. */
export function guardedFilesIn(
  sweep: FolderSweep,
  start: string,
  top: string | undefined,
  isGuarded: (path: string) => boolean,
  allowance: { names: number },
): string[] {
  const filter = filterOf(sweep);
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

  function visit(folder: string, above: Ignores): void {
    if (folder.endsWith('/.env') && isVirtualEnvironment(folder)) return;
    const entries = isPresent(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
    const ignores = enter(above, folder, (wanted) => entries.some(({ name }) => name === wanted));
    for (const entry of entries) {
      if (--allowance.names < 0) throw new RangeError('Too many files.');
      const path = join(folder, entry.name);
      // No search follows a link unless an option says so, and those options ask.
      if (entry.isFile() && isGuarded(path) && isTaken(path, entry.name, false, ignores)) found.push(path);
      else if (entry.isDirectory() && !HOLDS_NO_SECRET.test(path) && isTaken(path, entry.name, true, ignores))
        visit(path, ignores);
    }
  }

  visit(start, ignoresAbove(start, top));
  return found;
}
