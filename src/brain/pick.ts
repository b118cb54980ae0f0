import type { JobInput } from '../protocol/jobs.ts';
import { keywords, rarity } from '../text/keywords.ts';
import { answerShape } from './answer-shape.ts';
import { createMatcher } from './matching.ts';

type PickInput = JobInput<'brain', 'pick'>;

interface Candidate {
  position: [passage: number, sentence: number];
  document: number;
  text: string;
  /** The share of the question that its passage holds. */
  coverage: number;
  score: number;
}

/** In a vault of a few notes every word looks common, so rarity is reckoned as if there were more. */
const UNSEEN_PASSAGES = 30;
/** What a keyword is worth when it is not in the sentence but in its heading, beside it, or elsewhere in its passage. */
const CONTEXT = { heading: 0.5, previous: 0.45, next: 0.3, passage: 0.2 };
const SEARCH_RANK_WEIGHT = 0.3;
const WRONG_SHAPE = 0.75;
/** Below this share of the question, a passage is taken to be about something else. */
const LEAST_COVERAGE = 0.4;
/** How close to the best sentence another must come to be sent with it. */
const SAME_DOCUMENT_SHARE = 0.55;
const OTHER_DOCUMENT_SHARE = 0.9;
const MOST_PICKS = 64;

/** The sentences that answer the question, best first; none when no passage covers it. */
export function pickSentences(input: PickInput): [number, number][] {
  const candidates = scoreSentences(input).sort((first, second) => second.score - first.score);
  const [best] = candidates;
  if (!best || best.coverage < LEAST_COVERAGE) return [];

  const picked: Candidate[] = [];
  let room = input.characters + 1;
  for (const candidate of candidates) {
    const share = candidate.document === best.document ? SAME_DOCUMENT_SHARE : OTHER_DOCUMENT_SHARE;
    if (candidate.score < share * best.score || candidate.text.length + 1 > room) continue;
    if (picked.some(({ text }) => text === candidate.text)) continue;
    picked.push(candidate);
    room -= candidate.text.length + 1;
  }
  return picked.slice(0, MOST_PICKS).map(({ position }) => position);
}

function scoreSentences({ question, passages, statistics }: PickInput): Candidate[] {
  const asked = keywords(question, statistics.language);
  const weights = asked.map(
    ({ share }, at) =>
      share * rarity(Math.max(1, statistics.frequencies[at] ?? 0), statistics.passages + UNSEEN_PASSAGES),
  );
  const total = weights.reduce((sum, weight) => sum + weight, 0);
  if (total <= 0) return [];
  const shareOf = (match: (keyword: number) => number): number =>
    weights.reduce((sum, weight, keyword) => sum + weight * match(keyword), 0) / total;
  const shape = answerShape(question);
  const topScore = Math.max(...passages.map(({ score }) => score)) || 1;

  return passages.flatMap((passage, passageIndex) => {
    const match = createMatcher(
      asked.map(({ word }) => word),
      passage.language,
    );
    const heading = match(passage.heading);
    const rows = passage.sentences.map(({ text }) => match(text));
    const anywhere = heading.map((held, keyword) => Math.max(held, ...rows.map((row) => row[keyword] ?? 0)));
    const coverage = shareOf((keyword) => anywhere[keyword] ?? 0);

    return passage.sentences.map(({ text }, at): Candidate => {
      const held = shareOf((keyword) =>
        Math.max(
          rows[at]?.[keyword] ?? 0,
          CONTEXT.heading * (heading[keyword] ?? 0),
          CONTEXT.previous * (rows[at - 1]?.[keyword] ?? 0),
          CONTEXT.next * (rows[at + 1]?.[keyword] ?? 0),
          CONTEXT.passage * (anywhere[keyword] ?? 0),
        ),
      );
      const rank = 1 - SEARCH_RANK_WEIGHT + (SEARCH_RANK_WEIGHT * passage.score) / topScore;
      const score = held * rank * (shape && !shape.test(text) ? WRONG_SHAPE : 1);
      return { position: [passageIndex, at], document: passage.document, text, coverage, score };
    });
  });
}
