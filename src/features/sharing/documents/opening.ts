import { isOpen, openLabelOver } from '../../../policy/labels.ts';
import { NO_MARKS } from '../../../protocol/marks.ts';
import { isWithin, selfAndAncestors } from '../../../protocol/paths.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { findCopies, type Text } from './find-copies.ts';
import type { Restriction } from './restrictions.ts';

const OPEN: Restriction = { level: 'public', rules: [], key: 'open' };
const CLOSED: Restriction = { level: 'private', rules: [], key: 'closed' };

/** The owner has just labelled `path`. That opens what the label covers now, or else closes it. */
export function openOrClose(store: Store, path: string): void {
  const [labels, followed] = [store.labels.current(), store.followed.byPath()];
  for (const document of store.documents.all()) {
    const places = selfAndAncestors(document.path);
    if (places.find((place) => labels.owner.has(place)) !== path) continue;
    const opens =
      document.state !== 'gone' &&
      isOpen(labels, { ...document, isOpened: 1 }) &&
      !places.some((place) => isWithin(path, place) && followed.has(place));
    if (opens || document.isOpened === 1) store.documents.update(document.id, { isOpened: opens ? 1 : 0 });
  }
}

export function closeWithin(store: Store, path: string): void {
  for (const document of store.documents.opened())
    if (isWithin(path, document.path)) store.documents.update(document.id, { isOpened: 0 });
}

/**
 * A text that the owner has not seen can be opened only in the very folder that was, or as a rewrite of the
 * one file that was. `settleNewTexts` has the last word.
 */
export function mayOpenNewText(store: Store, { path, isOpened }: Document, isRewrite: boolean): boolean {
  const labels = store.labels.current();
  const place = openLabelOver(labels, path);
  if (place === undefined || isOpened === 0) return false;
  return place === path
    ? isRewrite && isOpened === 1
    : store.documents.folders().get(place) === labels.open.get(place);
}

/** Opens each of these documents, unless its text is mostly that of one which is not open. */
export function settleNewTexts(store: Store, documents: Document[]): void {
  if (documents.length === 0) return;
  const labels = store.labels.current();
  const arrived = new Set(documents.map(({ path }) => path));
  const opened = new Set(store.documents.opened().flatMap((each) => (isOpen(labels, each) ? each.path : [])));
  const all = store.sketches.allMarks();
  const texts = store.sketches.all().map((sketch): Text => {
    const { marks, earlier } = all.get(sketch.id)!;
    const restriction = opened.has(sketch.path) || arrived.has(sketch.path) ? OPEN : CLOSED;
    return {
      ...sketch,
      marks: marks ?? NO_MARKS,
      earlier,
      released: NO_MARKS,
      isRead: !!marks,
      isFollowed: false,
      restriction,
    };
  });
  const targets = texts.filter(({ path, until }) => until === null && arrived.has(path));
  const copies = new Set(findCopies(targets, texts).map(({ target }) => target.path));
  for (const { id, path } of documents) store.documents.update(id, { isOpened: copies.has(path) ? 0 : 1 });
}
