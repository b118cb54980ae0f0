import type { JobInput, JobOutput, Language } from '../protocol/jobs.ts';
import { keywords, rarity } from '../text/keywords.ts';
import { guessLanguage, stem } from '../text/languages.ts';
import { words } from '../text/words.ts';
import { type Entry, type PassageIndex, VIEW_BITS } from './passage-index.ts';

const DEFAULT_LIMIT = 5;
/** BM25's k1 and b, at their usual values. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
/** Words that start alike count for something, which catches compounds and the forms that a stemmer misses. */
const LONG_WORD = /^[\p{L}\p{M}]{5,}$/u;
const FAMILY_LETTERS = 6;
const FAMILY_WEIGHT = 0.6;
/** The relatives of a common word are slow to list and tell little. */
const COMMON_SHARE = 0.02;
const FEW_PASSAGES = 30;

type InScope = (entry: Entry) => boolean;
type Lookup = 'occurrences' | 'compounds';
type Match = { entry: Entry; count: number };
/** A keyword's passages, its weight, and how much of that weight a document with one of them holds. */
type Asked = { matches: Match[]; weight: number; held: number };

/**
 * BM25 over the passages in scope. FTS5's own `bm25()` counts every row, so with it a hidden document
 * would change the order of the visible ones. Here FTS5 only says where a term occurs.
 */
export function search(
  index: PassageIndex,
  input: JobInput<'vault', 'search'>,
): JobOutput<'vault', 'search'> {
  const bitmap = Buffer.from(input.scope, 'base64');
  const viewBit = VIEW_BITS[input.view];
  const inScope: InScope = ({ document, views }) =>
    (views & viewBit) !== 0 && ((bitmap[document >> 3] ?? 0) & (1 << (document & 7))) !== 0;

  const { passages, averageLength, languages } = survey(index, inScope);
  // A short question has few stop words to tell its language by, so it leans to those of the documents.
  const headStart = new Map(Array.from(languages, ([language, count]) => [language, 0.5 + count / passages]));
  const language = guessLanguage(words(input.question), headStart);

  const find = (word: string, as: Lookup): Match[] => findMatches(index, word, as, languages.keys(), inScope);
  const scores = new Map<Entry, number>();
  const credit = ({ entry, count }: Match, weight: number): void => {
    const damping = SATURATION * (1 - LENGTH_EFFECT + (LENGTH_EFFECT * entry.length) / averageLength);
    scores.set(entry, (scores.get(entry) ?? 0) + (weight * count * (SATURATION + 1)) / (count + damping));
  };
  const asked = keywords(input.question, language).map(({ word, share }): Asked => {
    const exact = find(word, 'occurrences');
    const weight = share * rarity(Math.max(1, exact.length), passages);
    for (const match of exact) credit(match, weight);
    if (!LONG_WORD.test(word) || exact.length > passages * COMMON_SHARE + FEW_PASSAGES)
      return { matches: exact, weight, held: weight };

    const family = find(word.slice(0, FAMILY_LETTERS).toWellFormed(), 'compounds');
    const familyWeight = FAMILY_WEIGHT * rarity(Math.max(family.length, exact.length), passages);
    const credited = new Set(exact.map(({ entry }) => entry));
    for (const match of family) if (!credited.has(match.entry)) credit(match, familyWeight);
    return exact.length > 0
      ? { matches: exact, weight, held: weight }
      : { matches: family, weight, held: familyWeight };
  });

  return {
    passages: best(scores, input.limit ?? DEFAULT_LIMIT).map(([entry, score]) => ({
      ...index.passage(entry, score),
      coverage: coverage(asked, entry.document),
    })),
    statistics: { language, passages, frequencies: asked.map(({ matches }) => matches.length) },
  };
}

function coverage(asked: Asked[], document: number): number {
  const found = asked.filter(({ matches }) => matches.some(({ entry }) => entry.document === document));
  return found.reduce((sum, { held }) => sum + held, 0) / asked.reduce((sum, { weight }) => sum + weight, 0);
}

function survey(
  index: PassageIndex,
  inScope: InScope,
): { passages: number; averageLength: number; languages: Map<Language, number> } {
  const languages = new Map<Language, number>();
  let passages = 0;
  let length = 0;
  for (const entry of index.entries.values()) {
    if (!inScope(entry)) continue;
    passages += 1;
    length += entry.length;
    languages.set(entry.language, (languages.get(entry.language) ?? 0) + 1);
  }
  return { passages, averageLength: length / passages, languages };
}

/** Each passage is asked for the word as its own language stems it, so a wrong guess of language loses no match. */
function findMatches(
  index: PassageIndex,
  word: string,
  lookup: Lookup,
  languages: Iterable<Language>,
  inScope: InScope,
): Match[] {
  const matches: Match[] = [];
  for (const [term, stemmedAlike] of Map.groupBy(languages, (language) => stem(word, language))) {
    const ids = index[lookup](term);
    let count = 0;
    ids.forEach((id, position) => {
      count += 1;
      if (ids[position + 1] === id) return;
      const entry = index.entries.get(id);
      if (entry && inScope(entry) && stemmedAlike.includes(entry.language)) matches.push({ entry, count });
      count = 0;
    });
  }
  return matches;
}

function best(scores: Map<Entry, number>, limit: number): [Entry, number][] {
  let leaders: [Entry, number][] = [];
  let lowest = 0;
  const trim = (): void => {
    leaders = leaders
      .sort(
        ([first, high], [second, low]) =>
          low - high || first.document - second.document || first.id - second.id,
      )
      .slice(0, limit);
    lowest = leaders.at(-1)?.[1] ?? 0;
  };
  scores.forEach((score, entry) => {
    if (score >= lowest && leaders.push([entry, score]) === 2 * limit) trim();
  });
  trim();
  return leaders;
}
