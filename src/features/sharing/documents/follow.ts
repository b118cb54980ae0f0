import { isStricter, labelledAs } from '../../../policy/labels.ts';
import { marksFrom, NO_MARKS } from '../../../protocol/marks.ts';
import { isWithin, selfAndAncestors, WHOLE_VAULT } from '../../../protocol/paths.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Sketch } from '../../../store/sketches.ts';
import type { Store } from '../../../store/store.ts';
import { carry, type Cause, withdraw } from './carry.ts';
import { findCopies, marksToRelease, suspectsOf, isMostlyIn, type Match, type Text } from './find-copies.ts';
import { gain, Restrictions, keptOf, type Restriction } from './restrictions.ts';

interface Candidate {
  from: string;
  to: string;
  files: Cause[];
}

/** Each restricted folder above a file's origin, with the folder that lies as far above the file. */
function candidatesIn(causes: Cause[], view: Restrictions): Candidate[] {
  const candidates = new Map<string, Candidate>();
  for (const cause of causes) {
    const places = selfAndAncestors(cause.path);
    for (const [height, from] of selfAndAncestors(cause.origin).entries()) {
      const to = places[height] ?? WHOLE_VAULT;
      if (height === 0 || !view.isMarked(from) || isWithin(to, from) || from === WHOLE_VAULT) continue;
      const key = `${from}\0${to}`;
      if (!candidates.has(key)) candidates.set(key, { from, to, files: [] });
      candidates.get(key)!.files.push(cause);
    }
  }
  return [...candidates.values()];
}

/** Most of the one folder's files are in the other, and they did not merely join a folder with a life of its own. */
function hasReappeared({ from, to, files }: Candidate, sketches: Sketch[]): boolean {
  const origins = new Set(files.map(({ origin }) => origin));
  const copies = new Set(files.map(({ path }) => path));
  const old = sketches.filter(({ path }) => isWithin(from, path));
  const last = old.reduce((latest, { until }) => Math.max(latest, until ?? Infinity), 0);
  const isEmptied = last !== Infinity;
  const others = old.filter(({ path, until }) => !origins.has(path) && (until ?? Infinity) >= last - MINUTE);
  const there = sketches.filter(({ path, until }) => until === null && isWithin(to, path));
  const arrived = there.filter(({ path }) => copies.has(path));
  if (arrived.length === 0 || arrived.length + Number(isEmptied) <= others.length) return false;
  const first = arrived.reduce((earliest, { since }) => Math.min(earliest, since), Infinity);
  const isNew = there.every(({ since }) => since >= first) && old.every(({ since }) => since < first);
  return arrived.length * 2 > there.length || (isNew && (isEmptied || arrived.length * 2 === there.length));
}

/** Gives a folder the restrictions of one whose files it holds, for files to come too. Returns whether any did. */
function followFolders(store: Store, view: Restrictions, found: Cause[]): boolean {
  const folders = store.documents.folders();
  const recorded = [...view.followed.values()].flat().filter(({ evidence }) => evidence !== 'timing');
  const candidates = candidatesIn([...recorded, ...found], view);
  let sketches: Sketch[] | undefined;
  for (const candidate of candidates.toSorted((one, other) => one.to.length - other.to.length)) {
    const { from, to, files } = candidate;
    const gained = gain(view.at(from), view.at(to));
    // A folder that the owner labelled is a place of its own, unless the other has gone into it whole.
    if (!gained || (view.labels.owner.has(to) && folders.has(from))) continue;
    if (!hasReappeared(candidate, (sketches ??= store.sketches.all()))) continue;
    if (!carry(store, view, { path: to, origin: from, evidence: 'files' }, gained)) continue;
    // The folder now covers these, so that one label undoes it all.
    const covered = files.filter(
      ({ origin }) => view.at(origin).key === view.at(from).key && !view.isMarked(origin),
    );
    withdraw(
      store,
      [...new Set(covered.flatMap(({ path }) => view.followed.get(path) ?? []))].filter(({ origin }) =>
        isWithin(from, origin),
      ),
    );
    return true;
  }
  return false;
}

type Judged = Sketch & { restriction: Restriction };

/** What a store's sketches were last compared under. While that holds, only those that changed need judging. */
const comparedUnder = new WeakMap<Store, Restrictions>();

const judged = (sketches: Sketch[], view: Restrictions): Judged[] =>
  sketches.map((sketch) => Object.assign(sketch, { restriction: view.of(sketch) }));

function allTexts(store: Store, view: Restrictions): Text[] {
  const all = store.sketches.allMarks();
  return judged(store.sketches.all(), view).map((sketch) => {
    const { marks, earlier, released } = all.get(sketch.id)!;
    const isFollowed =
      view.followed.size > 0 && selfAndAncestors(sketch.path).some((at) => view.followed.has(at));
    return Object.assign(sketch, {
      marks: marks ?? NO_MARKS,
      earlier,
      released,
      isRead: !!marks,
      isFollowed,
    });
  });
}

/** What the owner released stays released when its file is copied to a new name and deleted. */
function inheritReleases(store: Store, targets: Text[], texts: Text[]): void {
  const gone = texts.filter(({ until, released }) => until !== null && released.length > 0);
  for (const target of targets) {
    const former = gone.find(
      ({ hash, marks, until }) =>
        until! <= target.since && (hash === target.hash || isMostlyIn(target.marks, marks)),
    );
    if (!former || target.released.length > 0) continue;
    target.released = former.released;
    store.sketches.update(target.id, { released: former.released });
    store.sketches.update(former.id, { released: NO_MARKS });
  }
}

function matchesOf(store: Store, view: Restrictions, sketches: Judged[], changed: Judged[]): Match[] {
  const kinds = [...new Map(sketches.map(({ restriction }) => [restriction.key, restriction])).values()];
  if (!kinds.some((one) => kinds.some((other) => gain(one, other)))) return [];
  const texts = allTexts(store, view);
  const ids = new Set(changed.map(({ id }) => id));
  const focus = texts.filter(({ id }) => ids.has(id));
  const present = focus.filter(({ until }) => until === null);
  inheritReleases(store, present, texts);
  const ownLabels = { ...view.labels, followed: new Map() };
  // When the owner opens a note, the copies that were restricted for its sake do not close it again.
  const isEcho = ({ source, target }: Match): boolean =>
    view.comesFrom(source.path, target.path) &&
    !isStricter(
      labelledAs(ownLabels, source.path, source.declared) ?? 'public',
      target.restriction.level ?? 'private',
    );
  return findCopies([...new Set([...present, ...suspectsOf(focus, texts)])], texts).filter(
    (match) => !isEcho(match),
  );
}

/** Returns whether it restricted anything, which may in turn have copies. */
function followOnce(store: Store): boolean {
  const view = new Restrictions(store);
  const isSettled = comparedUnder.get(store)?.isSameAs(view);
  const sketches = judged(isSettled ? store.sketches.changedAndSamples() : store.sketches.all(), view);
  const changed = sketches.filter(({ compared, restriction }) => compared !== restriction.key);
  if (changed.length === 0) return false;
  const matches = matchesOf(store, view, sketches, changed).map(({ source, target, evidence }) => ({
    cause: { path: target.path, origin: source.path, evidence },
    gained: gain(source.restriction, target.restriction)!,
  }));
  const found = matches.map(({ cause }) => cause).filter(({ evidence }) => evidence === 'text');
  if (followFolders(store, view, found)) return true;
  for (const { id, restriction } of changed) store.sketches.update(id, { compared: restriction.key });
  comparedUnder.set(store, view);
  return matches.filter(({ cause, gained }) => carry(store, view, cause, gained)).length > 0;
}

/** Compares each text that is new, changed or restricted differently, and makes copies as strict as their sources. */
export function followRestrictions(store: Store): void {
  store.database.transaction(() => {
    while (followOnce(store));
  });
}

/** The owner has just labelled `path`, which undoes what the node laid on it, for good. */
export function release(store: Store, path: string): void {
  const records = store.followed.byPath().get(path) ?? [];
  const isPresent = (origin: string): boolean =>
    store.documents.folders().has(origin) || (store.documents.at(origin)?.state ?? 'gone') !== 'gone';
  const isOpened = store.labels.current().owner.get(path) !== 'private';
  // A rule that came with a move is the owner's own, on the same thing, and no label lifts such a rule.
  withdraw(
    store,
    records.filter(({ rule, origin }) => !rule || (isOpened && isPresent(origin))),
  );
  if (!isOpened) return;

  const view = new Restrictions(store);
  const texts = allTexts(store, view);
  const beneath = texts.filter((text) => isWithin(path, text.path));
  for (const text of beneath) {
    // What has gone from a folder is opened with it.
    const [now, { level }] = [view.at(text.path, text.declared).level, text.restriction];
    if (!text.kept || text.path === path || !now || !level || !isStricter(level, now)) continue;
    store.sketches.update(text.id, { kept: keptOf({ ...text.restriction, level: now }) });
    comparedUnder.delete(store);
  }
  const isMeant = ({ source, target }: Match): boolean => {
    const height = selfAndAncestors(target.path).indexOf(path);
    const isMarkedBelow = (file: string): boolean =>
      selfAndAncestors(file).some((place, at) => at < height && view.isMarked(place));
    if (isMarkedBelow(source.path) || isMarkedBelow(target.path)) return false;
    const wasShared = source.until !== null && source.restriction.key === 'friends';
    return height === 0 || wasShared || (records.length > 0 && isFromOrigin(source));
  };
  const isFromOrigin = (source: Text): boolean =>
    source.until !== null ||
    records.some(({ origin }) => isWithin(origin, source.path)) ||
    (source.isFollowed && !isWithin(path, source.path));
  const present = beneath.filter(({ until }) => until === null);
  const meant = findCopies(present, texts).filter(isMeant);
  for (const target of new Set(meant.map((match) => match.target)))
    store.sketches.update(target.id, { released: marksFrom(target.released, marksToRelease(target)) });
}
