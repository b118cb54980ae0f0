import type { Language, JobInput, JobOutput } from '../../protocol/jobs.ts';
import { endAsked, wholeAsked } from '../../text/asking.ts';
import { rarity, type Keyword, keywords } from '../../text/keywords.ts';
import { guessLanguage, ends, formsCompounds, stem } from '../../text/languages.ts';
import { isSlipFor, mayBeMistyped } from '../../text/typos.ts';
import { words } from '../../text/words.ts';
import type { Entry } from './index-database.ts';
import { type PassageIndex, VIEW_BITS } from './passage-index.ts';

/** BM25's k1 and b, at their usual values. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
/** Among fewer passages than this every word would look common, and no score would count as evidence. */
const FEWEST_PASSAGES = 20;
const NEARLY_AS_MUCH = 0.85;

/** A passage that holds a term, and how often. */
interface Hit {
  entry: Entry;
  count: number;
}

/**
 * BM25 over the passages in scope. FTS5's own `bm25()` counts every row, so with it a hidden document
 * would change the order of the visible ones. Here FTS5 only says where a term occurs.
 *
 * The scores are kept in the entries, so a ranking is good only until the next one is made.
 */
class Ranking {
  /** How many passages are in scope, in all and by language. */
  readonly passages: number = 0;
  readonly languages = new Map<Language, number>();
  readonly #averageLength: number;
  readonly #entries: ReadonlyMap<number, Entry>;
  readonly #scored: Entry[] = [];

  constructor(entries: ReadonlyMap<number, Entry>, isInScope: (entry: Entry) => boolean) {
    this.#entries = entries;
    let length = 0;
    for (const entry of entries.values()) {
      const { language } = entry;
      entry.score = entry.held = 0;
      entry.isInScope = isInScope(entry);
      if (!entry.isInScope) continue;
      this.passages += 1;
      length += entry.length;
      this.languages.set(language, (this.languages.get(language) ?? 0) + 1);
    }
    this.#averageLength = length / this.passages;
  }

  /** Those of these ids, which come in order, that are in scope and in one of the languages. */
  hits(ids: number[], languages: Language[]): Hit[] {
    const hits: Hit[] = [];
    for (let start = 0, end = 0; start < ids.length; start = end) {
      while (ids[end] === ids[start]) end += 1;
      const entry = this.#entries.get(ids[start]!);
      if (entry?.isInScope && languages.includes(entry.language)) hits.push({ entry, count: end - start });
    }
    return hits;
  }

  credit(hits: Hit[], weight: number, frequency: number): void {
    const most = weight * rarity(frequency, Math.max(this.passages, FEWEST_PASSAGES)) * (SATURATION + 1);
    for (const { entry, count } of hits) {
      const damping = SATURATION * (1 - LENGTH_EFFECT + (LENGTH_EFFECT * entry.length) / this.#averageLength);
      if (entry.score === 0) this.#scored.push(entry);
      entry.score += (most * count) / (count + damping);
      entry.held += most;
    }
  }

  /** The latest or earliest of the dated passages that hold about as much of the question as any does. */
  atEnd(sign: number, limit: number): Entry[] {
    const dated = this.#scored.filter(({ day }) => day !== null);
    const most = dated.reduce((found, { held }) => Math.max(found, held), 0);
    return dated
      .filter(({ held }) => held >= most * NEARLY_AS_MUCH)
      .toSorted((one, other) => sign * (other.day! - one.day!) || byRank(one, other))
      .slice(0, limit);
  }

  /** The passages of its document just before and after one: all, or those that hold as much of the question. */
  around({ id, document, held }: Entry, reach: number, areAll: boolean): Entry[] {
    const near = Array.from({ length: 2 * reach + 1 }, (_, at) => this.#entries.get(id - reach + at));
    return near.filter(
      (entry) =>
        entry?.isInScope && entry.document === document && (areAll || entry.held >= held * NEARLY_AS_MUCH),
    ) as Entry[];
  }

  best(limit: number): Entry[] {
    let leaders: Entry[] = [];
    let lowest = 0;
    const trim = (): void => {
      leaders = leaders.sort(byRank).slice(0, limit);
      lowest = leaders.at(-1)?.score ?? 0;
    };
    for (const entry of this.#scored) if (entry.score >= lowest && leaders.push(entry) === 2 * limit) trim();
    trim();
    return leaders;
  }
}

function byRank(first: Entry, second: Entry): number {
  return second.score - first.score || first.document - second.document || first.id - second.id;
}

/** Without a limit, a search gives the few passages that may hold an answer: those near the best one's score. */
const CONTENDERS = { most: 5, shareOfBest: 0.5 };
/** Words that start alike count for something, which catches the forms that a stemmer misses. */
const FAMILY = { shortest: 5, letters: 6, weight: 0.6 };
/** Where a language forms compounds, so do words that share either end. */
const END_WEIGHT = 0.5;
const ONLY_LETTERS = /^[\p{L}\p{M}]{4,}$/u;
/** The relatives of a common word are slow to list and tell little. */
const COMMON_SHARE = 0.02;
const FEW_PASSAGES = 2;
const SECTIONS_AROUND = 6;
/** Of the passages whose signs are nearest, these few go to the Brain, with more of the keywords' best. */
const BY_MEANING = { shortlist: 48, nearest: 10, byKeywords: 8 };
const SLIP_WEIGHT = 0.8;

const holds = (bitmap: Buffer, id: number): boolean =>
  id >> 3 < bitmap.length && (bitmap[id >> 3]! & (1 << (id & 7))) !== 0;

export function search(
  index: PassageIndex,
  { question, scope, open = '', view, limit }: JobInput<'vault', 'search'>,
  meaning?: Float32Array,
): JobOutput<'vault', 'search'> {
  const [searched, opened] = [Buffer.from(scope, 'base64'), Buffer.from(open, 'base64')];
  const ranking = new Ranking(
    index.entries,
    ({ document, views }) =>
      holds(searched, document) && (views & VIEW_BITS[holds(opened, document) ? 'open' : view]) !== 0,
  );
  const { passages, languages } = ranking;
  // A short question has few stop words to tell its language by, so it leans to those of the documents.
  const headStart = new Map(Array.from(languages, ([language, count]) => [language, 0.5 + count / passages]));
  const language = guessLanguage(question, words(question), headStart);
  const asked = keywords(question, language);
  const slips: number[] = [];
  const frequencies = asked.map((keyword, at) => {
    const { exact, related } = credit(index, ranking, keyword);
    const mistyped = exact === 0 && meaning ? creditSlips(index, ranking, keyword) : 0;
    if (mistyped > 0) slips.push(at);
    return exact || mistyped || related;
  });

  const leaders = ranking.best(limit ?? (meaning ? BY_MEANING.byKeywords : CONTENDERS.most));
  const least = limit || meaning ? 0 : CONTENDERS.shareOfBest * (leaders[0]?.score ?? 0);
  const nearest = meaning ? nearestTo(meaning, index) : [];
  const [end, whole] = [!limit && endAsked(question), wholeAsked(question) !== undefined];
  const centres = limit ? [] : [...leaders.slice(0, 1), ...nearest.slice(0, Number(whole))];
  const found = new Set([
    ...leaders.filter(({ score }) => score >= least),
    ...nearest,
    ...(end ? ranking.atEnd(end.sign, CONTENDERS.most) : []),
    // "What do I need for roti?" names the note, and no word of the section that answers.
    ...centres.flatMap((entry) => ranking.around(entry, SECTIONS_AROUND, whole)),
  ]);
  return {
    passages: Array.from(found, (entry) => ({
      ...index.passage(entry),
      ...(meaning && { nearness: index.vectors.nearnessOf(entry, meaning) }),
    })),
    statistics: { language, passages, frequencies, ...(meaning && { slips }) },
  };
}

function nearestTo(meaning: Float32Array, { vectors }: PassageIndex): Entry[] {
  return vectors
    .shortlist(meaning, BY_MEANING.shortlist)
    .map((entry) => ({ entry, nearness: Math.max(...vectors.nearnessOf(entry, meaning)) }))
    .toSorted((one, other) => other.nearness - one.nearness)
    .slice(0, BY_MEANING.nearest)
    .map(({ entry }) => entry);
}

/** Credits the commonest word in scope that the keyword may be a slip for, and gives its frequency. */
function creditSlips(index: PassageIndex, ranking: Ranking, { word }: Keyword): number {
  if (!mayBeMistyped(word)) return 0;
  const languages = [...ranking.languages.keys()];
  const typed = [...new Set([word, ...languages.map((language) => stem(word, language))])].filter(
    mayBeMistyped,
  );
  const [hits = []] = index
    .termsLike(word[0]!, word.length - 1)
    .filter((term) => typed.some((each) => isSlipFor(each, term)))
    .map((term) => ranking.hits(index.occurrences(term), languages))
    .toSorted((one, other) => other.length - one.length);
  ranking.credit(hits, SLIP_WEIGHT, hits.length);
  return hits.length;
}

/** Credits the passages that hold a keyword, or else a relative of it, and counts both. */
function credit(
  index: PassageIndex,
  ranking: Ranking,
  { word, share }: Keyword,
): { exact: number; related: number } {
  // Each passage is asked for the word as its own language has it, so a wrong guess of language loses no match.
  function find(
    lookup: 'occurrences' | 'startingWith',
    termIn: (language: Language) => string | undefined,
  ): Hit[] {
    let hits: Hit[] = [];
    for (const [term, alike] of Map.groupBy(ranking.languages.keys(), termIn))
      if (term) hits = hits.concat(ranking.hits(index[lookup](term), alike));
    return hits;
  }

  const exact = find('occurrences', (language) => stem(word, language));
  ranking.credit(exact, share, exact.length);
  if (!ONLY_LETTERS.test(word) || exact.length > ranking.passages * COMMON_SHARE + FEW_PASSAGES)
    return { exact: exact.length, related: 0 };

  const credited = new Set(exact.map(({ entry }) => entry));
  function creditRelatives(hits: Hit[], weight: number): void {
    const others = hits.filter(({ entry }) => !credited.has(entry));
    ranking.credit(others, weight, Math.max(hits.length, exact.length));
  }
  for (const side of [0, 1]) {
    const endIn = (language: Language): string | undefined =>
      formsCompounds(language) ? ends(stem(word, language))[side] : undefined;
    creditRelatives(find('occurrences', endIn), END_WEIGHT);
  }
  const start = word.slice(0, FAMILY.letters).toWellFormed();
  const family = find('startingWith', (language) =>
    formsCompounds(language) || word.length < FAMILY.shortest ? undefined : stem(start, language),
  );
  creditRelatives(family, FAMILY.weight);
  return { exact: exact.length, related: family.length };
}
