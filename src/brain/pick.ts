import type { JobInput } from '../protocol/jobs.ts';
import { isOnlyStopWords, keywords } from '../text/keywords.ts';
import { type Candidate, scoreSentences } from './score.ts';

/** How far below the best sentence's score another may be, and still be sent with it. */
const MARGIN = { sameDocument: 5, afterFullAnswer: 2, otherDocument: 1.5, prose: 6 };
/** A long sentence is prose, where an answer often runs on into the next one. A note's short lines stand alone. */
const PROSE_CHARACTERS = 80;
const MOST_PICKS = 64;

/** The sentences that answer the question, best first; none when no passage covers it. */
export function pickSentences(input: JobInput<'brain', 'pick'>): [number, number][] {
  const asked = keywords(input.question, input.statistics.language);
  if (asked.length === 0) return [];
  const candidates = scoreSentences(asked, input).sort((first, second) => second.score - first.score);
  const best = candidates.find(({ mayAnswer }) => mayAnswer);
  if (!best || best.evidence() < 1) return [];
  if (best.completeness < 1 && isOnlyStopWords(asked, input.statistics.language)) return [];

  const clauses = candidates.filter((other) => other.passage === best.passage && other.whole === best.whole);
  const listed = best.text.endsWith(':') ? candidates.filter((other) => isLinked(other, best)) : [];
  const others = candidates
    .filter((other) => isRival(other, best) || isLinked(other, best) || mayRunOn(other, best))
    .sort((first, second) => worth(second) - worth(first));
  const picked: Candidate[] = [];
  let room = input.characters + 1;
  for (const candidate of [best, ...clauses, ...listed, ...others]) {
    if (candidate.text.length + 1 > room || picked.some(({ text }) => text === candidate.text)) continue;
    picked.push(candidate);
    room -= candidate.text.length + 1;
  }
  // What is left without the best sentence would be a disclosure and no answer.
  if (picked[0] !== best) return [];
  return [...Map.groupBy(picked.slice(0, MOST_PICKS), ({ passage, whole }) => `${passage} ${whole}`).values()]
    .flatMap((pieces) => pieces.sort((first, second) => first.sentence - second.sentence))
    .map(({ passage, sentence }) => [passage, sentence]);
}

/** Of two sentences that are about as likely, the shorter leaves room for a third. */
function worth({ score, text }: Candidate): number {
  return score - Math.log(text.length) / 2;
}

/** Whether it stands next to a best sentence that leaves some of the question open. */
function mayRunOn(other: Candidate, best: Candidate): boolean {
  const isBeside = other.passage === best.passage && Math.abs(other.sentence - best.sentence) === 1;
  const isOpen = best.completeness < 1 && best.text.length >= PROSE_CHARACTERS;
  return isBeside && isOpen && other.fitsShape && other.score >= best.score - MARGIN.prose;
}

/** Whether it could be the answer as well as the best one. Everything that leaves is a disclosure. */
function isRival(other: Candidate, best: Candidate): boolean {
  const isUnderAskedHeading = other.isAskedByHeading && other.passage === best.passage && other.fitsShape;
  if (!other.isOnPoint && !isUnderAskedHeading) return false;
  let margin = best.completeness === 1 && !isUnderAskedHeading ? MARGIN.afterFullAnswer : MARGIN.sameDocument;
  if (other.document !== best.document) margin = MARGIN.otherDocument;
  return other.score >= best.score - margin;
}

/** Whether the best sentence leads into it, or one of the two says "it" or "this" of the other. */
function isLinked(other: Candidate, best: Candidate): boolean {
  if (other.passage !== best.passage) return false;
  const distance = other.sentence - best.sentence;
  if (distance === -1) return best.refersBack && !best.isAskedByHeading;
  return (
    distance === 1 &&
    (best.text.endsWith(':') || (other.refersBack && other.fitsShape && best.completeness < 1))
  );
}
