import { Minimatch } from 'minimatch';

export const GLOB = { dot: true, nonegate: true, nocomment: true, noext: true, braceExpandMax: 64 };

/** Matching takes time to the power of the number of stars in one name. */
export const hasFewStars = (glob: string): boolean =>
  glob.split('/').every((name) => name.split(/\*+/).length <= 4);

/** Matches what the absolute globs name, and all that is beneath it. */
export function globMatcher(globs: string[], nocase: boolean): (path: string) => boolean {
  if (globs.includes('/')) return () => true;
  const matchers = globs.flatMap((glob) => {
    const folder = glob.normalize('NFC').replace(/\/(\*\*)?$/, '');
    return [folder, `${folder}/**`].map((each) => new Minimatch(each, { ...GLOB, nocase }));
  });
  return (path) => matchers.some((matcher) => matcher.match(path.normalize('NFC')));
}
