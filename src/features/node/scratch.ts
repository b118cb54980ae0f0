import { existsSync, mkdirSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { homePaths, type Home } from '../../protocol/home.ts';
import { syncFolder } from '../../system/durable-file.ts';

/** Not a pattern such as `backup-*`, which could match a file of the owner's. */
const scratchOf = (home: Home): string => join(home.root, '.scratch');

/** A new node's key waits here while the rest is moved in. Its own move makes the node, in one step. */
const arrivingKeyOf = (home: Home): string => join(scratchOf(home), 'arriving-key');

export const holdsNode = (home: Home): boolean =>
  (existsSync(home.store) && !existsSync(arrivingKeyOf(home))) || existsSync(home.key);

/** A log of another store would be played into the new one. */
function clearRemains({ store, secrets }: Home): void {
  for (const path of [store, `${store}-wal`, `${store}-shm`, secrets])
    rmSync(path, { recursive: true, force: true });
}

/** Removes what a killed process left. The caller holds the home's lock. */
export function clearScratch(home: Home): void {
  if (existsSync(arrivingKeyOf(home)) && !existsSync(home.key)) clearRemains(home);
  rmSync(scratchOf(home), { recursive: true, force: true });
}

export function newScratchFolder(home: Home): AsyncDisposable & { path: string } {
  mkdirSync(scratchOf(home), { recursive: true });
  const path = mkdtempSync(join(scratchOf(home), 'work-'));
  return { path, [Symbol.asyncDispose]: () => rm(path, { recursive: true, force: true }) };
}

/** A node is made here and then moved in, so that a failure leaves no half of one. The caller holds the lock. */
export function draftHome(home: Home): Home & Disposable & { moveIn(): void } {
  clearScratch(home);
  const draft = homePaths(newScratchFolder(home).path);
  const moveIn = (): void => {
    // On a full disk, closing a store silently leaves its last commits in the write-ahead log.
    {
      using store = new DatabaseSync(draft.store);
      store.exec('pragma wal_checkpoint(truncate)');
    }
    renameSync(draft.key, arrivingKeyOf(home));
    syncFolder(scratchOf(home));
    clearRemains(home);
    if (existsSync(draft.secrets)) renameSync(draft.secrets, home.secrets);
    renameSync(draft.store, home.store);
    renameSync(arrivingKeyOf(home), home.key);
    syncFolder(home.root);
  };
  return { ...draft, moveIn, [Symbol.dispose]: () => clearScratch(home) };
}
