import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { NuncioError } from '../../../protocol/errors.ts';
import { DEFAULT_VAULT, type Home } from '../../../protocol/home.ts';
import type { Store } from '../../../store/store.ts';
import { sizeInStamp } from '../../../system/file-stamp.ts';
import { containsPath } from '../../../system/real-path.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { rememberGone } from './remember.ts';
import { Restrictions } from './restrictions.ts';
import type { Walk } from './walk.ts';

function readableFolder(folder: string): string {
  try {
    const real = realpathSync(folder);
    accessSync(real, constants.R_OK | constants.X_OK);
    if (statSync(real).isDirectory()) return real;
  } catch {
    // Reported below.
  }
  throw new NuncioError(
    'unusable-vault',
    `The vault, ${folder}, is not a folder that can be read.`,
    'Make or mount it, or name another with "nuncio config set vault DIR".',
  );
}

/** Why the vault only looks empty. A drive that is not mounted leaves its folder behind, with nothing in it. */
export function absenceOf(store: Store, root: string): { message: string; hint: string } | undefined {
  const hint =
    'If it is on a drive, connect that; if it was moved, move it back. Until then nothing is shared.';
  if (!unlessFailing(() => readableFolder(root)))
    return { message: `The vault, ${root}, is missing or cannot be read.`, hint };
  const known = store.documents.all();
  if (known.length === 0 || known.some(({ state }) => state !== 'gone')) return undefined;
  return { message: `All the files that the vault, ${root}, held are missing.`, hint };
}

/** The real path of a folder that may be the vault: one that holds none of the node's own files. */
export function checkedVault(home: Home, folder: string): string {
  const vault = readableFolder(folder);
  const root = realpathSync(home.root);
  const isOwnFolder = containsPath(root, vault) && !containsPath(join(root, DEFAULT_VAULT), vault);
  if (containsPath(vault, root) || isOwnFolder) {
    throw new NuncioError(
      'unusable-vault',
      `The vault, ${vault}, overlaps the node's keys and store in ${root}.`,
      'Choose a folder of notes, or another --home.',
    );
  }
  return vault;
}

/**
 * The vault is to be another folder. If that holds the same notes, every label holds. If not, the labels that
 * share would open whatever has their paths there, so only `private` stays. Returns whether all hold.
 */
export function changeVault(store: Store, { files }: Walk): boolean {
  const all = store.documents.all();
  const last = all.reduce((latest, { goneSince }) => Math.max(latest, goneSince ?? Infinity), 0);
  const known = all.filter(({ goneSince }) => (goneSince ?? Infinity) === last);
  const named = known.filter(({ path }) => files.has(path));
  const same = named.filter(({ path, stamp }) => sizeInStamp(files.get(path)!.stamp) === sizeInStamp(stamp));
  if (same.length > 0 && named.length * 2 >= known.length && same.length * 2 >= named.length) return true;
  store.database.transaction(() => {
    const view = new Restrictions(store);
    for (const { path } of known) rememberGone(store, view, path, Date.now());
    for (const [path, level] of view.labels.owner)
      if (level !== 'private') store.labels.remove(path, 'owner');
  });
  return false;
}
