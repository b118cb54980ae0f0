import { createHash, hash } from 'node:crypto';
import { closeSync, fstatSync, read } from 'node:fs';
import { promisify } from 'node:util';
import { NuncioError } from '../../protocol/errors.ts';
import { formatOf, isBinaryFormat } from '../../protocol/formats.ts';
import type { Findings, JobHandlers, JobInput } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { fileStamp, sizeInStamp } from '../../system/file-stamp.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { sweepAfter } from '../../system/release-memory.ts';
import { FILE_LIMITS } from './limits.ts';
import { Parser } from './parser.ts';
import { openVaultFile } from './read-file.ts';

const NOT_EXAMINED: Findings = {
  isExamined: false,
  sensitive: [],
  hasHiddenComments: false,
  hasFrontMatter: false,
};

const readAt = promisify(read);

async function readChunk(handle: number, index: number, size: number): Promise<Buffer> {
  sweepAfter(LIMITS.chunkBytes);
  const start = index * LIMITS.chunkBytes;
  const bytes = Buffer.allocUnsafe(Math.max(0, Math.min(LIMITS.chunkBytes, size - start)));
  for (let filled = 0; filled < bytes.length;) {
    const { bytesRead } = await readAt(handle, bytes, filled, bytes.length - filled, start + filled);
    if (bytesRead === 0) throw new NuncioError('target-changed');
    filled += bytesRead;
  }
  return bytes;
}

/** What `work` read counts only if the file had this stamp both before and after. */
async function withStampedFile<Result>(
  root: string,
  { path, stamp }: JobInput<'vault', 'examine'>,
  work: (handle: number, size: number) => Promise<Result>,
): Promise<Result> {
  const handle = unlessFailing(() => openVaultFile(root, path).handle);
  if (handle === undefined) throw new NuncioError('not-found');
  const checkStamp = (): void => {
    if (fileStamp(fstatSync(handle, { bigint: true })) !== stamp) throw new NuncioError('target-changed');
  };
  try {
    checkStamp();
    const result = await work(handle, sizeInStamp(stamp));
    checkStamp();
    return result;
  } finally {
    closeSync(handle);
  }
}

export function rawFileHandlers(root: string): Pick<JobHandlers<'vault'>, 'examine' | 'chunk'> {
  // Its own, so that a card does not wait behind indexing.
  const parser = new Parser(FILE_LIMITS);
  return {
    examine: (file) =>
      withStampedFile(root, file, async (handle, size) => {
        const whole = createHash('sha256');
        const chunkHashes: string[] = [];
        const isSmall =
          size <= (isBinaryFormat(formatOf(file.path)) ? FILE_LIMITS.binaryBytes : FILE_LIMITS.textBytes);
        const kept: Buffer[] = [];
        for (let index = 0; index * LIMITS.chunkBytes < size; index++) {
          const bytes = await readChunk(handle, index, size);
          if (isSmall) kept.push(bytes);
          whole.update(bytes);
          chunkHashes.push(hash('sha256', bytes));
        }
        const findings = isSmall
          ? await parser
              .run('examine', { path: file.path, bytes: Buffer.concat(kept) })
              .catch(() => NOT_EXAMINED)
          : NOT_EXAMINED;
        return { size, sha256: whole.digest('hex'), chunkHashes, findings };
      }),
    chunk: (file) =>
      withStampedFile(root, file, async (handle, size) => ({
        attachment: await readChunk(handle, file.index, size),
      })),
  };
}
