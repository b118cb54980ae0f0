import {
  existsSync,
  realpathSync,
  createReadStream,
  createWriteStream,
  lstatSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
} from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import * as z from 'zod';
import { provenKey, type Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { deriveOwnerKey, type OwnerKey } from '../../identity/passphrase.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { BACKUP_METHODS } from '../../protocol/catalog/node.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { signCheckpoint, archiveAudit } from '../../store/audit-chain.ts';
import { secretsOf } from '../../store/secrets.ts';
import { newId } from '../../system/random-id.ts';
import { newScratchFolder } from './scratch.ts';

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
type Contents = z.infer<typeof contents>;

async function writeBackupFile(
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

async function backUp(
  { home, identity, store }: Parts,
  ownerKey: OwnerKey,
  out: string,
  force: boolean,
): Promise<{ created: number; bytes: number }> {
  const existing = lstatSync(out, { throwIfNoEntry: false });
  if (existing && !(force && existing.isFile()))
    throw new NuncioError(
      'unusable-output',
      `${out} already exists.`,
      'Name another file, or choose to replace it (--force).',
    );
  // The caller's transaction must be over before the store can be copied.
  const secrets = secretsOf(home);
  const values = await Promise.all(secrets.names().map(async (name) => [name, await secrets.get(name)]));
  const [owner, keyFile] = [{ salt: identity.salt, ownerKey }, readFileSync(home.key, 'utf8')];
  identity.checkOwner(ownerKey);
  signCheckpoint(store.audit, identity);

  using scratch = newScratchFolder(home);
  const created = Date.now();
  const [copy, partial] = [join(scratch.path, 'store.sqlite'), `${out}.${newId(4)}.part`];
  try {
    await store.database.copyTo(copy);
    await writeBackupFile(partial, owner, { created, keyFile, secrets: Object.fromEntries(values) }, copy);
    renameSync(partial, out);
  } catch (error) {
    rmSync(partial, { force: true });
    throw new NuncioError(
      'unusable-output',
      `${out} cannot be written (${(error as NodeJS.ErrnoException).code}).`,
      "The node itself writes it. A service or a container may write only in the node's folder.",
    );
  }
  return { created, bytes: statSync(out).size };
}

export const backupHandlers: Handlers<Parts, typeof BACKUP_METHODS> = {
  backup: async (core, { out, force = false }, caller) => ({
    file: out,
    ...(await backUp(core, provenKey(caller), out, force)),
  }),
  'audit.archive': async ({ store, identity, home }, { keep }) => ({
    files: await archiveAudit(store.audit, identity, home.archive, keep),
  }),
};

export const backupTargets = {
  // A link that is moved meanwhile must not send the file elsewhere.
  'output-file': (_core, { out }: { out: string }) => {
    const real = existsSync(dirname(out)) ? join(realpathSync(dirname(out)), basename(out)) : out;
    return { shown: `${real} ${existsSync(real) ? 'exists already' : 'would be a new file'}.` };
  },
} satisfies Targets<Parts>;
