import { createHash } from 'node:crypto';
import { closeSync, createReadStream } from 'node:fs';
import type { IndexedFile } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { fileStamp } from '../../system/file-stamp.ts';
import { openVaultFile } from './read-file.ts';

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
