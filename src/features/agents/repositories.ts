import { dirname, join } from 'node:path';
import { isPresent, realPath } from '../../system/real-path.ts';

export function repositoryHolding(folder: string): string | undefined {
  if (isPresent(join(folder, '.git'))) return folder;
  return folder === '/' ? undefined : repositoryHolding(dirname(folder));
}

export const marksRepository = (path: string): boolean => /\/(HEAD|commondir)$/i.test(realPath(path) ?? path);

/** git takes any folder with a `HEAD` and little else for a repository, and obeys a `config` there that no rule guards. */
export function isInBareRepository(cwd: string): boolean {
  for (let folder = realPath(cwd) ?? cwd; ; folder = dirname(folder)) {
    const has = (name: string): boolean => isPresent(join(folder, name));
    if (has('HEAD') && (has('objects') || has('commondir')) && !folder.endsWith('/.git')) return true;
    if (has('.git') || folder === '/') return false;
  }
}
