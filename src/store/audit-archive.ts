import { createWriteStream, mkdirSync, renameSync, rmSync } from 'node:fs';
import { pipeline } from 'node:stream/promises';
import { createGzip } from 'node:zlib';
import type { Identity } from '../identity/identity.ts';
import { NuncioError } from '../protocol/errors.ts';
import { newId } from '../system/random-id.ts';
import { syncFolder } from '../system/durable-file.ts';
import { archiveFile, followLinks, signHead, START, storedLinks, type Head } from './audit-chain.ts';
import type { Audit } from './audit.ts';

/** Dropping more at once would keep peers waiting. */
const RECORDS_PER_ARCHIVE = 100_000;

async function* lines(audit: Audit, after: Head, through: number): AsyncGenerator<string> {
  for await (const link of storedLinks(audit, after, through)) yield `${JSON.stringify(link)}\n`;
}

/**
 * Moves all but the newest `keep` records into files, and returns those. A file is on disk before its records go,
 * and its end is signed, so that records which were simply removed cannot pass for archived.
 */
export async function archiveAudit(
  audit: Audit,
  identity: Identity,
  folder: string,
  keep: number,
): Promise<string[]> {
  const [files, goal] = [[] as string[], audit.head().sequence - keep];
  mkdirSync(folder, { recursive: true });
  for (
    let after = audit.archives().at(-1) ?? START;
    after.sequence < goal;
    after = audit.archives().at(-1)!
  ) {
    const through = Math.min(goal, after.sequence + RECORDS_PER_ARCHIVE);
    const end = await followLinks(identity, after, storedLinks(audit, after, through), audit.checkpoints());
    if (end.sequence !== through)
      throw new NuncioError('audit-broken', `Record ${end.sequence + 1} is missing.`);
    const file = archiveFile(folder, after, through);
    const partial = `${file}.${newId(4)}.part`;
    try {
      await pipeline(lines(audit, after, through), createGzip(), createWriteStream(partial, { flush: true }));
      if ((audit.archives().at(-1) ?? START).sequence !== after.sequence)
        throw new NuncioError('busy', 'The audit is being archived already.');
      renameSync(partial, file);
    } finally {
      // Housekeeping tries again each minute, and must not fill the disk with its failures.
      rmSync(partial, { force: true });
    }
    syncFolder(folder);
    audit.dropArchived(signHead(identity, 'archive', end));
    files.push(file);
  }
  return files;
}
