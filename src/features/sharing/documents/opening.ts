import { isOpen, openLabelOver } from '../../../policy/labels.ts';
import { oncePerPlace } from '../../../policy/places.ts';
import { isWithin, selfAndAncestors } from '../../../protocol/paths.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { findCopies } from './find-copies.ts';
import type { Restriction } from './restrictions.ts';
import { Texts } from './texts.ts';

const OPEN: Restriction = { level: 'public', rules: [], key: 'open' };
const CLOSED: Restriction = { level: 'private', rules: [], key: 'closed' };

/** The owner has just labelled `path`. That opens what the label covers now, or else closes it. */
export function openOrClose(store: Store, path: string): void {
  const [labels, followed] = [store.labels.current(), store.followed.byPath()];
  const standingOf = oncePerPlace({ labels, rules: [] }, (place) => ({
    isCovered: selfAndAncestors(place.path).find((each) => labels.owner.has(each)) === path,
    isOpen: isOpen(labels, { ...place, isOpened: 1 }),
  }));
  const opens = (document: Document): boolean =>
    document.state !== 'gone' &&
    standingOf(document).isOpen &&
    (followed.size === 0 ||
      !selfAndAncestors(document.path).some((place) => isWithin(path, place) && followed.has(place)));
  const turning = store.documents
    .within(path)
    .filter((document) => labels.open.has(path) || document.isOpened === 1)
    .filter((document) => standingOf(document).isCovered && opens(document) !== (document.isOpened === 1));
  for (const [wasOpened, alike] of Map.groupBy(turning, ({ isOpened }) => isOpened === 1))
    store.documents.update(
      alike.map(({ id }) => id),
      { isOpened: wasOpened ? 0 : 1 },
    );
}

export function closeWithin(store: Store, path: string): void {
  const opened = store.documents.within(path).filter(({ isOpened }) => isOpened);
  if (opened.length > 0)
    store.documents.update(
      opened.map(({ id }) => id),
      { isOpened: 0 },
    );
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
  const texts = new Texts(store, [OPEN, CLOSED], ({ path }) => {
    const document = store.documents.at(path);
    const restriction = arrived.has(path) || (document && isOpen(labels, document)) ? OPEN : CLOSED;
    return { restriction, isFollowed: false, mayRelease: false };
  });
  const targets = [...arrived]
    .flatMap((path) => store.sketches.at(path) ?? [])
    .filter(({ until }) => until === null);
  const copies = new Set(findCopies(targets, texts).map(({ target }) => target.sketch.path));
  for (const { id, path } of documents) store.documents.update(id, { isOpened: copies.has(path) ? 0 : 1 });
}
