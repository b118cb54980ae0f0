import { mkdirSync, statSync } from 'node:fs';
import { quote } from 'shlex';
import { readBackupFile } from '../features/node/backup-file.ts';
import { keysOf } from '../features/node/backups.ts';
import { draftHome } from '../features/node/scratch.ts';
import { checkedVault } from '../features/sharing/documents/vault-folder.ts';
import { NuncioError } from '../protocol/errors.ts';
import { DEFAULT_VAULT, type Home } from '../protocol/home.ts';
import { secretsOf } from '../store/secrets.ts';
import { replaceFile } from '../system/durable-file.ts';
import type { Core } from './core.ts';
import { lockHome, makeHome } from './home-lock.ts';
import { refuseExistingNode } from './init.ts';
import { openCore } from './open.ts';

interface RestoredNode {
  id: string;
  name: string;
  vault: string;
  /** When the backup was made. */
  created: number;
}

/** Whatever was open at the backup may have been answered, spent or revoked since. */
function closeWhatWasOpen({ store, approvals }: Core, created: number): void {
  const why = 'The node was restored from a backup.';
  const askers = [...store.cards.inState('pending'), ...store.cards.inState('approved')].map(
    (card) => card.asker,
  );
  for (const asker of new Set(askers)) approvals.withdrawAll(asker, why);
  for (const { number } of store.deliveries.waiting()) store.deliveries.settle(number, 'inactive', why);
  store.invites.expireUnused();
  for (const table of ['browser_sessions', 'tickets']) store.database.run(`delete from ${table}`);
  store.facts.set('tokens', []);
  store.facts.set('isPaused', true);
  store.facts.set('pausedAt', Date.now());
  store.facts.set('restoredFrom', created);
  store.audit.note('restore', { actor: 'owner', asked: { created: new Date(created).toISOString() } });
}

/** The labels are kept, since these are the same notes in another place. */
function placeVault(
  home: Home,
  { store }: Core,
  given: { file: string; vault?: string | undefined },
): string {
  const wanted = given.vault ?? store.settings.get('vault');
  if (wanted === DEFAULT_VAULT || wanted === home.defaultVault) {
    mkdirSync(home.defaultVault, { recursive: true });
    store.settings.set('vault', DEFAULT_VAULT);
    return home.defaultVault;
  }
  try {
    store.settings.set('vault', checkedVault(home, wanted));
  } catch (error) {
    const again = ['nuncio', 'restore', given.file, '--home', home.root, '--vault', home.defaultVault];
    throw new NuncioError(
      'unusable-vault',
      (error as Error).message,
      `Name the folder that has the notes with --vault. Or restore with an empty one, and copy them into it: ${again.map(quote).join(' ')}`,
    );
  }
  return store.settings.get('vault');
}

export async function restoreNode(
  home: Home,
  given: { file: string; vault?: string | undefined; passphrase: string },
): Promise<RestoredNode> {
  process.umask(0o077);
  refuseExistingNode(home);
  makeHome(home);
  using parts = new DisposableStack();
  parts.defer(lockHome(home));
  const draft = parts.use(draftHome(home));
  const { created, keyFile, secrets } = await readBackupFile(given.file, given, draft.store);
  replaceFile(draft.key, keyFile);
  const { core, close } = openCore(draft);
  let restored: RestoredNode;
  try {
    const vault = placeVault(home, core, given);
    core.store.database.transaction(() => closeWhatWasOpen(core, created));
    const bytes = statSync(given.file).size;
    core.store.facts.set('lastBackup', {
      file: given.file,
      created,
      bytes,
      under: keysOf(core.identity),
      mark: '',
    });
    restored = { id: core.identity.id, name: core.store.settings.get('name'), vault, created };
  } finally {
    close();
  }
  for (const [name, value] of Object.entries(secrets)) await secretsOf(draft).set(name, value);
  refuseExistingNode(home);
  draft.moveIn();
  return restored;
}
