import {
  type BigIntStats,
  closeSync,
  constants,
  fstatSync,
  lstatSync,
  openSync,
  readSync,
  realpathSync,
} from 'node:fs';
import { join } from 'node:path';
import { NuncioError } from '../../protocol/errors.ts';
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
