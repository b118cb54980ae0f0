import { realpathSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { Parts } from '../../gate/parts.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { containsPath, isPresent, realPath } from '../../system/real-path.ts';

type Needs = Pick<Parts, 'store' | 'home' | 'documents'>;

export function realFolder(folder: string): string {
  if (statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return realpathSync(folder);
  throw new NuncioError('not-found', `${folder} is not a folder.`);
}

/** What no agent's file or shell tool may touch. */
export function forbiddenFolders({ home, documents }: Needs): string[] {
  return [realpathSync(home.root), documents.root];
}

/** The real path of a folder that may become a workspace. */
export function checkedWorkspace(core: Needs, folder: string): string {
  const path = realFolder(folder);
  const overlapped = forbiddenFolders(core).find(
    (each) => containsPath(each, path) || containsPath(path, each),
  );
  if (overlapped)
    throw new NuncioError(
      'denied',
      `${path} overlaps ${overlapped}, which agents must never touch.`,
      "Choose one project's folder.",
    );
  if (containsPath(path, homedir()))
    throw new NuncioError('denied', `${path} holds your whole home folder.`, "Choose one project's folder.");
  return path;
}

/** The real path of a folder in a registered workspace. */
export function registeredWorkspace(core: Needs, folder: string): string {
  const path = checkedWorkspace(core, folder);
  if (core.store.workspaces.holding(path)) return path;
  throw new NuncioError(
    'denied',
    `${path} is not a registered workspace.`,
    `The owner registers it with: nuncio workspaces add ${path}`,
  );
}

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
