import { createReadStream, createWriteStream } from 'node:fs';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { deriveOwnerKey, type OwnerKey } from '../../identity/passphrase.ts';
import { NuncioError } from '../../protocol/errors.ts';

/**
 * A backup is one line with the salt, then an age file whose passphrase is the owner key.
 * Inside is one line of JSON, then the SQLite store.
 */
const HEADER = /^nuncio-backup (\d+) ([\w-]+)\n/;
const LONGEST_HEADER = 100;
const FORMAT = 1;
/** The owner key has been through scrypt already. */
const WORK_FACTOR = 10;
const NEWLINE = 0x0a;

const contents = z.strictObject({
  created: z.int(),
  keyFile: z.string(),
  secrets: z.record(z.string(), z.string()),
});
export type Contents = z.infer<typeof contents>;

export async function writeBackupFile(
  path: string,
  owner: { salt: string; ownerKey: OwnerKey },
  held: Contents,
  storePath: string,
): Promise<void> {
  const { Encrypter } = await import('age-encryption');
  const encrypter = new Encrypter();
  encrypter.setPassphrase(owner.ownerKey);
  encrypter.setScryptWorkFactor(WORK_FACTOR);
  async function* plain(): AsyncGenerator<Buffer> {
    yield Buffer.from(`${JSON.stringify(held)}\n`);
    yield* createReadStream(storePath);
  }
  async function* file(): AsyncGenerator<Uint8Array> {
    yield Buffer.from(`nuncio-backup ${FORMAT} ${owner.salt}\n`);
    yield* await encrypter.encrypt(ReadableStream.from(plain()));
  }
  await pipeline(file(), createWriteStream(path, { mode: 0o600, flush: true }));
}

async function readHeader(path: string): Promise<{ length: number; salt: string }> {
  const start = await createReadStream(path, { end: LONGEST_HEADER, encoding: 'latin1' })
    .toArray()
    .catch((error: NodeJS.ErrnoException) => {
      throw new NuncioError('unusable-backup', `${path} cannot be read (${error.code}).`);
    });
  const [line, format, salt] = HEADER.exec(start.join('')) ?? [];
  if (!line)
    throw new NuncioError('unusable-backup', `${path} is not a backup of a node, or was copied as text.`);
  if (Number(format) > FORMAT)
    throw new NuncioError('unusable-backup', `${path} is from a newer version.`, 'Upgrade Nuncio.');
  return { length: line.length, salt: salt! };
}

/** Writes the store to `storePath`, and returns the rest. */
export async function readBackupFile(path: string, passphrase: string, storePath: string): Promise<Contents> {
  const { length, salt } = await readHeader(path);
  const { Decrypter } = await import('age-encryption');
  const decrypter = new Decrypter();
  decrypter.addPassphrase(await deriveOwnerKey(passphrase, salt));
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
    if (message.includes('no identity matched'))
      throw new NuncioError(
        'wrong-passphrase',
        'That is not the passphrase that the node had when this backup was made.',
      );
    throw new NuncioError(
      'unusable-backup',
      syscall ? `The store cannot be written (${code}).` : `${path} is damaged or incomplete.`,
    );
  }
}
