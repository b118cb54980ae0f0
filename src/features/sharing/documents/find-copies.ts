import { hash as digest } from 'node:crypto';
import { holds, isBody, type Marks, marksFrom } from '../../../protocol/marks.ts';
import { count, type Tally, tallyOf } from '../../../store/mark-index.ts';
import type { Followed, Sketch, Sketches } from '../../../store/sketches.ts';
import { gain, type Restriction } from './restrictions.ts';
import type { Text, Texts } from './texts.ts';

export interface Match {
  source: Text;
  target: Text;
  evidence: Followed['evidence'];
}

const NEARLY_ALL = 0.9;
/** A text that is nearly all frame is a copy only when this much of it is the other's. */
const WITH_FRAME = 0.7;
/** Less than this share of a text is chance, or a quotation. */
const A_PART = 0.1;
/** A note that has gone lives on in one that holds most of it, unless it is only a small part of that. */
const SUCCESSOR = { share: 0.2, marks: 4 };
const WITNESS = { needed: 2, mostShared: 0.8 };

const sharedWith = ({ marks, earlier }: Text, others: Marks): Marks =>
  others.filter((mark) => holds(marks, mark) || holds(earlier, mark));
const without = (marks: Marks, others: Marks): Marks => marks.filter((mark) => !holds(others, mark));
const bodySize = (marks: Marks): number => marks.filter(isBody).length;

/** Whether an edit left most of a text in place. */
export const isMostlyIn = (marks: Marks, others: Marks): boolean =>
  without(marks, others).length * 2 < marks.length;

/** Whether `hits`, some of the text's marks, could be enough to make it a copy. */
const mayBeCopy = (own: Tally, hits: Tally): boolean =>
  hits.body * 2 > own.body || hits.all >= own.all * WITH_FRAME;

/**
 * What two texts share only because they come from one template. It shows in other notes that have it too, each
 * with text of its own and none with the source's. Notes that came later than both could be copies themselves.
 */
function boilerplate(shared: Marks, source: Text, target: Text, neighbours: Text[]): Marks {
  const isPiece = shared.length >= target.marks.length * NEARLY_ALL;
  const witnesses = [target, ...neighbours].filter((other) => {
    if (other === source || other.sketch.until !== null || other.isFollowed) return false;
    if (other.sketch.since > source.sketch.since && other.sketch.since >= target.sketch.since) return false;
    if (isPiece && !gain(source.restriction, other.restriction)) return false;
    const common = sharedWith(source, other.marks).length;
    return common < WITNESS.mostShared * Math.min(source.marks.length, other.marks.length);
  });
  const holders = (mark: number): number => witnesses.filter(({ marks }) => holds(marks, mark)).length;
  const isVersion = source.marks.filter(holders).length >= source.marks.length * NEARLY_ALL;
  return shared.filter((mark) => !isVersion && holders(mark) >= WITNESS.needed);
}

/** Of the stricter `sources`, those whose text the target mostly is: each alone, or several together. */
function sourcesOf(target: Text, sources: Text[], neighbours: Text[]): Text[] {
  const parts = sources.map((source) => {
    const shared = sharedWith(source, target.marks);
    const common = boilerplate(shared, source, target, neighbours);
    const taken = without(without(shared, common), target.released);
    return { source, common, taken, own: without(target.marks, common) };
  });
  const alone = parts.filter(({ source, common, taken, own }) => {
    const [body, theirs] = [bodySize(taken), without(source.marks, common)];
    if (body * 2 > bodySize(own)) return true;
    // An empty form that was taken for a piece of a stricter note must not catch the notes made from it.
    if (taken.length === 0 || (source.isFollowed && bodySize(theirs) === 0)) return false;
    if (
      taken.length >= NEARLY_ALL * Math.min(own.length, theirs.length) &&
      mayBeCopy(tallyOf(own), tallyOf(taken))
    )
      return true;
    const isEnough = body >= SUCCESSOR.marks && body >= bodySize(own) * SUCCESSOR.share;
    return source.sketch.until !== null && isEnough && body * 2 > bodySize(theirs);
  });
  if (alone.length > 0) return alone.map(({ source }) => source);
  const large = parts.filter(
    ({ taken, own }) => bodySize(taken) >= Math.max(SUCCESSOR.marks, bodySize(own) * A_PART),
  );
  const together = marksFrom(...large.map(({ taken }) => taken));
  return bodySize(together) * 2 > bodySize(target.marks) ? large.map(({ source }) => source) : [];
}

/** Of texts that are restricted alike, a few stand for all, so a sentence in every note costs no more. */
const ALIKE = 8;
const MOST_NEIGHBOURS = 24;
/** Looking up one source's marks can cost as much as going through this many suspects. */
const SUSPECTS_PER_SOURCE = 20;
/** Reading so many costs less than going through the holders of a line that every note has. */
const FEW_SOURCES = 50;
const EMPTY_FILE = digest('sha256', '');

/** A file with no text is released by a mark of its bytes. */
export const marksToRelease = ({ marks, sketch: { hash } }: Text): Marks =>
  marksFrom(marks, hash ? [Number.parseInt(hash.slice(0, 8), 16)] : []);

/** Whether other texts have enough of this one for any test here to pass. Of most notes they don't. */
export function mayResembleAnother(sketches: Sketches, sketch: Sketch): boolean {
  const { own, shared } = sketches.index().talliesOf(sketch.id);
  const maySucceed =
    shared.body >= Math.max(SUCCESSOR.marks, own.body * SUCCESSOR.share) && sketches.hasGoneIntoOthers();
  return sketches.index().mostlyShared.has(sketch.id) || maySucceed || sketches.hasTwin(sketch);
}

/** The first few of each kind. */
function fewOfEachKind<Item>(items: Iterable<Item>, kindOf: (item: Item) => number): Item[] {
  const kinds = new Map<number, Item[]>();
  for (const item of items) {
    const few = kinds.get(kindOf(item));
    if (!few) kinds.set(kindOf(item), [item]);
    else if (few.length < ALIKE) few.push(item);
  }
  return [...kinds.values()].flat();
}

function oncePerMark<Result>(find: (mark: number) => Result): (mark: number) => Result {
  const found = new Map<number, Result>();
  return (mark) => (found.has(mark) ? found : found.set(mark, find(mark))).get(mark)!;
}

/** The texts that have a part of the target's, most first. */
function neighboursOf(target: Text, holdersOf: (mark: number) => Text[]): Text[] {
  const counts = new Map<Text, number>();
  for (const mark of target.marks)
    for (const holder of holdersOf(mark)) counts.set(holder, (counts.get(holder) ?? 0) + 1);
  return [...counts]
    .filter(([other, held]) => other !== target && held >= target.marks.length * A_PART)
    .toSorted(([, one], [, other]) => other - one)
    .map(([other]) => other);
}

/** The marks of those sources that have any in common with another text. */
function marksOfSharing(sketches: Sketches, sources: Sketch[]): Marks {
  const sharing = sources
    .filter(({ id }) => sketches.index().talliesOf(id).shared.all > 0)
    .map(({ id }) => sketches.marksOf(id));
  return marksFrom(...sharing.flatMap(({ marks, earlier }) => [marks ?? [], earlier]));
}

/** The ids of all sketches that could have enough of the sources' marks to be copies, and of few others. */
function sharersOf(sketches: Sketches, sources: Sketch[]): number[] {
  const index = sketches.index();
  if (index.mostlyShared.size <= sources.length * SUSPECTS_PER_SOURCE) return [...index.mostlyShared];
  const hits = new Map<number, Tally>();
  for (const mark of marksOfSharing(sketches, sources))
    for (const id of index.holdersOf(mark))
      count(hits.get(id) ?? hits.set(id, { all: 0, body: 0 }).get(id)!, mark);
  return [...hits].filter(([id, held]) => mayBeCopy(index.talliesOf(id).own, held)).map(([id]) => id);
}

/** The other present texts that may be copies of these, and are less restricted than one of them. */
export function suspectsOf(sources: Sketch[], kinds: Restriction[], texts: Texts): Sketch[] {
  const { sketches } = texts;
  if (!texts.hasLooserThan(kinds)) return [];
  const ids = new Set(sources.map(({ id }) => id));
  const hashes = new Set(sources.filter((source) => sketches.hasTwin(source)).map(({ hash }) => hash));
  const twins = [...hashes].flatMap((hash) => sketches.withHash(hash).map(({ id }) => id));
  const ofFew = sources.length <= FEW_SOURCES && marksOfSharing(sketches, sources);
  const isHeld = oncePerMark((mark) =>
    ofFew
      ? holds(ofFew, mark)
      : sketches
          .index()
          .holdersOf(mark)
          .some((id) => ids.has(id)),
  );
  const isSuspect = (text: Text): boolean => {
    if (!kinds.some((kind) => gain(kind, text.restriction))) return false;
    const { marks, sketch } = text;
    return hashes.has(sketch.hash) || mayBeCopy(tallyOf(marks), tallyOf(marks.filter(isHeld)));
  };
  return [...new Set(sharersOf(sketches, sources).concat(twins))]
    .filter((id) => !ids.has(id))
    .toSorted((one, other) => one - other)
    .map((id) => sketches.get(id)!)
    .filter((sketch) => sketch.until === null && isSuspect(texts.of(sketch)));
}

/** For each target, the stricter texts that it is a copy of. */
export function findCopies(targets: Sketch[], texts: Texts): Match[] {
  const { sketches } = texts;
  // These vanished before this version could read them, so whatever came in their stead may be their text.
  const unread = Map.groupBy(
    sketches.gone('unread').filter(({ hash }) => sketches.withHash(hash).every((twin) => twin.until)),
    ({ until }) => until,
  );
  const holdersOf = oncePerMark((mark) => {
    const ids = sketches.index().holdersOf(mark);
    const inOrder = ids.length > 1 ? new Uint32Array(ids).sort() : [];
    return fewOfEachKind(inOrder, texts.kindOf).map((id) => texts.of({ id }));
  });
  return targets
    .filter((sketch) => unread.has(sketch.since) || mayResembleAnother(sketches, sketch))
    .map(texts.of)
    .filter(({ restriction }) => texts.isExposed(restriction))
    .flatMap((target): Match[] => {
      const { hash, path, since } = target.sketch;
      const { released } = target;
      const stricter = (others: Text[]): Text[] =>
        fewOfEachKind(
          others.filter((other) => other.sketch.path !== path && gain(other.restriction, target.restriction)),
          ({ sketch }) => texts.kindOf(sketch.id),
        );
      if (released.length > 0 && marksToRelease(target).every((mark) => holds(released, mark))) return [];
      const isNew = released.length === 0;
      const twins = isNew && hash !== EMPTY_FILE ? stricter(sketches.withHash(hash).map(texts.of)) : [];
      const neighbours = neighboursOf(target, holdersOf);
      const alike = sourcesOf(target, stricter(neighbours), neighbours.slice(0, MOST_NEIGHBOURS));
      const sources = [...new Set([...twins, ...alike])];
      if (sources.length > 0) return sources.map((source) => ({ source, target, evidence: 'text' }));
      const replaced = isNew ? stricter(unread.get(since)?.map(texts.of) ?? []) : [];
      return replaced.map((source) => ({ source, target, evidence: 'timing' }));
    });
}
