import { mkdirSync, mkdtempDisposableSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { homePaths, type Home } from '../../protocol/home.ts';
import { syncFolder } from '../../system/durable-file.ts';

/** Not a pattern such as `backup-*`, which could match a file of the owner's. */
const scratchOf = (home: Home): string => join(home.root, '.scratch');

/** Removes what a killed process left. The caller holds the home's lock. */
export function clearScratch(home: Home): void {
  rmSync(scratchOf(home), { recursive: true, force: true });
}

export function newScratchFolder(home: Home): Disposable & { path: string } {
  mkdirSync(scratchOf(home), { recursive: true });
  return mkdtempDisposableSync(join(scratchOf(home), 'work-'));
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
    renameSync(draft.store, home.store);
    renameSync(draft.key, home.key);
    syncFolder(home.root);
  };
  return { ...draft, moveIn, [Symbol.dispose]: () => clearScratch(home) };
}
