import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import type { Identity } from '../../identity/identity.ts';
import { deriveOwnerKey, type OwnerKey, seal, unseal } from '../../identity/passphrase.ts';
import type { BackupLock } from '../../protocol/backups.ts';
import { isDiskFull, NuncioError } from '../../protocol/errors.ts';
import { unlessFailing } from '../../system/unless-failing.ts';

/**
 * A backup is one line with the salt and a sealed age identity, then an age file for that identity.
 * Inside is one line of JSON, then the SQLite store. Format 1 has no identity: the owner key is age's passphrase.
 */
const HEADER = /^nuncio-backup (\d+) ([\w-]+)(?: ([\w-]+))?.*\n/;
const LONGEST_HEADER = 400;
const FORMAT = 2;
const NEWLINE = 0x0a;

const contents = z.strictObject({
  created: z.int(),
  keyFile: z.string(),
  secrets: z.record(z.string(), z.string()),
});
type Contents = z.infer<typeof contents>;

export async function newLock(identity: Identity, ownerKey: OwnerKey): Promise<BackupLock> {
  const { generateX25519Identity, identityToRecipient } = await import('age-encryption');
  const secret = await generateX25519Identity();
  const recipient = await identityToRecipient(secret);
  identity.checkOwner(ownerKey);
  return { salt: identity.salt, sealed: seal(secret, ownerKey), recipient };
}

/** Resolves with a second identity that opens this one file, so that the node can check it. That is never stored. */
export async function writeBackupFile(
  path: string,
  lock: BackupLock,
  held: Contents,
  storePath: string,
  signal: AbortSignal,
): Promise<string> {
  const { Encrypter, generateX25519Identity, identityToRecipient } = await import('age-encryption');
  const [encrypter, forCheck] = [new Encrypter(), await generateX25519Identity()];
  encrypter.addRecipient(lock.recipient);
  encrypter.addRecipient(await identityToRecipient(forCheck));
  async function* plain(): AsyncGenerator<Buffer> {
    yield Buffer.from(`${JSON.stringify(held)}\n`);
    yield* createReadStream(storePath);
  }
  async function* file(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`nuncio-backup ${FORMAT} ${lock.salt} ${lock.sealed}\n`);
    yield* await encrypter.encrypt(ReadableStream.from(plain()));
  }
  await pipeline(file(), createWriteStream(path, { flags: 'wx', mode: 0o600, flush: true }), { signal });
  return forCheck;
}

async function readHeader(
  path: string,
): Promise<{ length: number; salt: string; sealed: string | undefined }> {
  const start = await createReadStream(path, { end: LONGEST_HEADER, encoding: 'latin1' })
    .toArray()
    .catch((error: NodeJS.ErrnoException) => {
      throw new NuncioError('unusable-backup', `${path} cannot be read (${error.code}).`);
    });
  const [line, format, salt, sealed] = HEADER.exec(start.join('')) ?? [];
  if (!line)
    throw new NuncioError('unusable-backup', `${path} is not a backup of a node, or was copied as text.`);
  if (Number(format) > FORMAT)
    throw new NuncioError('unusable-backup', `${path} is from a newer version.`, 'Upgrade Nuncio.');
  return { length: line.length, salt: salt!, sealed };
}

const wrongPassphrase = (): NuncioError =>
  new NuncioError(
    'wrong-passphrase',
    'That is not the passphrase that the node had when this backup was made.',
  );

/** Writes the store to `storePath`, and returns the rest. */
export async function readBackupFile(
  path: string,
  key: { passphrase: string } | { identity: string; lock: BackupLock },
  storePath: string,
): Promise<Contents> {
  const { length, salt, sealed } = await readHeader(path);
  const damaged = new NuncioError('unusable-backup', `${path} is damaged or incomplete.`);
  const { Decrypter } = await import('age-encryption');
  const decrypter = new Decrypter();
  if ('identity' in key) {
    if (salt !== key.lock.salt || sealed !== key.lock.sealed) throw damaged;
    decrypter.addIdentity(key.identity);
  } else {
    const ownerKey = await deriveOwnerKey(key.passphrase, salt);
    const identity = sealed && unlessFailing(() => unseal(sealed, ownerKey));
    if (sealed && !identity) throw wrongPassphrase();
    if (identity) decrypter.addIdentity(identity);
    else decrypter.addPassphrase(ownerKey);
  }
  const firstLine: Uint8Array[] = [];
  async function* afterFirstLine(parts: AsyncIterable<Uint8Array>): AsyncGenerator<Uint8Array> {
    let isPast = false;
    for await (const part of parts) {
      const end: number = isPast ? -1 : part.indexOf(NEWLINE);
      if (!isPast) firstLine.push(end < 0 ? part : part.subarray(0, end));
      isPast ||= end >= 0;
      if (isPast) yield part.subarray(end + 1);
    }
  }
  try {
    const plain = await decrypter.decrypt(
      Readable.toWeb(createReadStream(path, { start: length })) as ReadableStream<Uint8Array>,
    );
    await pipeline(afterFirstLine(plain), createWriteStream(storePath, { mode: 0o600, flush: true }));
    return contents.parse(JSON.parse(Buffer.concat(firstLine).toString()));
  } catch (error) {
    const { message, syscall, code } = error as NodeJS.ErrnoException;
    if (!sealed && message.includes('no identity matched')) throw wrongPassphrase();
    if (isDiskFull(error)) throw error;
    throw syscall ? new NuncioError('unusable-backup', `The store cannot be written (${code}).`) : damaged;
  }
}
