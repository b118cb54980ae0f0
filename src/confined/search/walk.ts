import { readdirSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { IGNORE_FILES, type FolderSweep } from '../../protocol/sweeps.ts';
import { isPresent } from '../../system/real-path.ts';
import { smallText, isVirtualEnvironment } from '../../system/sensitive-paths.ts';
import { type Verdict, filterOf } from './filters.ts';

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
