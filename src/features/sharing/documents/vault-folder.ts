import { accessSync, constants, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { NuncioError } from '../../../protocol/errors.ts';
import { DEFAULT_VAULT, type Home } from '../../../protocol/home.ts';
import { containsPath } from '../../../system/real-path.ts';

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
