import { isStricter, labelledAs } from '../../../policy/labels.ts';
import { marksFrom, NO_MARKS } from '../../../protocol/marks.ts';
import { isWithin, selfAndAncestors, WHOLE_VAULT } from '../../../protocol/paths.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Sketch } from '../../../store/sketches.ts';
import type { Store } from '../../../store/store.ts';
import { carry, type Cause, withdraw } from './carry.ts';
import {
  findCopies,
  marksToRelease,
  mayResembleAnother,
  suspectsOf,
  isMostlyIn,
  type Match,
} from './find-copies.ts';
import { gain, Restrictions, keptOf } from './restrictions.ts';
import { kindsOf, settleUnder, type Text, type Texts, textsUnder, uncompared } from './texts.ts';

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
function hasReappeared({ from, to, files }: Candidate, { sketches }: Store): boolean {
  const origins = new Set(files.map(({ origin }) => origin));
  const copies = new Set(files.map(({ path }) => path));
  const old = sketches.within(from);
  const last = old.reduce((latest, { until }) => Math.max(latest, until ?? Infinity), 0);
  const isEmptied = last !== Infinity;
  const others = old.filter(({ path, until }) => !origins.has(path) && (until ?? Infinity) >= last - MINUTE);
  const there = sketches.within(to).filter(({ until }) => until === null);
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
  for (const candidate of candidates.toSorted((one, other) => one.to.length - other.to.length)) {
    const { from, to, files } = candidate;
    const gained = gain(view.at(from), view.at(to));
    // A folder that the owner labelled is a place of its own, unless the other has gone into it whole.
    if (!gained || (view.labels.owner.has(to) && folders.has(from))) continue;
    if (!hasReappeared(candidate, store)) continue;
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

/** What the owner released stays released when its file is copied to a new name and deleted. */
function inheritReleases({ sketches }: Store, targets: Sketch[], texts: Texts): void {
  const gone = sketches.gone('released').map(texts.of);
  if (gone.length === 0) return;
  for (const target of targets.filter((sketch) => mayResembleAnother(sketches, sketch)).map(texts.of)) {
    const { id, hash, since } = target.sketch;
    const former = gone.find(
      ({ sketch, marks }) =>
        sketch.until! <= since && (sketch.hash === hash || isMostlyIn(target.marks, marks)),
    );
    if (!former || target.released.length > 0) continue;
    target.released = former.released;
    sketches.update(id, { released: former.released });
    sketches.update(former.sketch.id, { released: NO_MARKS });
  }
}

function matchesOf(store: Store, view: Restrictions, changed: Sketch[]): Match[] {
  const kinds = kindsOf(changed, view);
  const texts = textsUnder(store, view, changed, kinds);
  if (!texts.isMixed) return [];
  const present = changed.filter(({ until }) => until === null);
  inheritReleases(store, present, texts);
  const ownLabels = { ...view.labels, followed: new Map() };
  // When the owner opens a note, the copies that were restricted for its sake do not close it again.
  const isEcho = ({ source: { sketch: source }, target }: Match): boolean =>
    view.comesFrom(source.path, target.sketch.path) &&
    !isStricter(
      labelledAs(ownLabels, source.path, source.declared) ?? 'public',
      target.restriction.level ?? 'private',
    );
  return findCopies(present.concat(suspectsOf(changed, kinds, texts)), texts).filter(
    (match) => !isEcho(match),
  );
}

/** Returns whether it restricted anything, which may in turn have copies. */
function followOnce(store: Store): boolean {
  const view = new Restrictions(store);
  const changed = uncompared(store, view);
  if (changed.length === 0) {
    settleUnder(store, view);
    return false;
  }
  const matches = matchesOf(store, view, changed).map(({ source, target, evidence }) => ({
    cause: { path: target.sketch.path, origin: source.sketch.path, evidence },
    gained: gain(source.restriction, target.restriction)!,
  }));
  const found = matches.map(({ cause }) => cause).filter(({ evidence }) => evidence === 'text');
  if (followFolders(store, view, found)) return true;
  for (const [key, alike] of Map.groupBy(changed, (sketch) => view.of(sketch).key))
    store.sketches.setCompared(
      alike.map(({ id }) => id),
      key,
    );
  settleUnder(store, view);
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
  const label = store.labels.current().owner.get(path);
  const isOpened = label !== 'private';
  // A rule that came with a move is the owner's own, on the same thing, and no label lifts such a rule.
  withdraw(
    store,
    records.filter(({ rule, origin }) => !rule || (isOpened && isPresent(origin))),
  );
  if (!isOpened) return;

  const view = new Restrictions(store);
  const beneath = store.sketches.within(path);
  const present = beneath.filter(({ until }) => until === null);
  const wasShared = (sketch: Sketch): boolean => sketch.until !== null && view.of(sketch).key === 'friends';
  const isMeant = ({ source, target }: Match): boolean => {
    const height = selfAndAncestors(target.sketch.path).indexOf(path);
    const isMarkedBelow = ({ sketch }: Text): boolean =>
      selfAndAncestors(sketch.path).some((place, at) => at < height && view.isMarked(place));
    if (isMarkedBelow(source) || isMarkedBelow(target)) return false;
    return height === 0 || wasShared(source.sketch) || (records.length > 0 && isFromOrigin(source));
  };
  const isFromOrigin = ({ sketch, isFollowed }: Text): boolean =>
    sketch.until !== null ||
    records.some(({ origin }) => isWithin(origin, sketch.path)) ||
    (isFollowed && !isWithin(path, sketch.path));
  const mayMatch = (): boolean =>
    store.sketches.gone('unread').length > 0 ||
    present.some((each) => mayResembleAnother(store.sketches, each));
  // Most labels are on a folder that has nothing to release, which a look at each of its notes is dear to show.
  const mayBeMeant =
    records.length > 0 ||
    present.some((each) => each.path === path) ||
    (label === 'public' && store.sketches.all().some(wasShared));
  const meant =
    mayBeMeant && mayMatch()
      ? findCopies(present, textsUnder(store, view, uncompared(store, view))).filter(isMeant)
      : [];
  for (const target of new Set(meant.map((match) => match.target)))
    store.sketches.update(target.sketch.id, { released: marksFrom(target.released, marksToRelease(target)) });
  // What has gone from a folder is opened with it.
  for (const sketch of beneath.filter((each) => each.kept && each.path !== path)) {
    const [now, restriction] = [view.at(sketch.path, sketch.declared).level, view.of(sketch)];
    if (now && restriction.level && isStricter(restriction.level, now))
      store.sketches.update(sketch.id, { kept: keptOf({ ...restriction, level: now }) });
  }
}
