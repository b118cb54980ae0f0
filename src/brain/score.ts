import type { JobInput } from '../protocol/jobs.ts';
import { type Keyword, rarity } from '../text/keywords.ts';
import { answerShape, narrowingWord } from './answer-shape.ts';
import { createMatcher } from './matching.ts';

export interface Candidate {
  passage: number;
  sentence: number;
  document: number;
  text: string;
  /** How well it answers, beside the other sentences. */
  score: number;
  /** How much of the question it and its passage and document hold; about 1 for all of it. */
  evidence: number;
  /** How much of the question it holds with its heading alone. */
  completeness: number;
  /** Whether its own words hold some of the question, leaving aside what its heading already says. */
  isOnPoint: boolean;
  /** Whether the heading holds the whole question, as with "shopping list". */
  isAskedByHeading: boolean;
  /** False when the question asks for a number, a time or a place, and it has none. */
  fitsShape: boolean;
  refersBack: boolean;
}

/** For each keyword, how well a text holds it. */
type Matches = number[];

interface MatchedPassage {
  heading: Matches;
  sentences: Matches[];
  anywhere: Matches;
}

/** In a vault of a few notes every word looks common, so rarity is reckoned as if there were more. */
const UNSEEN_PASSAGES = 30;
/** What a keyword is worth when it is not in the sentence but near it. */
const CONTEXT = { heading: 0.5, referredTo: 0.7, previous: 0.4, next: 0.5, passage: 0.2 };
/** A sentence that opens like this is about something in the one before. */
const REFERS_BACK =
  /^(?:\S+ ){0,3}?(?:he|she|it|they|his|her|its|their|this|these|such|er|sie|seine?|ihre?|dies\w*|il|elle|ils)\b|^.{0,4}[他她它这该其此]/i;
/** Half of a long question is less likely to be matched by chance than half of a short one. */
const USUAL_RARE_WORDS = 4;
const LENGTH_EFFECT = 0.3;
const SEARCH_RANK_WEIGHT = 0.3;
const WRONG_SHAPE = 0.75;
/** Other things equal, prose reads better as an answer than a caption or a line of code. */
const FULL_SENTENCE = /[.!?。！？:]["'”’)]?$/;
const FRAGMENT = 0.93;

export function scoreSentences(
  asked: Keyword[],
  { question, passages, statistics }: JobInput<'brain', 'pick'>,
): Candidate[] {
  const words = asked.map(({ word }) => word);
  const matched = passages.map((passage): MatchedPassage => {
    const match = createMatcher(words, passage.language);
    const heading = match(passage.heading);
    const sentences = passage.sentences.map(({ text }) => match(text));
    const anywhere = heading.map((held, keyword) =>
      Math.max(held, ...sentences.map((row) => row[keyword] ?? 0)),
    );
    return { heading, sentences, anywhere };
  });

  const weights = asked.map(({ share }, keyword) => {
    const frequency = Math.max(1, statistics.frequencies[keyword] ?? 0);
    return share * rarity(frequency, statistics.passages + UNSEEN_PASSAGES);
  });
  // Rarity has found the passage. Within it, how many of the words a sentence holds matters more.
  const evenWeights = weights.map(Math.sqrt);
  const rareWords = sum(weights) / rarity(1, statistics.passages + UNSEEN_PASSAGES);
  const length = (rareWords / USUAL_RARE_WORDS) ** LENGTH_EFFECT;
  const shape = answerShape(question);
  const narrowing = words.indexOf(narrowingWord(question) ?? '');
  const topScore = Math.max(...passages.map(({ score }) => score)) || 1;

  return passages.flatMap(({ document, sentences, score, coverage }, passage) => {
    const matches = matched[passage]!;
    const rank = 1 - SEARCH_RANK_WEIGHT + (SEARCH_RANK_WEIGHT * score) / topScore;
    const inHeading = shareOf(weights, matches.heading);
    const inPassage = shareOf(weights, matches.anywhere);
    const isAskedByHeading = matches.heading.every((held) => held > 0);
    // "Does the cabin have a sauna?" is not answered by a note that is merely about the cabin.
    const sharesOnlyTopic = !isAskedByHeading && inPassage === inHeading;
    // Nor is "wifi at the office" by a note that has a wifi and no office.
    const isElsewhere = matches.anywhere[narrowing] === 0 && matches.anywhere.filter(Boolean).length === 1;

    return sentences.map(({ text }, sentence) => {
      const own = matches.sentences[sentence] ?? [];
      const refersBack = REFERS_BACK.test(text);
      const fitsShape = shape?.test(text) ?? true;
      const near = inContext(matches, sentence, refersBack);
      const completeness = shareOf(
        weights,
        own.map((match, keyword) => Math.max(match, matches.heading[keyword] ?? 0)),
      );
      return {
        passage,
        sentence,
        document,
        text,
        score:
          shareOf(evenWeights, near) *
          rank *
          (fitsShape ? 1 : WRONG_SHAPE) *
          (FULL_SENTENCE.test(text) ? 1 : FRAGMENT),
        evidence:
          isElsewhere || (sharesOnlyTopic && !(shape && fitsShape))
            ? 0
            : (length * ((shareOf(weights, near) + inPassage) / 2 + (coverage ?? inPassage))) / 2,
        completeness,
        isOnPoint: isAskedByHeading ? own.some((match) => match > 0) : completeness > inHeading,
        isAskedByHeading,
        fitsShape,
        refersBack,
      };
    });
  });
}

function inContext(
  { heading, sentences, anywhere }: MatchedPassage,
  at: number,
  refersBack: boolean,
): Matches {
  return anywhere.map((inPassage, keyword) =>
    Math.max(
      sentences[at]?.[keyword] ?? 0,
      CONTEXT.heading * (heading[keyword] ?? 0),
      (refersBack ? CONTEXT.referredTo : CONTEXT.previous) * (sentences[at - 1]?.[keyword] ?? 0),
      CONTEXT.next * (sentences[at + 1]?.[keyword] ?? 0),
      CONTEXT.passage * inPassage,
    ),
  );
}

function shareOf(weights: number[], matches: Matches): number {
  return weights.reduce((held, weight, keyword) => held + weight * (matches[keyword] ?? 0), 0) / sum(weights);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
