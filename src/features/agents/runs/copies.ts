import { execFile } from 'node:child_process';
import { existsSync, mkdirSync, realpathSync } from 'node:fs';
import { chmod, readdir, rm } from 'node:fs/promises';
import { homedir } from 'node:os';
import { basename, join } from 'node:path';
import { promisify } from 'node:util';
import type { Parts } from '../../../gate/parts.ts';
import type { CopyAnswer, CopyJobs, CopyLayout } from '../../../protocol/copies.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Home } from '../../../protocol/home.ts';
import { askCopy, type CopyAccess } from '../../../sandbox/copy.ts';
import { findGit } from '../../../sandbox/programs.ts';
import { gitFoldersOf } from '../../../sandbox/search.ts';
import type { Run } from '../../../store/runs.ts';
import { isBeneath, realPath, type StandIn } from '../../../system/real-path.ts';
import { smallText } from '../../../system/sensitive-paths.ts';
import { takingTurns } from '../../../system/turns.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { startOf } from '../forge/start.ts';
import { checkedWorkspace, repositoryHolding } from '../workspaces.ts';

export type CopyNeeds = Pick<Parts, 'home' | 'store' | 'documents'>;

export const copyFolderOf = ({ root }: Home, run: string): string => join(realpathSync(root), 'copies', run);
export const branchOf = (run: string): string => `nuncio-${run}`;

/** A run's agent sees its copy at the path of the owner's checkout. */
export const standInOf = (home: Home, run: Run | undefined): StandIn | undefined =>
  run?.details.copy && { path: run.details.copy.top, disk: join(copyFolderOf(home, run.id), 'work') };

const turns = new Map<string, ReturnType<typeof takingTurns>>();

const inTurn = <Result>(run: string, work: () => Promise<Result>): Promise<Result> =>
  (turns.get(run) ?? turns.set(run, takingTurns()).get(run)!)(work);

/** Jobs on one copy take turns. */
export function workOnCopy<Job extends keyof CopyJobs>(
  { home, documents }: CopyNeeds,
  run: string,
  job: Job,
  input: CopyJobs[Job],
  access: Omit<CopyAccess, 'places' | 'folder'> = {},
): Promise<CopyAnswer<Job>> {
  const [places, folder] = [{ home, vault: documents.root }, copyFolderOf(home, run)];
  return inTurn(run, () => askCopy(job, input, { places, folder, ...access }));
}

/** Some package caches are made of read-only folders. A link to a folder is not followed. */
async function unlock(folder: string): Promise<void> {
  await chmod(folder, 0o700);
  for (const entry of await readdir(folder, { withFileTypes: true }))
    if (entry.isDirectory()) await unlock(join(folder, entry.name));
}

export async function removeFolder(folder: string): Promise<void> {
  if (!existsSync(folder)) return;
  await unlock(folder);
  await rm(folder, { recursive: true, force: true });
}

export async function removeCopy({ home }: CopyNeeds, run: string): Promise<void> {
  await inTurn(run, () => removeFolder(copyFolderOf(home, run)));
  turns.delete(run);
}

/** It reads the owner's own config, and no repository's. */
async function globallyIgnored(): Promise<string> {
  const words = ['config', '--global', '--includes', '--path', 'core.excludesFile'];
  const named = await promisify(execFile)(findGit(), words, { cwd: '/' }).catch(() => undefined);
  const usual = join(process.env['XDG_CONFIG_HOME'] || join(homedir(), '.config'), 'git/ignore');
  return smallText(named?.stdout.trim() ?? usual) ?? '';
}

/**
 * Makes the run's copy of the repository around its workspace, or of the workspace alone where there is none that it may see.
 * A trigger's run is made from the forge, where that has its pull request or will get its work.
 */
export async function makeCopy(
  core: CopyNeeds,
  { id, workspace, details }: Run,
  signal: AbortSignal,
): Promise<CopyLayout> {
  const around = repositoryHolding(workspace);
  const top = (around && unlessFailing(() => checkedWorkspace(core, around))) ?? workspace;
  const reads = [top, ...gitFoldersOf(top).filter((folder) => !isBeneath(top, folder))].map((folder) =>
    checkedWorkspace(core, folder),
  );
  const omitted = [process.env['NUNCIO_PASSPHRASE_FILE'] ?? '']
    .filter(existsSync)
    .map((path) => realpathSync(path));
  await removeCopy(core, id);
  mkdirSync(copyFolderOf(core.home, id), { recursive: true, mode: 0o700 });
  const wanted = details.subject && (await startOf(core, workspace, top, details.subject));
  const { commit } = wanted ? await workOnCopy(core, id, 'fetch', wanted, { signal }) : { commit: undefined };
  core.store.runs.note(id, { start: commit ? { commit, branch: wanted?.branch } : undefined });
  const input = { top, workspace, branch: branchOf(id), omitted, commit };
  const copy = await workOnCopy(core, id, 'make', input, { reads, ignored: await globallyIgnored() });
  const isRead = (path: string): boolean =>
    realPath(path) === path && reads.some((folder) => isBeneath(folder, path));
  const isSound =
    [top, workspace].includes(copy.top) &&
    copy.histories.every((path) => isRead(path) && basename(path) === 'objects') &&
    copy.dependencies.every((path) => isRead(path) && path !== copy.top && isBeneath(copy.top, path));
  if (isSound) return copy;
  throw new NuncioError('malformed', 'The copy names a folder that is no part of the project.');
}
