import type { Language } from '../protocol/jobs.ts';
import { stem } from '../text/languages.ts';
import { fold, isSyllabic, words } from '../text/words.ts';

/** The shortest start or end that two words must share to count as related. */
const SHORTEST_PART = 5;
const PART_MATCH = 0.6;

/**
 * Gives, for a text, how well it holds each keyword, from 0 to 1. A shared start or end counts for
 * something, which catches compounds and the forms that a stemmer misses.
 */
export function createMatcher(keywords: string[], language: Language): (text: string) => number[] {
  const wanted = keywords.map((word) => {
    const whole = stem(word, language);
    const isLong = whole.length >= SHORTEST_PART && !/\d/.test(whole);
    const partLength = Math.max(SHORTEST_PART, Math.ceil(whole.length / 2));
    const parts = isLong
      ? [whole.slice(0, partLength), whole.slice(-Math.max(partLength, SHORTEST_PART + 1))]
      : [];
    return { word, whole, parts, syllabic: isSyllabic(word) };
  });
  const initials = new Set(wanted.flatMap(({ word, syllabic }) => (syllabic ? [] : word.charCodeAt(0))));

  return (text) => {
    const folded = fold(text);
    const candidates =
      initials.size > 0 ? words(folded).filter((word) => initials.has(word.charCodeAt(0))) : [];
    const stems = candidates.map((word) => stem(word, language));
    return wanted.map(({ word, whole, parts, syllabic }) => {
      if (syllabic ? folded.includes(word) : stems.includes(whole)) return 1;
      return parts.some((part) => folded.includes(part)) ? PART_MATCH : 0;
    });
  };
}
