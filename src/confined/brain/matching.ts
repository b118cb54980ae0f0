import type { Language } from '../../protocol/jobs.ts';
import { formsCompounds, stem } from '../../text/languages.ts';
import { fold, isSyllabic, isUnspaced, wordsOfFolded } from '../../text/words.ts';

/** For each keyword, how well a text holds it, from 0 to 1. */
export type Matches = number[];

/** The shortest start or end that two words must share to count as related. */
const SHORTEST_PART = 5;
const PART_MATCH = 0.6;
/** A long word is also looked for by its runs of four letters, of which a text must hold more than half. */
const GRAM = 4;
const GRAM_MATCH = 0.8;

/**
 * How well each text holds the keywords. A shared start or end counts for something, which catches
 * compounds, misspellings and the forms that a stemmer misses.
 */
export function match(keywords: string[], texts: string[], language: Language): Matches[] {
  const folded = texts.map(fold);
  const together = folded.join('\n');
  const matchers = keywords.map((word) =>
    isSyllabic(word) || isUnspaced(word) ? word : matcherOf(stem(word, language), together, language),
  );
  const needsStems = matchers.some((matcher) => typeof matcher !== 'string');
  return folded.map((text) => {
    const stems = needsStems ? wordsOfFolded(text).map((word) => stem(word, language)) : [];
    return matchers.map((matcher) =>
      typeof matcher === 'string' ? Number(text.includes(matcher)) : matcher(text, stems),
    );
  });
}

function matcherOf(
  whole: string,
  passage: string,
  language: Language,
): (text: string, stems: string[]) => number {
  if (/\d/.test(whole)) return (_, stems) => Number(stems.includes(whole));
  if (whole.length < SHORTEST_PART) {
    const isPart = whole.length === GRAM && formsCompounds(language);
    const isEndOf = (other: string): boolean => other.startsWith(whole) || other.endsWith(whole);
    return (_, stems) => (stems.includes(whole) ? 1 : isPart && stems.some(isEndOf) ? PART_MATCH : 0);
  }
  const partLength = Math.max(SHORTEST_PART, Math.ceil(whole.length / 2));
  const ends = [whole.slice(0, partLength), whole.slice(-Math.max(partLength, SHORTEST_PART + 1))];
  const parts = ends.filter((part) => passage.includes(part));
  const allGrams = whole.length - GRAM + 1;
  const grams: string[] = [];
  for (let at = 0; at < allGrams; at++)
    if (passage.includes(whole.slice(at, at + GRAM))) grams.push(whole.slice(at, at + GRAM));

  return (text, stems) => {
    if (stems.includes(whole)) return 1;
    const shared = grams.filter((gram) => text.includes(gram)).length / allGrams;
    return Math.max(
      shared > 0.5 ? shared * GRAM_MATCH : 0,
      parts.some((part) => text.includes(part)) ? PART_MATCH : 0,
    );
  };
}

interface Signs {
  /** The share of the question that stands in or near the sentence. */
  nearby: number;
  /** The share of the question that is names which the passage lacks. */
  missingNames: number;
  /** These two are measured in words that only one passage holds. */
  searchScore: number;
  questionWeight: number;
  passages: number;
}

const FOR = { base: 0.61, nearby: 1.2, searchScore: 0.42 };
/** A longer question and a larger vault both make a high score likelier by chance. */
const AGAINST = { missingNames: 0.6, questionWeight: 0.4, vaultSize: 0.06 };
const SMALL_VAULT_PASSAGES = 200;

/** How sure it is that a place speaks of the question at all; 1 is just enough. */
export function evidenceOf({ nearby, missingNames, searchScore, questionWeight, passages }: Signs): number {
  return (
    FOR.base +
    FOR.nearby * nearby +
    FOR.searchScore * searchScore -
    AGAINST.missingNames * missingNames -
    AGAINST.questionWeight * Math.log(questionWeight) -
    AGAINST.vaultSize * Math.log(Math.max(1, passages / SMALL_VAULT_PASSAGES))
  );
}
