import type { Language } from '../protocol/jobs.ts';
import { isStopWord } from './languages.ts';
import { charactersAndPairs, isSyllabic, segment, words } from './words.ts';

export interface Keyword {
  word: string;
  /** 1 for a word. The characters and pairs of a syllabic word each count for less. */
  share: number;
}

const MOST_KEYWORDS = 96;
const CHARACTER_SHARE = 0.4;
const PAIR_SHARE = 0.4;

/** What a question is about. The Vault and the Brain both call this, so their lists line up. */
export function keywords(question: string, language: Language): Keyword[] {
  const all = words(question);
  const telling = all.flatMap((word) => withoutStopWords(word, language));
  const shares = new Map<string, number>();
  for (const word of telling.length > 0 ? telling : all) {
    if (isSyllabic(word)) {
      const { characters, pairs } = charactersAndPairs(word);
      for (const character of characters) shares.set(character, CHARACTER_SHARE);
      for (const pair of pairs) shares.set(pair, PAIR_SHARE);
    } else shares.set(word, 1);
  }
  return Array.from(shares, ([word, share]) => ({ word, share })).slice(0, MOST_KEYWORDS);
}

/** Such as "what is it?", or "The Who". */
export function isOnlyStopWords(asked: Keyword[], language: Language): boolean {
  return asked.every(({ word }) => isStopWord(word, language));
}

function withoutStopWords(word: string, language: Language): string[] {
  if (!isSyllabic(word)) return isStopWord(word, language) ? [] : [word];
  const kept = segment(word).map((part) => (isStopWord(part, language) ? ' ' : part));
  return kept.join('').split(' ').filter(Boolean);
}

/** BM25's inverse document frequency. */
export function rarity(frequency: number, passages: number): number {
  return Math.log(1 + (passages - frequency + 0.5) / (frequency + 0.5));
}
