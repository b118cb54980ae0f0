import { hash as digest } from 'node:crypto';
import { holds, marksFrom, type Marks } from '../../../protocol/marks.ts';
import { A_PART, type Match, mayBeCopy, sourcesOf, type Text } from './likeness.ts';
import { gain } from './restrictions.ts';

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
