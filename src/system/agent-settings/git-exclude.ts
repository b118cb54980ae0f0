// The hook names paths on this machine. In a teammate's checkout it could not start, and would block every call.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname, relative, resolve } from 'node:path';
import { from, realPath } from '../real-path.ts';

/** Nothing where git says no, or is not there. */
function git(project: string, ...words: string[]): string | undefined {
  const options = { cwd: project, encoding: 'utf8' } as const;
  const { status, stdout } = spawnSync('git', ['-c', 'core.fsmonitor=false', ...words], options);
  return status === 0 ? stdout.replace(/\n$/, '') : undefined;
}

/** A settings file, or its folder, may be a link to one elsewhere in the repository. */
const behindLinks = (project: string, file: string): string => realPath(from(project, file)) ?? file;

export const isTracked = (project: string, file: string): boolean =>
  Boolean(git(project, '--literal-pathspecs', 'ls-files', '--', behindLinks(project, file)));

/** Has git ignore a file in this clone alone. Returns the list that it was added to, if it had to be. */
export function excludeFromGit(project: string, file: string): string | undefined {
  const top = git(project, 'rev-parse', '--show-toplevel');
  const real = behindLinks(project, file);
  if (!top || !real.startsWith(`${top}/`) || git(project, 'check-ignore', '--', real)) return undefined;
  const list = resolve(project, git(project, 'rev-parse', '--git-path', 'info/exclude')!);
  const pattern = relative(top, real)
    .replaceAll(/[\\*?[]/g, '\\$&')
    .replaceAll(/[\r\n]/g, '?');
  mkdirSync(dirname(list), { recursive: true });
  appendFileSync(list, `\n# Added by nuncio setup\n/${pattern}\n`);
  return list;
}
