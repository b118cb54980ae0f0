import { hash } from 'node:crypto';
import { createReadStream } from 'node:fs';
import { lstat, mkdir, open, realpath, rm, stat } from 'node:fs/promises';
import { dirname } from 'node:path';
import type { BackupSchedule, MadeBackup } from '../../protocol/backups.ts';
import { isDiskFull, NuncioError } from '../../protocol/errors.ts';
import { containsPath } from '../../system/real-path.ts';

/** Past the header, and so into what is random for each file. */
const MARKED_BYTES = 1024;
/** Those on a disk that is unplugged are remembered, since it may come back. */
const MOST_ABSENT_REMEMBERED = 200;

export const unwritable = (place: string, error: unknown): NuncioError =>
  isDiskFull(error)
    ? new NuncioError(
        'disk-full',
        `There is no room for the backup, in ${place} or in the node's home.`,
        'Make room there.',
      )
    : new NuncioError(
        'unusable-output',
        `${place} cannot be written (${(error as NodeJS.ErrnoException).code}).`,
        "The node itself writes it. A service or a container may write only in the node's folder.",
      );

async function mountOf(folder: string): Promise<string> {
  const parent = dirname(folder);
  return parent !== folder && (await stat(parent)).dev === (await stat(folder)).dev
    ? mountOf(parent)
    : folder;
}

/** It is made, if the folder above it is there. */
export async function checkedFolder(
  given: string,
  vault: string,
): Promise<{ folder: string; mount: string }> {
  await mkdir(given, { mode: 0o700 }).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== 'EEXIST') throw unwritable(given, error);
  });
  const folder = await realpath(given).catch((error: unknown) => Promise.reject(unwritable(given, error)));
  if (containsPath(vault, folder))
    throw new NuncioError(
      'unusable-output',
      `${given} is in the vault, where a peer could ask for a backup.`,
      'Choose a folder outside it.',
    );
  return { folder, mount: await mountOf(folder) };
}

/** A disk that is not mounted leaves an empty folder on another disk, which must not pass for it. */
export async function requireMounted({ folder, mount }: BackupSchedule): Promise<void> {
  if ((await mountOf(folder).catch(() => undefined)) === mount) return;
  throw new NuncioError(
    'not-found',
    `${folder} is missing, or is not on the disk that it was on.`,
    'Mount that disk, or choose the folder again.',
  );
}

export async function markOf(file: string): Promise<string | undefined> {
  const stats = await lstat(file).catch(() => undefined);
  if (!stats?.isFile()) return undefined;
  const start = await createReadStream(file, { end: MARKED_BYTES })
    .toArray()
    .catch(() => []);
  return `${stats.size} ${hash('sha256', Buffer.concat(start))}`;
}

/** Those that are in the folder now, just as the node wrote them. */
export async function presentIn(folder: string, made: MadeBackup[]): Promise<MadeBackup[]> {
  const marks = await Promise.all(made.map(async ({ file }) => dirname(file) === folder && markOf(file)));
  return made.filter(({ mark }, at) => mark === marks[at]);
}

/** Deletes the node's own oldest files, by their order and not by any clock. Resolves with those to remember. */
export async function thinOut({ folder, keep }: BackupSchedule, made: MadeBackup[]): Promise<MadeBackup[]> {
  const present = await presentIn(folder, made);
  const surplus = present.slice(0, -keep);
  // The new file's name must outlast a power cut before an old file goes. Some shares cannot sync a folder.
  await using handle = await open(folder);
  await handle.sync().catch(() => {});
  for (const { file } of surplus) await rm(file, { force: true });
  const forgotten = made.filter((each) => !present.includes(each)).slice(0, -MOST_ABSENT_REMEMBERED);
  return made.filter((each) => !surplus.includes(each) && !forgotten.includes(each));
}
