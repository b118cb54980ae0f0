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
export const A_PART = 0.1;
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
export const mayBeCopy = (marks: Marks, hits: Marks): boolean =>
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
export function sourcesOf(target: Text, sources: Text[], neighbours: Text[]): Text[] {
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
