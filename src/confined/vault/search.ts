import type { JobInput, JobOutput, Language } from '../../protocol/jobs.ts';
import { endAsked, wholeAsked } from '../../text/asking.ts';
import { type Keyword, keywords } from '../../text/keywords.ts';
import { guessLanguage, ends, formsCompounds, stem } from '../../text/languages.ts';
import { isSlipFor, mayBeMistyped } from '../../text/typos.ts';
import { words } from '../../text/words.ts';
import type { Entry } from './index-database.ts';
import { type PassageIndex, VIEW_BITS } from './passage-index.ts';
import { type Hit, Ranking } from './ranking.ts';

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
