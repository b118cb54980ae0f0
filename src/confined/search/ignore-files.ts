import { IGNORE_FILES } from '../../protocol/sweeps.ts';
import { dirname, join, relative } from 'node:path';
import ignore, { type Ignore } from 'ignore';
import { isPresent } from '../../system/real-path.ts';
import { smallText } from '../../system/sensitive-paths.ts';
import type { Verdict } from './filters.ts';

const MOST_LINES = 2000;

interface Layer {
  folder: string;
  patterns: Ignore;
  isGits: boolean;
}

/** The ignore files that apply in a folder, the nearest last. */
export interface Ignores {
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
export function enter(above: Ignores, folder: string, has: (name: string) => boolean): Ignores {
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
export function ignoresAbove(folder: string, top: string | undefined): Ignores {
  const parent = dirname(folder);
  if (parent === folder) return { layers: [], isInRepository: false };
  const has = (name: string): boolean => (name === '.git' ? parent === top : isPresent(join(parent, name)));
  return enter(ignoresAbove(parent, top), parent, has);
}

export function ignoreVerdict({ layers }: Ignores, path: string, isFolder: boolean): Verdict {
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
