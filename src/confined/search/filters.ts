import { GLOB, hasFewStars } from '../../system/globs.ts';
import { basename, relative } from 'node:path';
import { Minimatch } from 'minimatch';
import { type Filter, type FolderSweep, SWEEP_LIMITS } from '../../protocol/sweeps.ts';

/** Undefined where no filter has a say. */
export type Verdict = 'taken' | 'skipped' | undefined;

type Matcher = (path: string, isFolder: boolean) => boolean;

/** Whether every program reads the glob as minimatch does, and matching it is quick. */
const isPlain = (glob: string): boolean =>
  glob.length < 300 &&
  hasFewStars(glob) &&
  /^(?!.*\.\.)(?![!#])[^[\]\\{}]*(\{[^[\]\\{}]*,[^[\]\\{}]*\}[^[\]\\{}]*)?$/.test(glob);

/** In doubt, an include matches everything and an exclude nothing. */
function matcherOf({ glob, effect }: Filter, { style, cwd }: FolderSweep): Matcher {
  const isInclude = effect === 'include';
  if (!isPlain(glob) || (style === 'grep' && /[/{]/.test(glob))) return () => isInclude;
  const pattern = glob.replace(/\/$/, '');
  const compiled = (text: string): Minimatch => new Minimatch(text, { ...GLOB, nocase: isInclude });
  const name = compiled(pattern.replace(/^\//, ''));
  const atAnyDepth = compiled(`**/${pattern.replace(/^\.?\//, '')}`);
  return (path, isFolder) => {
    if (glob.endsWith('/') && !isFolder) return false;
    // ripgrep matches against the path as it is spelt, less its working folder.
    const local = relative(cwd, path);
    if (local === '' && !isInclude) return false;
    if (!pattern.includes('/')) return name.match(basename(path));
    if (path.includes('/../')) return isInclude;
    return isInclude ? atAnyDepth.match(path) : !local.startsWith('..') && name.match(local);
  };
}

/** What a sweep's globs say of a file or folder. */
export function filterOf(sweep: FolderSweep): (path: string, isFolder: boolean) => Verdict {
  if (sweep.filters.length > SWEEP_LIMITS.filters) return () => 'taken';
  const filters = sweep.filters.map((filter) => ({ ...filter, matches: matcherOf(filter, sweep) }));
  const isGrep = sweep.style === 'grep';
  const forFiles = filters.filter(({ effect }) => effect !== 'exclude-folder');
  const forFolders = isGrep ? filters.filter(({ effect }) => effect === 'exclude-folder') : filters;
  const takesOnlyIncluded = (isGrep ? forFiles.slice(0, 1) : forFiles).some(
    ({ effect }) => effect === 'include',
  );
  return (path, isFolder) => {
    const last = (isFolder ? forFolders : forFiles).findLast(({ matches }) => matches(path, isFolder));
    if (last) return last.effect === 'include' ? 'taken' : 'skipped';
    return takesOnlyIncluded && !isFolder ? 'skipped' : undefined;
  };
}
