import { relative } from 'node:path';

/** Whether `path` is `folder` or lies beneath it. Both must be resolved already. */
export function containsPath(folder: string, path: string): boolean {
  const way = relative(folder, path);
  return way !== '..' && !way.startsWith('../');
}
