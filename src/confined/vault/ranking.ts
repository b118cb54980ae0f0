import type { Language } from '../../protocol/jobs.ts';
import { rarity } from '../../text/keywords.ts';
import type { Entry } from './index-database.ts';

/** BM25's k1 and b, at their usual values. */
const SATURATION = 1.2;
const LENGTH_EFFECT = 0.75;
/** Among fewer passages than this every word would look common, and no score would count as evidence. */
const FEWEST_PASSAGES = 20;
const NEARLY_AS_MUCH = 0.85;

/** A passage that holds a term, and how often. */
export interface Hit {
  entry: Entry;
  count: number;
}

/**
 * BM25 over the passages in scope. FTS5's own `bm25()` counts every row, so with it a hidden document
 * would change the order of the visible ones. Here FTS5 only says where a term occurs.
 *
 * The scores are kept in the entries, so a ranking is good only until the next one is made.
 */
export class Ranking {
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
