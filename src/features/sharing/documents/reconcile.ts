import { isStricter, sensitivityOf, isOpen } from '../../../policy/labels.ts';
import { isReadableFormat } from '../../../protocol/formats.ts';
import { parentOf } from '../../../protocol/paths.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { inSlices, runInSlices } from '../../../system/slices.ts';
import { carry } from './carry.ts';
import { dropLoosening, rememberGone } from './remember.ts';
import { gain, Restrictions } from './restrictions.ts';
import { type FoundFile, isWalked, type Walk } from './walk.ts';

/** The moves that the file system vouches for in one pass. They count whatever became of the content. */
class Moves {
  readonly before: Restrictions;
  readonly #store: Store;
  #moves: { origin: string; path: string }[] = [];

  constructor(store: Store) {
    this.#store = store;
    this.before = new Restrictions(store);
  }

  add(from: string, to: string): void {
    this.#moves.push({ origin: from, path: to });
  }

  /** `from` is `to` now, in the same folder, so the owner's label goes with it as it is. */
  renamed(from: string, to: string): void {
    const { owner, open } = this.before.labels;
    const sensitivity = owner.get(from);
    if (!sensitivity || owner.has(to)) return;
    this.#store.labels.set(to, sensitivity, 'owner', open.get(from));
    this.#store.audit.note('label.follow', { resources: [from, to], sensitivity });
  }

  dropLoosening(path: string): void {
    dropLoosening(this.#store, this.before.labels, path);
  }

  /** Makes each new place as strict as the old. A folder goes before what is in it, which it then covers. */
  carryRestrictions(): void {
    const byDepth = Map.groupBy(this.#moves.splice(0), ({ path }) => path.split('/').length);
    for (const [, moves] of [...byDepth].toSorted(([one], [other]) => one - other)) {
      const view = new Restrictions(this.#store);
      for (const { origin, path } of moves) {
        const [source, target] = [this.before.at(origin), view.at(path)];
        // A label of its own must outlast the one on the folder that it came to.
        const isOwn =
          this.before.isMarked(origin) && !view.labels.owner.has(path) && source.level === target.level;
        const gained = gain(source, isOwn ? { ...target, level: undefined, key: '' } : target);
        if (gained) carry(this.#store, view, { path, origin, evidence: 'move' }, gained);
      }
    }
  }
}

/** A newer version of Nuncio may read a format that an older one passed over. */
const isUpToDate = ({ stamp, diskPath, state, reason }: Document, file: FoundFile): boolean =>
  stamp === file.stamp &&
  diskPath === file.diskPath &&
  state !== 'gone' &&
  (state !== 'unsupported' || reason !== null || !isReadableFormat(file.path));

/** A file that is not as the table has it: the document that had its path, and the one that had its inode. */
interface Arrival {
  file: FoundFile;
  here: Document | undefined;
  origin: Document | undefined;
}

const rowFor = ({ file, here }: Arrival, now: number) => {
  const since = here && here.state !== 'gone' ? here.since : now;
  return { ...file, state: 'waiting', reason: null, since, goneSince: null } as const;
};

function takeIn({ documents }: Store, arrival: Arrival, now: number): number {
  if (!arrival.here) return documents.add(rowFor(arrival, now), now);
  documents.update(arrival.here.id, rowFor(arrival, now));
  return arrival.here.id;
}

/** Takes in the walk's folders, and the files that came from another path. Returns the documents that moved. */
function* takeInMoves(
  store: Store,
  moves: Moves,
  walk: Walk,
  arrivals: Arrival[],
  now: number,
): Generator<void, Set<number>> {
  const { documents, sketches } = store;
  const oldFolders = documents.folders();
  const folderAt = (path: string): string | undefined =>
    (isWalked(walk, path) ? walk.folders : oldFolders).get(path);
  const isRename = (from: string, to: string): boolean =>
    oldFolders.get(parentOf(from)) === folderAt(parentOf(to));

  function moved(from: string, to: string): void {
    if (isRename(from, to)) moves.renamed(from, to);
    moves.add(from, to);
    moves.dropLoosening(from);
  }

  function takeInFolders(): void {
    const oldPaths = new Map([...oldFolders].map(([path, inode]) => [inode, path]));
    const { labels } = moves.before;
    for (const [path, inode] of walk.folders) {
      if (oldFolders.get(path) === inode) continue;
      const from = oldPaths.get(inode);
      // The label on this name was given to another folder.
      if (from && isStricter(sensitivityOf(labels, from), sensitivityOf(labels, path)))
        moves.dropLoosening(path);
      if (from && !folderAt(from)) moved(from, path);
      else if (from) moves.add(from, path);
      documents.setFolder(path, inode);
    }
    for (const path of oldFolders.keys()) if (!folderAt(path)) documents.setFolder(path, undefined);
  }

  if (walk.folders.size > 0 || [...walk.places].some((place) => oldFolders.has(place))) takeInFolders();
  const left = new Set<number>();
  // Only what was open, or not yet read in an open place, can be open where it has come to.
  const openings = arrivals.map(({ origin }) =>
    isOpen(moves.before.labels, { ...origin!, isOpened: 1 }) ? documents.get(origin!.id)!.isOpened : 0,
  );
  const plain: [Arrival, Document['isOpened']][] = [];
  for (const [at, arrival] of arrivals.entries()) {
    const [{ file, here }, origin, isOpened] = [arrival, arrival.origin!, openings[at] ?? null];
    const isAway = !walk.files.has(origin.path) && (origin.state === 'gone' || isWalked(walk, origin.path));
    if (!here && isAway && !left.has(origin.id)) {
      left.add(origin.id);
      plain.push([arrival, isOpened]);
      continue;
    }
    const id = takeIn(store, arrival, now);
    documents.update(id, { isOpened });
    if (here) moves.dropLoosening(file.path);
    moves.add(origin.path, file.path);
    store.ledger.inherit(origin.id, id);
  }
  // Only these overwrite no row, so the next walk would find the rest of them again.
  for (const [arrival, isOpened] of plain) {
    const [{ file }, origin] = [arrival, arrival.origin!];
    moved(origin.path, file.path);
    documents.update(origin.id, { ...rowFor(arrival, now), isOpened });
    const sketch = isRename(origin.path, file.path) && sketches.at(origin.path);
    if (sketch && sketch.until === null) sketches.update(sketch.id, { path: file.path, compared: null });
    else rememberGone(store, moves.before, origin.path, now);
    yield;
  }
  moves.carryRestrictions();
  return left;
}

interface Reconciling {
  hasSameSheets(this: void, document: Document): boolean;
  /** The vault has become another folder. */
  isAbandoned(this: void): boolean;
  /** Called in the last transaction, with the documents that the index must drop. */
  finish(this: void, gone: number[]): void;
}

/**
 * Brings the documents table in line with a walk, in slices. Moves come first, and each is in one transaction with the
 * restrictions that it carries.
 */
export async function reconcile(
  store: Store,
  walk: Walk,
  { hasSameSheets, isAbandoned, finish }: Reconciling,
): Promise<void> {
  const { documents, sketches, database } = store;
  const now = Date.now();
  const [arrivals, missing]: [Arrival[], Document[]] = [[], []];
  await inSlices(walk.files.values(), (file) => {
    const here = documents.at(file.path);
    if (here && isUpToDate(here, file) && (here.state === 'waiting' || hasSameSheets(here))) return;
    const origin = documents.withInode(file.inode).at(-1);
    arrivals.push({ file, here, origin: origin?.id === here?.id ? undefined : origin });
  });
  for (const place of walk.places)
    for (const document of documents.within(place))
      if (document.state !== 'gone' && !walk.files.has(document.path)) missing.push(document);

  let moves: Moves;
  function* steps(): Generator<void> {
    moves = new Moves(store);
    const left = yield* takeInMoves(
      store,
      moves,
      walk,
      arrivals.filter(({ origin }) => origin),
      now,
    );
    for (const arrival of arrivals) if (!arrival.origin) yield void takeIn(store, arrival, now);
    const gone = missing.filter(({ id }) => !left.has(id));
    for (const { id, path } of gone) {
      documents.update(id, { state: 'gone', goneSince: now });
      yield rememberGone(store, moves.before, path, now);
    }
    finish(gone.map(({ id }) => id));
  }
  if (isAbandoned()) return;
  // A text that went unread is known only by what came at the same moment, so nothing may come between the two.
  if (missing.some(({ path }) => sketches.at(path)?.isRead === 0)) database.transaction(() => [...steps()]);
  else
    await runInSlices(
      steps(),
      (slice) =>
        !isAbandoned() &&
        database.transaction(() => {
          const hasMore = slice();
          moves.carryRestrictions();
          return hasMore;
        }),
    );
}
