import { Minimatch } from 'minimatch';

export const GLOB = { dot: true, nonegate: true, nocomment: true, noext: true, braceExpandMax: 64 };

/** Matching takes time to the power of the number of stars in one name. */
export const hasFewStars = (glob: string): boolean =>
  glob.split('/').every((name) => name.split(/\*+/).length <= 4);

const MOST_COMPILED = 8192;
const compiled = new Map<string, Minimatch>();

/** Every call of an agent's meets the same rules, and compiling a glob costs far more than matching it. */
function compile(glob: string, nocase: boolean): Minimatch {
  const key = `${nocase} ${glob}`;
  if (compiled.size >= MOST_COMPILED) compiled.clear();
  if (!compiled.has(key)) compiled.set(key, new Minimatch(glob, { ...GLOB, nocase }));
  return compiled.get(key)!;
}

/** Matches what the absolute globs name, and all that is beneath it. */
export function globMatcher(globs: string[], nocase: boolean): (path: string) => boolean {
  if (globs.includes('/')) return () => true;
  const matchers = globs.flatMap((glob) => {
    const folder = glob.normalize('NFC').replace(/\/(\*\*)?$/, '');
    return [folder, `${folder}/**`].map((each) => compile(each, nocase));
  });
  return (path) => matchers.some((matcher) => matcher.match(path.normalize('NFC')));
}
