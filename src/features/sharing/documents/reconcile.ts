import { isOpen, isStricter, sensitivityOf } from '../../../policy/labels.ts';
import { isReadableFormat } from '../../../protocol/formats.ts';
import { parentOf } from '../../../protocol/paths.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { Moves } from './moves.ts';
import { rememberGone } from './remember.ts';
import type { FoundFile, Walk } from './walk.ts';

/** A newer version of Nuncio may read a format that an older one passed over. */
const isUpToDate = ({ stamp, diskPath, state, reason }: Document, file: FoundFile): boolean =>
  stamp === file.stamp &&
  diskPath === file.diskPath &&
  state !== 'gone' &&
  (state !== 'unsupported' || reason !== null || !isReadableFormat(file.path));

/** Brings the documents table in line with a walk of the folder. Returns the documents that the index must drop. */
export function reconcile(
  store: Store,
  walk: Walk,
  now: number,
  hasSameSheets: (document: Document) => boolean,
): number[] {
  const { documents, sketches } = store;
  const moves = new Moves(store);
  const oldFolders = documents.folders();
  const known = documents.all();
  const byPath = new Map(known.map((document) => [document.path, document]));
  const byInode = new Map(known.map((document) => [document.inode, document]));
  const missing = new Set(known.filter((document) => !walk.files.has(document.path)));

  const isRename = (from: string, to: string): boolean =>
    oldFolders.get(parentOf(from)) === walk.folders.get(parentOf(to));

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
      if (from && !walk.folders.has(from)) moved(from, path);
      else if (from) moves.add(from, path);
      documents.setFolder(path, inode);
    }
    for (const path of oldFolders.keys()) if (!walk.folders.has(path)) documents.setFolder(path, undefined);
  }

  /** Only what was open, or not yet read in an open place, can be open where it has come to. */
  const openingAfterMove = (origin: Document): Document['isOpened'] =>
    isOpen(moves.before.labels, { ...origin, isOpened: 1 }) ? origin.isOpened : 0;

  function takeIn(file: FoundFile): void {
    const here = byPath.get(file.path);
    if (here && isUpToDate(here, file) && (here.state === 'waiting' || hasSameSheets(here))) return;
    const origin = byInode.get(file.inode);
    const since = here && here.state !== 'gone' ? here.since : now;
    const row = { ...file, state: 'waiting', reason: null, since, goneSince: null } as const;
    if (origin && !here && missing.delete(origin)) {
      moved(origin.path, file.path);
      documents.update(origin.id, { ...row, isOpened: openingAfterMove(origin) });
      const sketch = isRename(origin.path, file.path) && sketches.at(origin.path);
      if (sketch && sketch.until === null) sketches.update(sketch.id, { path: file.path, compared: null });
      else rememberGone(store, moves.before, origin.path, now);
      return;
    }
    if (here) documents.update(here.id, row);
    const id = here?.id ?? documents.add(row, now);
    if (!origin || origin === here) return;
    documents.update(id, { isOpened: openingAfterMove(origin) });
    if (here) moves.dropLoosening(file.path);
    moves.add(origin.path, file.path);
    store.ledger.inherit(origin.id, id);
  }

  takeInFolders();
  for (const file of walk.files.values()) takeIn(file);
  moves.carryRestrictions();
  const gone = [...missing].filter(({ state }) => state !== 'gone');
  for (const { id, path } of gone) {
    documents.update(id, { state: 'gone', goneSince: now });
    rememberGone(store, moves.before, path, now);
  }
  return gone.map(({ id }) => id);
}
