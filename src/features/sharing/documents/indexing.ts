import { basename } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { openLabelOver } from '../../../policy/labels.ts';
import { formatOf, isReadableFormat, mayBeKeepNote } from '../../../protocol/formats.ts';
import type { IndexedFile, JobQueue } from '../../../protocol/jobs.ts';
import { SENSITIVITIES } from '../../../protocol/terms.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { followRestrictions } from './follow.ts';
import { mayOpenNewText, settleNewTexts } from './opening.ts';
import { rememberRead } from './remember.ts';
import { Restrictions } from './restrictions.ts';

const FILES_PER_JOB = 200;

/** Mends the difference that a crash or a lost index leaves between the store and the Vault. */
export async function matchInventory(
  store: Store,
  vault: JobQueue<'vault'>,
  onDamage: () => void,
): Promise<void> {
  const inventory = await vault.call('inventory', {});
  const [held, scanned] = [new Map(inventory.documents), new Set(inventory.scanned)];
  store.database.transaction(() => {
    const documents = store.documents.all();
    if (inventory.wasDamaged) onDamage();
    if (documents.some(({ id, state, hash }) => state === 'indexed' && held.get(id) !== hash))
      store.facts.set('isRebuilding', true);
    // A new version starts a new index, and its readers may manage a file that failed before.
    const isNewIndex = held.size === 0 && documents.some(({ state }) => state === 'indexed');
    const lost: number[] = [];
    for (const { id, state, hash, path } of documents) {
      const mayBeReadNow = state === 'failed' || (state === 'unsupported' && mayBeKeepNote(path));
      // What kept a file from being opened at all, such as a disk's fault, may have passed.
      const mayOpenNow = state === 'failed' && !hash;
      const isLost = state === 'indexed' ? held.get(id) !== hash : mayOpenNow || (mayBeReadNow && isNewIndex);
      if (hash && state !== 'gone') scanned.delete(hash);
      if (isLost) lost.push(id);
      if (state === 'indexed' || state === 'waiting') held.delete(id);
    }
    store.documents.update(lost, { state: 'waiting' });
    // A file that has not been hashed yet may be one of them, in a new place.
    if (documents.some(({ state, hash }) => state === 'waiting' && !hash)) scanned.clear();
  });
  if (held.size + scanned.size > 0)
    await vault.call('forget', { documents: [...held.keys()], scanned: [...scanned] });
}

/** Returns whether it is a new text that an open label may cover. */
function record(store: Store, view: Restrictions, document: Document, result: IndexedFile): boolean {
  const current = store.documents.get(document.id);
  // Another file may have taken the name since the walk; the next walk decides its label first.
  if (current?.state !== 'waiting' || current.stamp !== (result.stamp ?? document.stamp)) return false;
  if (result.hash && result.hash !== document.hash && result.characters > 0) {
    for (const twin of store.documents.withHash(result.hash)) store.ledger.inherit(twin.id, document.id);
  }
  const arrival = rememberRead(store, view, current, result);
  const isNewText = current.isOpened === null || arrival === 'rewrite' || arrival === 'successor';
  const mayOpen = isNewText && mayOpenNewText(store, current, arrival === 'rewrite');
  if (isNewText) store.documents.update(document.id, { isOpened: 0 });
  const { reason = null, hash = null, declared = null, characters } = result;
  const state = result.state === 'textless' ? 'unsupported' : result.state;
  const unscanned = hash && result.unscanned?.length ? JSON.stringify(result.unscanned) : null;
  const sheets = result.sheets?.length ? JSON.stringify(result.sheets) : null;
  store.documents.update(
    document.id,
    state === 'indexed' || isReadableFormat(current.path)
      ? { state, reason, hash, declared, characters, sheets, unscanned }
      : { state: 'unsupported', reason: null, hash, declared: null, characters: 0, sheets, unscanned: null },
  );
  return mayOpen;
}

/**
 * A note is read before any that could be a looser copy of it. Among equals, names that are known go first,
 * so that a folder which came back elsewhere is recognised before the new files in it are read.
 */
export function inReadingOrder(store: Store, waiting: Document[]): Document[] {
  if (waiting.length <= 1) return waiting;
  const view = new Restrictions(store);
  const known = new Set(store.sketches.all().map(({ path }) => basename(path)));
  const rankOf = ({ path, declared, state }: Document): number => {
    // Pictures and films take long to hash, and answer no question until they are scanned.
    const isDocument = (isReadableFormat(path) && formatOf(path) !== 'picture') || mayBeKeepNote(path);
    // Among scans the label counts first, since a picture then has text too.
    const format = isDocument ? (state === 'waiting' ? 10_000 : 900) : 0;
    const { level = 'public', rules } = view.at(path, declared);
    return (
      format +
      SENSITIVITIES.indexOf(level) * 1000 +
      Math.min(rules.length, 200) * 4 +
      Number(openLabelOver(view.labels, path) === undefined) * 2 +
      Number(known.has(basename(path)))
    );
  };
  return [...Map.groupBy(waiting, rankOf)]
    .toSorted(([one], [other]) => other - one)
    .flatMap(([, alike]) => alike);
}

/** One transaction, so that a document is answerable only once its restrictions have followed it. */
function recordAll(store: Store, read: [Document, IndexedFile][]): void {
  store.database.transaction(() => {
    const view = new Restrictions(store);
    const newTexts: Document[] = [];
    for (const [document, result] of read) if (record(store, view, document, result)) newTexts.push(document);
    settleNewTexts(store, newTexts);
    followRestrictions(store);
  });
}

/** Has the Vault read the next batch, and takes what it reached off `waiting`. */
async function readBatch(vault: JobQueue<'vault'>, waiting: Document[]): Promise<[Document, IndexedFile][]> {
  const batch = new Map(waiting.splice(0, FILES_PER_JOB).map((document) => [document.id, document]));
  const files = [...batch.values()].map(({ id, diskPath }) => ({ document: id, path: diskPath }));
  const read: [Document, IndexedFile][] = [];
  for (const result of (await vault.call('index', { files })).files) {
    const document = batch.get(result.document);
    if (document) read.push([document, result]);
    batch.delete(result.document);
  }
  // A job of slow files comes back before it has reached them all.
  if (read.length > 0) waiting.unshift(...batch.values());
  return read;
}

/** Gives the Vault these documents, a batch at a time, for as long as `shouldGoOn` says. */
export async function indexDocuments(
  store: Store,
  vault: JobQueue<'vault'>,
  documents: Document[],
  shouldGoOn: () => boolean,
): Promise<void> {
  const waiting = inReadingOrder(store, documents);
  let read = waiting.length > 0 && (await readBatch(vault, waiting));
  while (read) {
    // The Vault reads the next batch while this one is recorded. Its job leaves at the end of this turn.
    const reading = waiting.length > 0 && shouldGoOn() && readBatch(vault, waiting);
    const recording = setImmediate(read).then((batch) => recordAll(store, batch));
    // If either fails, the other must not run on into the next pass.
    await Promise.allSettled([recording, reading]);
    await recording;
    read = await reading;
  }
}
