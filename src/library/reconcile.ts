import { basename } from 'node:path';
import { isReadableFormat } from '../protocol/formats.ts';
import { parentOf } from '../protocol/paths.ts';
import { MINUTE } from '../protocol/time.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import { LabelFollower } from './follow-labels.ts';
import type { FoundFile, Walk } from './walk.ts';

/** An editor may delete a file and write it again. After this long, the same name is another file. */
const SAVE_GAP_MS = MINUTE;

const isRecentlyGone = (document: Document, now: number): boolean =>
  (document.goneSince ?? now) > now - SAVE_GAP_MS;

const freshRow = (file: FoundFile) =>
  ({
    ...file,
    state: isReadableFormat(file.path) ? 'waiting' : 'unsupported',
    reason: null,
    goneSince: null,
  }) as const;

/** A newer version of Nuncio may read a format that an older one passed over. */
const isUpToDate = ({ stamp, diskPath, state }: Document, file: FoundFile): boolean =>
  stamp === file.stamp &&
  diskPath === file.diskPath &&
  state !== 'gone' &&
  (state !== 'unsupported' || !isReadableFormat(file.path));

/** Brings the documents table in line with a walk of the folder. Returns the documents that the index must drop. */
export function reconcile(store: Store, walk: Walk, now: number): number[] {
  const { documents } = store;
  const follower = new LabelFollower(store, (path) => walk.files.has(path) || walk.folders.has(path));
  const oldFolders = documents.folders();
  const known = documents.all();
  const byPath = new Map(known.map((document) => [document.path, document]));
  const byInode = new Map(known.map((document) => [document.inode, document]));
  const missing = new Set(known.filter((document) => !walk.files.has(document.path)));
  const dropped: number[] = [];

  function moved(from: string, to: string): void {
    if (oldFolders.get(parentOf(from)) === walk.folders.get(parentOf(to))) return follower.renamed(from, to);
    follower.restrict(from, to);
    follower.dropLoosening(from);
  }

  function followFolders(): void {
    const oldPaths = new Map([...oldFolders].map(([path, inode]) => [inode, path]));
    for (const [path, inode] of walk.folders) {
      if (oldFolders.get(path) === inode) continue;
      const from = oldPaths.get(inode);
      if (from) follower.tookName(from, path);
      if (from && !walk.folders.has(from)) moved(from, path);
      else if (from) follower.restrict(from, path);
      documents.setFolder(path, inode);
    }
    for (const path of oldFolders.keys()) if (!walk.folders.has(path)) documents.setFolder(path, undefined);
  }

  /** Returns whether the file is new, with nothing to tell where it came from. */
  function takeIn(file: FoundFile): boolean {
    const here = byPath.get(file.path);
    if (here && isUpToDate(here, file)) return false;
    const origin = byInode.get(file.inode);
    const row = freshRow(file);
    if (origin && !here && missing.delete(origin)) {
      moved(origin.path, file.path);
      documents.update(origin.id, row);
      if (row.state === 'unsupported') dropped.push(origin.id);
      return false;
    }
    if (here && origin !== here && (origin || !isRecentlyGone(here, now))) follower.dropLoosening(file.path);
    if (origin && origin !== here) follower.restrict(origin.path, file.path);
    if (here) documents.update(here.id, row);
    const id = here?.id ?? documents.add(row);
    if (origin && origin !== here) store.ledger.inherit(origin.id, id);
    return !here && !origin;
  }

  followFolders();
  const strangers = [...walk.files.values()].filter(takeIn);

  // Renamed and edited at once, a file has a new inode and a new hash. Its neighbourhood is all there is to go by.
  const byFolder = Map.groupBy(strangers, (file) => parentOf(file.path));
  const byName = Map.groupBy(strangers, (file) => basename(file.path));
  for (const document of missing) {
    if (!isRecentlyGone(document, now)) continue;
    const namesakes = byName.get(basename(document.path)) ?? [];
    const neighbours = follower.isMarked(document.path) ? (byFolder.get(parentOf(document.path)) ?? []) : [];
    for (const file of [...namesakes, ...neighbours]) follower.restrict(document.path, file.path);
    if (document.state === 'gone') continue;
    documents.update(document.id, { state: 'gone', goneSince: now });
    dropped.push(document.id);
  }
  return dropped;
}
