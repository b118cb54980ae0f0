import type { Language } from '../protocol/jobs.ts';
import { stem } from '../text/languages.ts';
import { fold, isSyllabic, words } from '../text/words.ts';

/** The shortest start or end that two words must share to count as related. */
const SHORTEST_PART = 5;
const PART_MATCH = 0.6;
/** A long word is also looked for by its runs of four letters, of which a text must hold more than half. */
const GRAM = 4;
const LEAST_GRAMS = 0.51;
const GRAM_MATCH = 0.8;

/**
 * Gives, for a text, how well it holds each keyword, from 0 to 1. A shared start or end counts for
 * something, which catches compounds, misspellings and the forms that a stemmer misses.
 */
export function createMatcher(keywords: string[], language: Language): (text: string) => number[] {
  const wanted = keywords.map((word) => {
    const whole = stem(word, language);
    const isLong = whole.length >= SHORTEST_PART && !/\d/.test(whole);
    const partLength = Math.max(SHORTEST_PART, Math.ceil(whole.length / 2));
    const parts = isLong
      ? [whole.slice(0, partLength), whole.slice(-Math.max(partLength, SHORTEST_PART + 1))]
      : [];
    const grams = isLong
      ? Array.from({ length: whole.length - GRAM + 1 }, (_, at) => whole.slice(at, at + GRAM))
      : [];
    return { word, whole, parts, grams, syllabic: isSyllabic(word) };
  });
  const initials = new Set(wanted.flatMap(({ word, syllabic }) => (syllabic ? [] : word.charCodeAt(0))));

  return (text) => {
    const folded = fold(text);
    const candidates =
      initials.size > 0 ? words(folded).filter((word) => initials.has(word.charCodeAt(0))) : [];
    const stems = candidates.map((word) => stem(word, language));
    return wanted.map(({ word, whole, parts, grams, syllabic }) => {
      if (syllabic ? folded.includes(word) : stems.includes(whole)) return 1;
      const shared = grams.filter((gram) => folded.includes(gram)).length / (grams.length || 1);
      return Math.max(
        shared >= LEAST_GRAMS ? shared * GRAM_MATCH : 0,
        parts.some((part) => folded.includes(part)) ? PART_MATCH : 0,
      );
    });
  };
}
