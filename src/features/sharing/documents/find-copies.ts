import { hash as digest } from 'node:crypto';
import { holds, isBody, type Marks, marksFrom } from '../../../protocol/marks.ts';
import type { Followed, Sketch } from '../../../store/sketches.ts';
import { gain, type Restriction } from './restrictions.ts';

/** A sketch, with all that comparing it needs. */
export interface Text extends Sketch {
  marks: Marks;
  earlier: Marks;
  released: Marks;
  isRead: boolean;
  isFollowed: boolean;
  restriction: Restriction;
}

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
const mayBeCopy = (marks: Marks, hits: Marks): boolean =>
  bodySize(hits) * 2 > bodySize(marks) || hits.length >= marks.length * WITH_FRAME;

/**
 * What two texts share only because they come from one template. It shows in other notes that have it too, each
 * with text of its own and none with the source's. Notes that came later than both could be copies themselves.
 */
function boilerplate(shared: Marks, source: Text, target: Text, neighbours: Text[]): Marks {
  const isPiece = shared.length >= target.marks.length * NEARLY_ALL;
  const witnesses = [target, ...neighbours].filter((other) => {
    if (other === source || other.until !== null || other.isFollowed) return false;
    if (other.since > source.since && other.since >= target.since) return false;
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
    if (taken.length >= NEARLY_ALL * Math.min(own.length, theirs.length) && mayBeCopy(own, taken))
      return true;
    const isEnough = body >= SUCCESSOR.marks && body >= bodySize(own) * SUCCESSOR.share;
    return source.until !== null && isEnough && body * 2 > bodySize(theirs);
  });
  if (alone.length > 0) return alone.map(({ source }) => source);
  const large = parts.filter(
    ({ taken, own }) => bodySize(taken) >= Math.max(SUCCESSOR.marks, bodySize(own) * A_PART),
  );
  const together = marksFrom(...large.map(({ taken }) => taken));
  return bodySize(together) * 2 > bodySize(target.marks) ? large.map(({ source }) => source) : [];
}

/** Texts are looked up in groups of this many marks. A group costs one pass over the sketches. */
const MARKS_PER_GROUP = 400_000;
/** Of texts that are restricted alike, a few stand for all, so a sentence in every note costs no more. */
const ALIKE = 8;
const MOST_NEIGHBOURS = 24;
const FILTER_BITS = 23;
const EMPTY_FILE = digest('sha256', '');

const kindOf = ({ restriction, until, isFollowed }: Text): string =>
  `${restriction.key} ${until === null} ${isFollowed}`;

/** A file with no text is released by a mark of its bytes. */
export const marksToRelease = ({ marks, hash }: Text): Marks =>
  marksFrom(marks, hash ? [Number.parseInt(hash.slice(0, 8), 16)] : []);

/** A quick test that passes every mark of these texts, and few others. */
function filterFor(texts: Text[]): (mark: number) => boolean {
  const seen = new Uint8Array(2 ** FILTER_BITS);
  for (const { marks, earlier } of texts)
    for (const list of [marks, earlier]) for (const mark of list) seen[mark >>> (32 - FILTER_BITS)] = 1;
  return (mark) => seen[mark >>> (32 - FILTER_BITS)] === 1;
}

function* groupsOf(texts: Text[]): Generator<Text[]> {
  for (let start = 0, end = 0; start < texts.length; start = end) {
    for (let size = 0; size < MARKS_PER_GROUP && end < texts.length;) size += texts[end++]!.marks.length;
    yield texts.slice(start, end);
  }
}

function holdersOf(group: Text[], texts: Text[]): Map<number, Text[]> {
  const mayBeWanted = filterFor(group);
  const holders = new Map<number, Text[]>();
  for (const { marks } of group) for (const mark of marks) holders.set(mark, []);
  for (const alike of Map.groupBy(texts, kindOf).values()) {
    const members = new Set(alike);
    for (const text of alike)
      for (const marks of [text.marks, text.earlier])
        for (let at = 0; at < marks.length; at++) {
          const list = mayBeWanted(marks[at]!) && holders.get(marks[at]!);
          if (list && (list.length < ALIKE || !members.has(list.at(-ALIKE)!))) list.push(text);
        }
  }
  return holders;
}

/** The texts that have a part of the target's, most first. */
function neighboursOf(target: Text, holders: Map<number, Text[]>): Text[] {
  const counts = new Map<Text, number>();
  for (const mark of target.marks)
    for (const holder of holders.get(mark)!) counts.set(holder, (counts.get(holder) ?? 0) + 1);
  return [...counts]
    .filter(([other, count]) => other !== target && count >= target.marks.length * A_PART)
    .toSorted(([, one], [, other]) => other - one)
    .map(([other]) => other);
}

/** The present texts that may be copies of these, and are less restricted than one of them. */
export function suspectsOf(sources: Text[], texts: Text[]): Text[] {
  const suspects = [...groupsOf(sources)].flatMap((group) => {
    const kinds = [...new Map(group.map(({ restriction }) => [restriction.key, restriction])).values()];
    const looser = texts.filter(
      ({ until, restriction }) => until === null && kinds.some((kind) => gain(kind, restriction)),
    );
    if (looser.length === 0) return [];
    const [isHeld, hashes] = [filterFor(group), new Set(group.map(({ hash }) => hash))];
    return looser.filter(({ marks, hash }) => hashes.has(hash) || mayBeCopy(marks, marks.filter(isHeld)));
  });
  return [...new Set(suspects)];
}

/** For each target, the stricter texts that it is a copy of. */
export function findCopies(targets: Text[], texts: Text[]): Match[] {
  const byHash = Map.groupBy(texts, ({ hash }) => hash);
  const kinds = [...new Map(texts.map(({ restriction }) => [restriction.key, restriction])).values()];
  const exposed = targets.filter(({ restriction }) => kinds.some((kind) => gain(kind, restriction)));
  // These vanished before this version could read them, so whatever came in their stead may be their text.
  const unread = texts.filter(
    ({ isRead, until, hash }) => !isRead && until && byHash.get(hash)!.every((twin) => twin.until),
  );
  return [...groupsOf(exposed)].flatMap((group) => {
    const holders = holdersOf(group, texts);
    return group.flatMap((target): Match[] => {
      const stricter = (others: Text[]): Text[] => {
        const found = others.filter(
          ({ path, restriction }) => path !== target.path && gain(restriction, target.restriction),
        );
        return [...Map.groupBy(found, kindOf).values()].flatMap((alike) => alike.slice(0, ALIKE));
      };
      const { hash, released, since } = target;
      if (released.length > 0 && marksToRelease(target).every((mark) => holds(released, mark))) return [];
      const isNew = released.length === 0;
      const twins = isNew && hash && hash !== EMPTY_FILE ? stricter(byHash.get(hash)!) : [];
      const neighbours = neighboursOf(target, holders);
      const alike = sourcesOf(target, stricter(neighbours), neighbours.slice(0, MOST_NEIGHBOURS));
      const sources = [...new Set([...twins, ...alike])];
      if (sources.length > 0) return sources.map((source) => ({ source, target, evidence: 'text' }));
      const replaced = isNew ? stricter(unread.filter(({ until }) => until === since)) : [];
      return replaced.map((source) => ({ source, target, evidence: 'timing' }));
    });
  });
}
