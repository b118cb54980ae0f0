import { createHash } from 'node:crypto';
import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  realpathSync,
  createReadStream,
} from 'node:fs';
import { join } from 'node:path';
import { NuncioError } from '../../protocol/errors.ts';
import { formatOf, isBinaryFormat } from '../../protocol/formats.ts';
import type { IndexedFile } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { fileStamp } from '../../system/file-stamp.ts';

/** A fault of one file. Its message is the reason that the owner reads. */
export function unreadable(reason: string): NuncioError {
  return new NuncioError('malformed', reason);
}

export function tooManyLines(): NuncioError {
  return unreadable('It has more than 100,000 lines and table cells.');
}

/** `root` must be a real path. The caller closes the handle. */
export function openVaultFile(root: string, path: string): { handle: number; stats: BigIntStats } {
  if (path.includes('\0') || path.split('/').some((part) => ['', '.', '..'].includes(part))) {
    throw new NuncioError('invalid-path');
  }
  const fullPath = join(root, path);
  refuseLinks(fullPath);
  const handle = openSync(fullPath, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(handle, { bigint: true });
    if (!stats.isFile()) throw unreadable('It is not a regular file.');
    // A folder above the file may have been swapped for a link between the check and the opening.
    refuseLinks(fullPath);
    const named = lstatSync(fullPath, { bigint: true });
    if (named.ino !== stats.ino || named.dev !== stats.dev)
      throw unreadable('It was replaced while being read.');
    return { handle, stats };
  } catch (error) {
    closeSync(handle);
    throw error;
  }
}

/** A file over the size limit has a stamp and no bytes. */
export function readVaultFile(
  root: string,
  path: string,
  mostBytes: number,
): { stamp: string; bytes?: Buffer } {
  const { handle, stats } = openVaultFile(root, path);
  try {
    const stamp = fileStamp(stats);
    return stats.size > mostBytes ? { stamp } : { stamp, bytes: readUpTo(handle, Number(stats.size)) };
  } finally {
    closeSync(handle);
  }
}

function refuseLinks(fullPath: string): void {
  if (realpathSync.native(fullPath) !== fullPath)
    throw unreadable('It is a symbolic link, or lies behind one.');
}

function readUpTo(handle: number, size: number): Buffer {
  const bytes = Buffer.allocUnsafe(size);
  let filled = 0;
  while (filled < size) {
    const count = readSync(handle, bytes, filled, size - filled, filled);
    if (count === 0) break;
    filled += count;
  }
  return bytes.subarray(0, filled);
}

/** A file whose text is not read can still be asked for whole, so its copies are known by their bytes. */
export async function hashOfFile(root: string, path: string): Promise<Pick<IndexedFile, 'stamp' | 'hash'>> {
  try {
    const { handle, stats } = openVaultFile(root, path);
    const stamp = fileStamp(stats);
    if (stats.size > LIMITS.fileBytes) {
      closeSync(handle);
      return { stamp };
    }
    const whole = createHash('sha256');
    for await (const bytes of createReadStream('', { fd: handle })) whole.update(bytes as Buffer);
    return { stamp, hash: whole.digest('hex') };
  } catch {
    return {};
  }
}

const SYSTEM_REASONS: Record<string, string> = {
  ENOENT: 'It no longer exists.',
  EACCES: 'The node has no permission to read it.',
  ELOOP: 'It is a symbolic link, or lies behind one.',
  ENXIO: 'It is not a regular file.',
};

/** A note may hold a label that was not read. A scan or a locked file can still be asked for whole. */
export function failure(document: number, path: string, error: unknown): IndexedFile {
  const declared = isBinaryFormat(formatOf(path)) ? undefined : 'private';
  // No file has this stamp, so the Core asks again. The Vault may still have the folder that was there before.
  const unseen = (error as NodeJS.ErrnoException | null)?.code === 'ENOENT' && { stamp: 'unseen' };
  return { document, state: 'failed', reason: reasonFor(error), declared, characters: 0, ...unseen };
}

/** A library's own message may quote the document, so it is never passed on. */
function reasonFor(error: unknown): string {
  if (error instanceof NuncioError) return error.message;
  if (!(error instanceof Error) || !('code' in error)) return 'It could not be parsed.';
  return SYSTEM_REASONS[String(error.code)] ?? `It could not be read (${String(error.code)}).`;
}
