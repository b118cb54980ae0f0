import type { JobInput, JobOutput, Language } from '../protocol/jobs.ts';
import { keywords, rarity } from '../text/keywords.ts';
import { guessLanguage, stem } from '../text/languages.ts';
import { words } from '../text/words.ts';
import { type Entry, type PassageIndex, VIEW_BITS } from './passage-index.ts';

const DEFAULT_LIMIT = 4;
/** BM25's k1 and b, at their usual values. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
/** A word that no passage holds is looked for as the start of a longer one, if it is long enough itself. */
const COMPOUND_START = /^\p{L}{5,}$/u;
const COMPOUND_WEIGHT = 0.6;

type InScope = (entry: Entry) => boolean;
type Lookup = 'occurrences' | 'compounds';
type Match = { entry: Entry; count: number };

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
  const frequencies = keywords(input.question, language).map(({ word, share }) => {
    const exact = find(word, 'occurrences');
    const matches = exact.length === 0 && COMPOUND_START.test(word) ? find(word, 'compounds') : exact;
    const weight = share * (matches === exact ? 1 : COMPOUND_WEIGHT) * rarity(matches.length, passages);
    for (const { entry, count } of matches) {
      const damping = SATURATION * (1 - LENGTH_EFFECT + (LENGTH_EFFECT * entry.length) / averageLength);
      scores.set(entry, (scores.get(entry) ?? 0) + (weight * count * (SATURATION + 1)) / (count + damping));
    }
    return matches.length;
  });

  return {
    passages: best(scores, input.limit ?? DEFAULT_LIMIT).map(([entry, score]) => index.passage(entry, score)),
    statistics: { language, passages, frequencies },
  };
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
  const lowest = Float64Array.from(scores.values()).sort().at(-limit) ?? 0;
  const leaders: [Entry, number][] = [];
  scores.forEach((score, entry) => {
    if (score >= lowest) leaders.push([entry, score]);
  });
  return leaders
    .sort(
      ([first, high], [second, low]) =>
        low - high || first.document - second.document || first.id - second.id,
    )
    .slice(0, limit);
}
