import type { IndexedFile, JobQueue } from '../protocol/jobs.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { LabelFollower } from './follow-labels.ts';

const FILES_PER_JOB = 200;

/** Mends the difference that a crash or a lost index leaves between the store and the Vault. */
export async function matchInventory(store: Store, vault: JobQueue<'vault'>): Promise<void> {
  const held = new Map((await vault.call('inventory', {})).documents);
  store.database.transaction(() => {
    const documents = store.documents.versions();
    // A new version starts a new index, and its readers may manage a file that failed before.
    const isNewIndex = held.size === 0 && documents.some(({ state }) => state === 'indexed');
    for (const { id, state, hash } of documents) {
      const isLost = state === 'indexed' ? held.get(id) !== hash : state === 'failed' && isNewIndex;
      if (isLost) store.documents.update(id, { state: 'waiting' });
      if (state === 'indexed' || state === 'waiting') held.delete(id);
    }
  });
  if (held.size > 0) await vault.call('forget', { documents: [...held.keys()] });
}

function record(store: Store, follower: LabelFollower, document: Document, result: IndexedFile): void {
  const current = store.documents.get(document.id);
  // Another file may have taken the name since the walk; the next walk decides its label first.
  if (current?.state !== 'waiting' || current.stamp !== (result.stamp ?? document.stamp)) return;
  if (result.hash && result.hash !== document.hash && result.characters > 0) {
    for (const twin of store.documents.withHash(result.hash)) {
      follower.restrict(twin.path, document.path);
      store.ledger.inherit(twin.id, document.id);
    }
  }
  const { state, reason = null, hash = null, declared = null, characters } = result;
  store.documents.update(document.id, { state, reason, hash, declared, characters });
}

/** Gives the Vault every waiting document, a batch at a time, for as long as `shouldGoOn` says. */
export async function indexWaiting(
  store: Store,
  vault: JobQueue<'vault'>,
  exists: (path: string) => boolean,
  shouldGoOn: () => boolean,
): Promise<void> {
  const waiting = store.documents.waiting();
  for (let isFirst = true; waiting.length > 0 && (isFirst || shouldGoOn()); isFirst = false) {
    const batch = new Map(waiting.splice(0, FILES_PER_JOB).map((document) => [document.id, document]));
    const files = [...batch.values()].map(({ id, diskPath }) => ({ document: id, path: diskPath }));
    const results = await vault.call('index', { files });
    store.database.transaction(() => {
      const follower = new LabelFollower(store, exists);
      for (const result of results.files) {
        const document = batch.get(result.document);
        if (document) record(store, follower, document, result);
        batch.delete(result.document);
      }
    });
    // A job of slow files comes back before it has reached them all.
    if (batch.size < files.length) waiting.push(...batch.values());
  }
}
