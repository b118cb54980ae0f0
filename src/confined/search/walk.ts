import { readdirSync } from 'node:fs';
import { dirname, join, relative, basename } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { Minimatch } from 'minimatch';
import { IGNORE_FILES, type FolderSweep, type Filter, SWEEP_LIMITS } from '../../protocol/sweeps.ts';
import { GLOB, hasFewStars } from '../../system/globs.ts';
import { isPresent } from '../../system/real-path.ts';
import { smallText, isVirtualEnvironment } from '../../system/sensitive-paths.ts';

const MOST_LINES = 2000;

interface Layer {
  folder: string;
  patterns: Ignore;
  isGits: boolean;
}

/** The ignore files that apply in a folder, the nearest last. */
interface Ignores {
  layers: Layer[];
  isInRepository: boolean;
}

/** Matching takes time to the power of the number of stars, so a line with many is read in the way that skips least. */
function linesOf(text: string | undefined): string[] {
  const lines = text?.split(/\r?\n/);
  if (!lines || lines.length > MOST_LINES) return ['!*'];
  return lines.map((line) => (line.split(/\*+/).length <= 4 ? line : line.startsWith('!') ? '!*' : ''));
}

/** Not every search reads `.ignore` and `.rgignore`, so only what they bring back counts. */
function enter(above: Ignores, folder: string, has: (name: string) => boolean): Ignores {
  const isTop = has('.git');
  const isInRepository = above.isInRepository || isTop;
  const own = IGNORE_FILES.filter(has).flatMap((name) => {
    const isGits = name === '.gitignore';
    if (isGits && !isInRepository) return [];
    const lines = linesOf(smallText(join(folder, name))).filter((line) => isGits || line.startsWith('!'));
    return { folder, patterns: ignore({ ignorecase: false, allowRelativePaths: true }).add(lines), isGits };
  });
  return { layers: [...above.layers.filter(({ isGits }) => !(isTop && isGits)), ...own], isInRepository };
}

/** Of the folders above, the sandbox shows only the ignore files. */
function ignoresAbove(folder: string, top: string | undefined): Ignores {
  const parent = dirname(folder);
  if (parent === folder) return { layers: [], isInRepository: false };
  const has = (name: string): boolean => (name === '.git' ? parent === top : isPresent(join(parent, name)));
  return enter(ignoresAbove(parent, top), parent, has);
}

function ignoreVerdict({ layers }: Ignores, path: string, isFolder: boolean): Verdict {
  let verdict: Verdict;
  for (const { folder, patterns, isGits } of layers) {
    const local = relative(folder, path);
    // The library ignores all that is beneath an ignored folder, but this search has got into it.
    const isPastIt = local.includes('/') && patterns.ignores(`${dirname(local)}/`);
    const { ignored, unignored } = patterns.test(isFolder ? `${local}/` : local);
    if (unignored && !isGits) return 'taken';
    if (unignored || isPastIt) verdict = 'taken';
    else if (ignored) verdict = 'skipped';
  }
  return verdict;
}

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

/** Undefined where no filter has a say. */
type Verdict = 'taken' | 'skipped' | undefined;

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
function filterOf(sweep: FolderSweep): (path: string, isFolder: boolean) => Verdict {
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
