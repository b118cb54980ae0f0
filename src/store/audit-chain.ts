import { createReadStream, existsSync, createWriteStream, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pipeline as chain } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import { setImmediate } from 'node:timers/promises';
import { createGunzip, createGzip } from 'node:zlib';
import split from 'split2';
import type { Identity } from '../identity/identity.ts';
import { isSignedBy, type Domain } from '../identity/signatures.ts';
import type { AuditRecord, Checkpoint } from '../protocol/audit.ts';
import { NuncioError } from '../protocol/errors.ts';
import { syncFolder } from '../system/durable-file.ts';
import { newId } from '../system/random-id.ts';
import { inSlices } from '../system/slices.ts';
import { chainHash, type Audit, type Link } from './audit.ts';

type Head = Omit<Checkpoint, 'signature'>;

const START: Head = { sequence: 0, hash: '' };

const statement = (identity: Identity, { sequence, hash }: Head): string =>
  `${identity.id} ${sequence} ${hash}`;
const lastArchived = (audit: Audit): Head => audit.archives().at(-1) ?? START;
const archivedMeanwhile = (): NuncioError =>
  new NuncioError('busy', 'Records were archived while they were being read.', 'Try again.');
const broken = (message: string): NuncioError => new NuncioError('audit-broken', message);

export function signHead(identity: Identity, domain: Domain, { sequence, hash }: Head): Checkpoint {
  return {
    sequence,
    hash,
    signature: identity.signer.sign(domain, statement(identity, { sequence, hash })).toString('base64url'),
  };
}

/** Signs the head of the chain. An older checkpoint is never replaced, since it may be the evidence of a cut. */
export function signCheckpoint(audit: Audit, identity: Identity): Checkpoint {
  const head = audit.head();
  const last = audit.lastCheckpoint();
  if (last && last.sequence >= head.sequence) return last;
  const checkpoint = signHead(identity, 'checkpoint', head);
  audit.addCheckpoint(checkpoint);
  return checkpoint;
}

function checkSignature(identity: Identity, domain: Domain, signed: Checkpoint): void {
  const signature = Buffer.from(signed.signature, 'base64url');
  if (!identity.keys.some(({ key }) => isSignedBy(key, domain, statement(identity, signed), signature))) {
    throw broken(`The ${domain} at record ${signed.sequence} was not signed by this node.`);
  }
}

const archiveFile = (folder: string, after: Head, last: number): string =>
  join(folder, `audit-${after.sequence + 1}-${last}.jsonl.gz`);

async function* storedLinks(audit: Audit, after: Head, through = Infinity): AsyncGenerator<Link> {
  for (
    let links = audit.linksAfter(after.sequence);
    links.length > 0;
    links = audit.linksAfter(links.at(-1)!.sequence)
  ) {
    yield* links.filter((link) => link.sequence <= through);
    if (links.at(-1)!.sequence >= through) return;
    // A long chain must not keep peers waiting.
    await setImmediate();
    // The gap that this leaves must not be reported as tampering.
    if (audit.archivedThrough() > links.at(-1)!.sequence) throw archivedMeanwhile();
  }
}

/** With `mention`, only the lines that hold it. */
async function* archivedLinks(file: string, mention = ''): AsyncGenerator<Link> {
  const read = (line: string): unknown => (line.includes(mention) ? JSON.parse(line) : undefined);
  try {
    yield* chain(createReadStream(file), createGunzip(), split(read), () => {});
  } catch {
    throw broken(`${file} is damaged.`);
  }
}

/** Visits every record about a peer, oldest first. Returns the archives that could not be read to their end. */
export async function visitRecordsOf(
  audit: Audit,
  folder: string,
  peer: string,
  visit: (record: AuditRecord) => void,
): Promise<string[]> {
  const unread: string[] = [];
  let head = START;
  // Asked anew each time, since more may be archived meanwhile.
  for (let done = 0, end; (end = audit.archives()[done]); done += 1) {
    const file = archiveFile(folder, head, end.sequence);
    try {
      for await (const link of archivedLinks(file, peer)) {
        const record = JSON.parse(link.record) as AuditRecord;
        if (record.peer === peer) visit(record);
      }
    } catch (error) {
      if (!(error instanceof NuncioError || error instanceof SyntaxError)) throw error;
      unread.push(file);
    }
    head = end;
  }
  await inSlices(audit.search({ peer }), (record) => record && visit(record));
  if (audit.archivedThrough() > head.sequence) throw archivedMeanwhile();
  return unread;
}

/** Returns the last link. Throws `audit-broken`, naming the first record that was edited, removed or moved. */
async function followLinks(
  audit: Audit,
  identity: Identity,
  from: Head,
  links: AsyncIterable<Link>,
  exported?: Checkpoint,
): Promise<Head> {
  let head = from;
  for await (const link of links) {
    if (link.sequence !== head.sequence + 1) throw broken(`Record ${head.sequence + 1} is missing.`);
    if (chainHash(head.hash, link.record) !== link.hash)
      throw broken(`Record ${link.sequence} was edited or moved.`);
    for (const checkpoint of [audit.checkpointAt(link.sequence), exported]) {
      if (checkpoint?.sequence !== link.sequence) continue;
      checkSignature(identity, 'checkpoint', checkpoint);
      if (checkpoint.hash !== link.hash)
        throw broken(`The records up to ${link.sequence} differ from those signed.`);
    }
    head = link;
  }
  return head;
}

/** Follows the archives that are in `folder`, steps over the others by their signed ends, then follows the store. */
export async function verifyChain(
  audit: Audit,
  identity: Identity,
  folder: string,
  exported?: Checkpoint,
): Promise<{ records: number; signedThrough: number; absentArchives: string[] }> {
  const archives = audit.archives();
  const signed = [archives.at(-1), audit.lastCheckpoint(), exported];
  const absentArchives: string[] = [];
  let head = START;
  for (const archive of archives) {
    checkSignature(identity, 'archive', archive);
    const file = archiveFile(folder, head, archive.sequence);
    if (!existsSync(file)) absentArchives.push(file);
    else if ((await followLinks(audit, identity, head, archivedLinks(file), exported)).hash !== archive.hash)
      throw broken(`${file} differs from what was archived.`);
    head = archive;
  }
  if (audit.archivedThrough() > head.sequence) throw archivedMeanwhile();
  head = await followLinks(audit, identity, head, storedLinks(audit, head), exported);
  const signedThrough = Math.max(...signed.map((each) => each?.sequence ?? 0));
  if (signedThrough > head.sequence)
    throw broken(
      `The audit ends at record ${head.sequence}, but a checkpoint covers ${signedThrough}: its tail was cut.`,
    );
  if (signedThrough === 0) throw broken('Every signed checkpoint was removed.');
  return { records: head.sequence, signedThrough, absentArchives };
}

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
  for (let after = lastArchived(audit); after.sequence < goal; after = lastArchived(audit)) {
    const through = Math.min(goal, after.sequence + RECORDS_PER_ARCHIVE);
    const end = await followLinks(audit, identity, after, storedLinks(audit, after, through));
    if (end.sequence !== through) throw broken(`Record ${end.sequence + 1} is missing.`);
    const file = archiveFile(folder, after, through);
    const partial = `${file}.${newId(4)}.part`;
    try {
      await pipeline(lines(audit, after, through), createGzip(), createWriteStream(partial, { flush: true }));
      if (lastArchived(audit).sequence !== after.sequence)
        throw new NuncioError('busy', 'The audit is being archived already.');
      renameSync(partial, file);
    } finally {
      // Housekeeping tries again each minute, and must not fill the disk with its failures.
      rmSync(partial, { force: true });
    }
    syncFolder(folder);
    audit.addArchive(signHead(identity, 'archive', end));
    await audit.tidy();
    files.push(file);
  }
  return files;
}
