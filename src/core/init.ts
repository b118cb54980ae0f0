import { mkdirSync, readdirSync, realpathSync } from 'node:fs';
import { join } from 'node:path';
import { draftHome, holdsNode } from '../features/node/scratch.ts';
import { checkedVault } from '../features/sharing/documents/vault-folder.ts';
import * as z from 'zod';
import { Identity } from '../identity/identity.ts';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { NuncioError, invalidInput } from '../protocol/errors.ts';
import { DEFAULT_VAULT, type Home, INSIDE } from '../protocol/home.ts';
import { parse } from '../protocol/parse.ts';
import { displayName } from '../protocol/settings.ts';
import { signCheckpoint } from '../store/audit-chain.ts';
import { openStore } from '../store/store.ts';
import { lockHome, makeHome } from './home-lock.ts';

const STARTER_FOLDERS = ['public', 'friends', 'trusted'] as const;

interface NewNode {
  id: string;
  name: string;
  vault: string;
  /** Always none: a folder that already holds notes is private until the owner labels it. */
  visibleDocuments: 0;
  labelledFolders: readonly string[];
}

/** An init that was cut short leaves starter folders, with nothing in them. */
const isUnused = (vault: string): boolean =>
  readdirSync(vault, { withFileTypes: true }).every(
    (entry) =>
      STARTER_FOLDERS.some((name) => name === entry.name) &&
      entry.isDirectory() &&
      readdirSync(join(vault, entry.name)).length === 0,
  );

export function refuseExistingNode(home: Home): void {
  if (!holdsNode(home)) return;
  throw new NuncioError(
    'already-initialised',
    `${home.root} already holds a node.`,
    'Start it with "nuncio up". For another, move that folder aside, or choose another --home.',
  );
}

export async function initNode(
  home: Home,
  given: { name: string; vault?: string | undefined; passphrase: string; models?: boolean },
): Promise<NewNode> {
  process.umask(0o077);
  refuseExistingNode(home);
  if (IN_CONTAINERS && given.vault && given.vault !== INSIDE.vault)
    throw invalidInput(
      'In containers the vault is the folder that is mounted.',
      'Leave out --vault, and name the folder in NUNCIO_NOTES.',
    );
  const chosen = IN_CONTAINERS ? INSIDE.vault : given.vault;
  makeHome(home, chosen ? home.root : home.defaultVault);
  const vault = checkedVault(home, chosen ?? home.defaultVault);
  const labelledFolders = !chosen && isUnused(vault) ? STARTER_FOLDERS : [];
  using parts = new DisposableStack();
  parts.defer(lockHome(home));
  refuseExistingNode(home);
  const draft = parts.use(draftHome(home));
  const identity = await Identity.create(draft.key, given.passphrase);
  const store = openStore(draft.store);
  try {
    store.database.transaction(() => {
      store.facts.set('id', identity.id);
      store.settings.set('name', given.name);
      // A default vault is stored by its name alone, so that the home can be moved with it.
      store.settings.set(
        'vault',
        vault === join(realpathSync(home.root), DEFAULT_VAULT) ? DEFAULT_VAULT : vault,
      );
      if (given.models === false) {
        store.settings.set('search.by', 'keywords');
        store.facts.set('modelsOffer', 'open');
      }
      for (const folder of labelledFolders) store.labels.set(folder, folder, 'owner');
      store.audit.note('init', { actor: 'owner', asked: { name: given.name, vault } });
      signCheckpoint(store.audit, identity);
    });
  } finally {
    store.database.close();
  }
  for (const folder of labelledFolders) mkdirSync(join(vault, folder), { recursive: true });
  draft.moveIn();
  return { id: identity.id, name: given.name, vault, visibleDocuments: 0, labelledFolders };
}

export const checkedName = (name: string): string =>
  parse(z.object({ name: displayName }), { name }, 'invalid-input').name;
