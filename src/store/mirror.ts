import { WHOLE_VAULT } from '../protocol/paths.ts';
import type { Database } from './database.ts';

const MOST_CHANGES_KEPT = 200_000;

/** Which rows have changed, so that what is derived from them is mended instead of made again. */
export class Journal {
  #ids: number[] = [];
  #forgotten = 0;

  get version(): number {
    return this.#forgotten + this.#ids.length;
  }

  note(id: number): void {
    if (this.#ids.push(id) > MOST_CHANGES_KEPT)
      this.#forgotten += this.#ids.splice(0, MOST_CHANGES_KEPT / 2).length;
  }

  /** Nothing, where that is too long ago to tell. */
  since(version: number | undefined): number[] | undefined {
    if (version === undefined || version < this.#forgotten) return undefined;
    return this.#ids.slice(version - this.#forgotten);
  }
}

/** A row's place in the order of paths. It is left empty when the row moves or goes. */
interface Place<Row> {
  path: string;
  row: Row | undefined;
}

type Groupings<Row, Name extends string> = Record<Name, (row: Row) => string | null>;

const MOST_INSERTED = 100;
const NONE: ReadonlySet<number> = new Set();

/** A table's rows in memory, by id, path and group. The table tells it of each write, and a rollback undoes that. */
export class Mirror<Row extends { id: number; path: string }, Name extends string> {
  readonly journal = new Journal();
  readonly #database: Database;
  readonly #places = new Map<number, Place<Row>>();
  readonly #groupings: { name: string; keyOf: (row: Row) => string | null; ids: Map<string, Set<number>> }[];
  #sorted: Place<Row>[] = [];
  #unsorted: Place<Row>[] = [];

  constructor(database: Database, rows: Row[], groupings: Groupings<Row, Name>) {
    this.#database = database;
    this.#groupings = Object.entries<(row: Row) => string | null>(groupings).map(([name, keyOf]) => ({
      name,
      keyOf,
      ids: new Map(),
    }));
    // The driver's own objects are slow to read.
    for (const row of rows) this.#set(row.id, { ...row });
  }

  get(id: number): Row | undefined {
    return this.#places.get(id)?.row;
  }

  /** With no row, it has been deleted. A row is replaced, and never changed. */
  put(id: number, row: Row | undefined): void {
    const old = this.get(id);
    this.#set(id, row);
    this.#database.ifRolledBack(() => this.#set(id, old));
  }

  change(ids: number[], changes: Partial<Row>): void {
    const olds = ids.map((id) => this.get(id)).filter((row) => row !== undefined);
    for (const old of olds) this.#set(old.id, { ...old, ...changes });
    this.#database.ifRolledBack(() => olds.forEach((old) => this.#set(old.id, old)));
  }

  at(path: string): Row[] {
    return this.#between(path, `${path}\0`);
  }

  /** The rows at or beneath a path, in order of path. */
  within(path: string): Row[] {
    // "0" is the character after "/".
    return path === WHOLE_VAULT
      ? this.#between('')
      : this.at(path).concat(this.#between(`${path}/`, `${path}0`));
  }

  groups(name: Name): ReadonlyMap<string, ReadonlySet<number>> {
    return this.#groupings.find((grouping) => grouping.name === name)!.ids;
  }

  /** In order of id. */
  group(name: Name, key: string): Row[] {
    return [...(this.groups(name).get(key) ?? NONE)].toSorted((a, b) => a - b).map((id) => this.get(id)!);
  }

  #set(id: number, row: Row | undefined): void {
    const place = this.#places.get(id);
    for (const { keyOf, ids } of this.#groupings) {
      const from = place ? keyOf(place.row!) : null;
      const to = row ? keyOf(row) : null;
      if (from === to) continue;
      if (from !== null && ids.get(from)!.delete(id) && ids.get(from)!.size === 0) ids.delete(from);
      if (to !== null) (ids.get(to) ?? ids.set(to, new Set()).get(to)!).add(id);
    }
    this.journal.note(id);
    if (place) place.row = place.path === row?.path ? row : undefined;
    if (!row) this.#places.delete(id);
    else if (!place?.row)
      this.#places.set(id, this.#unsorted[this.#unsorted.push({ path: row.path, row }) - 1]!);
  }

  #between(from: string, to?: string): Row[] {
    this.#sort();
    const rows: Row[] = [];
    const end = to === undefined ? this.#sorted.length : this.#countBefore(to);
    for (let at = this.#countBefore(from); at < end; at++) {
      const { row } = this.#sorted[at]!;
      if (row) rows.push(row);
    }
    return rows;
  }

  #sort(): void {
    const added = this.#unsorted.splice(0);
    if (added.length <= MOST_INSERTED && this.#sorted.length <= 2 * this.#places.size)
      for (const place of added) this.#sorted.splice(this.#countBefore(place.path), 0, place);
    else
      this.#sorted = this.#sorted
        .concat(added)
        .filter(({ row }) => row)
        .toSorted((one, other) => (one.path < other.path ? -1 : Number(one.path > other.path)));
  }

  #countBefore(path: string): number {
    let [low, high] = [0, this.#sorted.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if (this.#sorted[middle]!.path < path) low = middle + 1;
      else high = middle;
    }
    return low;
  }
}
