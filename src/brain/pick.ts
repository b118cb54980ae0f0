import type { JobInput } from '../protocol/jobs.ts';
import { isOnlyStopWords, keywords } from '../text/keywords.ts';
import { isUnfinished } from '../text/sentences.ts';
import { type Candidate, scoreSentences } from './score.ts';

/** With less evidence than this, a passage is taken to be about something else. */
const LEAST_EVIDENCE = 0.35;
/** How close to the best sentence's score another must come to be sent with it. */
const SHARE_NEEDED = { samePassage: 0.45, sameDocument: 0.6, afterFullAnswer: 0.8, otherDocument: 0.9 };
/** A long sentence is prose, where an answer often runs on into the next one. A note's short lines stand alone. */
const PROSE = { characters: 80, shareNeeded: 0.35 };
const MOST_PICKS = 64;

/** The sentences that answer the question, best first; none when no passage covers it. */
export function pickSentences(input: JobInput<'brain', 'pick'>): [number, number][] {
  const asked = keywords(input.question, input.statistics.language);
  if (asked.length === 0) return [];
  const candidates = scoreSentences(asked, input).sort((first, second) => second.score - first.score);
  const best = candidates.find(({ evidence }) => evidence > 0);
  if (!best || best.evidence < LEAST_EVIDENCE) return [];
  if (best.completeness < 1 && isOnlyStopWords(asked, input.statistics.language)) return [];

  const linked = candidates.filter((other) => isLinked(other, best));
  const rivals = candidates.filter((other) => isRival(other, best));
  const sentenceOf = ({ passage, sentence }: Candidate): string => {
    const pieces = input.passages[passage]!.sentences.slice(0, sentence);
    return `${passage} ${pieces.findLastIndex(({ text }) => !isUnfinished(text))}`;
  };
  const clauses = candidates.filter(
    (other) => other.passage === best.passage && sentenceOf(other) === sentenceOf(best),
  );
  const beside = candidates.filter((other) => mayRunOn(other, best));
  const others = best.text.endsWith(':') ? [...linked, ...rivals] : [...rivals, ...linked];
  const picked: Candidate[] = [];
  let room = input.characters + 1;
  for (const candidate of [best, ...clauses, ...others, ...beside]) {
    if (candidate.text.length + 1 > room || picked.some(({ text }) => text === candidate.text)) continue;
    picked.push(candidate);
    room -= candidate.text.length + 1;
  }
  // What is left without the best sentence would be a disclosure and no answer.
  if (picked[0] !== best) return [];
  return [...Map.groupBy(picked.slice(0, MOST_PICKS), sentenceOf).values()]
    .flatMap((pieces) => pieces.sort((first, second) => first.sentence - second.sentence))
    .map(({ passage, sentence }) => [passage, sentence]);
}

/** Whether it stands next to a best sentence that leaves some of the question open. */
function mayRunOn(other: Candidate, best: Candidate): boolean {
  const isBeside = other.passage === best.passage && Math.abs(other.sentence - best.sentence) === 1;
  const isOpen = best.completeness < 1 && best.text.length >= PROSE.characters;
  return isBeside && isOpen && other.fitsShape && other.score >= best.score * PROSE.shareNeeded;
}

/** Whether it could be the answer as well as the best one. Everything that leaves is a disclosure. */
function isRival(other: Candidate, best: Candidate): boolean {
  const isUnderAskedHeading = other.isAskedByHeading && other.passage === best.passage && other.fitsShape;
  if (!other.isOnPoint && !isUnderAskedHeading) return false;
  let share = other.passage === best.passage ? SHARE_NEEDED.samePassage : SHARE_NEEDED.sameDocument;
  if (best.completeness === 1 && !isUnderAskedHeading) share = SHARE_NEEDED.afterFullAnswer;
  if (other.document !== best.document) share = SHARE_NEEDED.otherDocument;
  return other.score >= best.score * share;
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
