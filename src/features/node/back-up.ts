import { lstatSync, readFileSync, renameSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import type { Parts } from '../../gate/parts.ts';
import type { OwnerKey } from '../../identity/passphrase.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { signCheckpoint } from '../../store/audit-chain.ts';
import { secretsOf } from '../../store/secrets.ts';
import { newId } from '../../system/random-id.ts';
import { writeBackupFile } from './backup-file.ts';
import { newScratchFolder } from './scratch.ts';

type Needs = Pick<Parts, 'home' | 'store' | 'identity' | 'documents'>;

export async function backUp(
  { home, identity, store }: Needs,
  ownerKey: OwnerKey,
  out: string,
  force: boolean,
): Promise<{ created: number; bytes: number }> {
  const existing = lstatSync(out, { throwIfNoEntry: false });
  if (existing && !(force && existing.isFile()))
    throw new NuncioError('unusable-output', `${out} already exists.`, 'Name another file, or give --force.');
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
