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
import { stripVTControlCharacters } from 'node:util';
import { getBOMEncoding, TextDecoder } from '@exodus/bytes/encoding.js';
import sniffEncoding from 'html-encoding-sniffer';
import { NuncioError } from '../protocol/errors.ts';
import { fileStamp } from '../system/file-stamp.ts';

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

/** The text, with `\n` for every line end. A guessed encoding could garble a label, so none is guessed. */
export function decodeText(bytes: Uint8Array, declaredEncoding = 'utf-8'): string {
  let text: string;
  try {
    text = new TextDecoder(getBOMEncoding(bytes) ?? declaredEncoding, { fatal: true }).decode(bytes);
  } catch {
    throw unreadable('Its encoding is not UTF-8 or UTF-16. Save it as UTF-8.');
  }
  if (text.includes('\0'))
    throw unreadable('It is binary, or UTF-16 with no byte order mark. Save it as UTF-8.');
  // Colour codes in a pasted terminal log would come between a secret and the word that names it.
  return stripVTControlCharacters(text).replace(/\r\n?|[\u0085\u2028\u2029]/g, '\n');
}

/** A web page, in the charset that it declares. */
export function decodePage(bytes: Uint8Array): string {
  return decodeText(bytes, sniffEncoding(bytes, { defaultEncoding: 'UTF-8' }));
}
