import { isWithin, selfAndAncestors, WHOLE_VAULT } from '../../../protocol/paths.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Sketch } from '../../../store/sketches.ts';
import type { Store } from '../../../store/store.ts';
import { carry, type Cause, withdraw } from './carry.ts';
import { gain, type Restrictions } from './restrictions.ts';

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
  const [origins, copies] = [
    new Set(files.map(({ origin }) => origin)),
    new Set(files.map(({ path }) => path)),
  ];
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
export function followFolders(store: Store, view: Restrictions, found: Cause[]): boolean {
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
