import { isBody, type Marks } from '../protocol/marks.ts';

/** A number of marks, and how many of those are of a text's body. */
export interface Tally {
  all: number;
  body: number;
}

interface Entry {
  id: number;
  own: Tally;
  /** Those that another text has too, or once had. So it is never too low. */
  shared: Tally;
  size: number;
}

/** So many that one of them grows in no time. */
const TABLES = 256;
const FULLEST = 0.85;
const GROWTH = 1.4;
const SPARE_CELLS = 1_000_000;

export function count(tally: Tally, mark: number): void {
  tally.all += 1;
  if (isBody(mark)) tally.body += 1;
}

export function tallyOf(marks: Marks): Tally {
  const tally = { all: 0, body: 0 };
  for (const mark of marks) count(tally, mark);
  return tally;
}

/** Where the mark is, or would go, in a table of pairs: a mark, then its holders. */
function cellOf(table: Int32Array, mark: number): number {
  let at = 2 * ((Math.imul(mark, 0x9e3779b1) >>> 2) % (table.length / 2));
  while (table[at + 1] !== 0 && table[at] !== (mark | 0)) at = at + 2 === table.length ? 0 : at + 2;
  return at;
}

/**
 * Which texts hold a mark. A vault has a mark for each word, which is too many for a `Map`, so these are typed arrays.
 * A list of holders is a number: 0 for none, above that the one entry, and below it a link of an entry and the rest.
 */
export class MarkIndex {
  /** The texts of which others have more than half, or more than half of the body. */
  readonly mostlyShared = new Set<number>();
  readonly #tables = Array.from({ length: TABLES }, () => ({ cells: new Int32Array(32), used: 0 }));
  /** A text that is replaced gets a new entry, and lists pass over its old one. */
  readonly #entries: (Entry | undefined)[] = [undefined];
  readonly #entryOf = new Map<number, number>();
  #links = new Int32Array(1024);
  #linksEnd = 2;
  #size = 0;

  /** Whether it is mostly what texts have left behind. */
  get isWasteful(): boolean {
    const cells = this.#tables.reduce((sum, { used }) => sum + used, this.#linksEnd / 2);
    return cells > 2 * this.#size + SPARE_CELLS;
  }

  put(id: number, marks: Marks, earlier: Marks): void {
    this.remove(id);
    const size = marks.length + earlier.length;
    const entry = this.#entries.push({ id, own: tallyOf(marks), shared: { all: 0, body: 0 }, size }) - 1;
    this.#entryOf.set(id, entry);
    this.#size += size;
    for (const list of [marks, earlier]) for (const mark of list) this.#add(mark, entry);
  }

  remove(id: number): void {
    const entry = this.#entryOf.get(id);
    if (!entry) return;
    this.#size -= this.#entries[entry]!.size;
    this.#entries[entry] = undefined;
    this.#entryOf.delete(id);
    this.mostlyShared.delete(id);
  }

  talliesOf(id: number): Pick<Entry, 'own' | 'shared'> {
    return this.#entries[this.#entryOf.get(id)!]!;
  }

  /** The ids of the texts that have the mark, or had it before an edit. */
  holdersOf(mark: number): number[] {
    const { cells } = this.#tables[mark >>> 24]!;
    const ids: number[] = [];
    for (let list = cells[cellOf(cells, mark) + 1]!; list !== 0; list = this.#restOf(list)) {
      const holder = this.#firstOf(list);
      if (holder) ids.push(holder.id);
    }
    return ids;
  }

  #firstOf(list: number): Entry | undefined {
    return this.#entries[list > 0 ? list : this.#links[-list]!];
  }

  #restOf(list: number): number {
    return list > 0 ? 0 : this.#links[1 - list]!;
  }

  #add(mark: number, entry: number): void {
    const table = this.#tables[mark >>> 24]!;
    if (table.used * 2 >= table.cells.length * FULLEST) table.cells = grown(table.cells);
    const at = cellOf(table.cells, mark);
    const before = table.cells[at + 1]!;
    if (before === 0) table.used += 1;
    let others = before;
    while (others !== 0 && !this.#firstOf(others)) others = this.#restOf(others);
    table.cells[at] = mark;
    table.cells[at + 1] = others === 0 ? entry : this.#link(entry, others);
    if (others === 0) return;
    this.#share(this.#entries[entry]!, mark);
    // Those in a longer list have counted it already.
    if (before > 0) this.#share(this.#entries[before]!, mark);
  }

  #share({ id, own, shared }: Entry, mark: number): void {
    count(shared, mark);
    if (shared.all * 2 > own.all || shared.body * 2 > own.body) this.mostlyShared.add(id);
  }

  #link(entry: number, rest: number): number {
    if (this.#linksEnd === this.#links.length) {
      const links = new Int32Array(this.#links.length * 2);
      links.set(this.#links);
      this.#links = links;
    }
    this.#links[this.#linksEnd++] = entry;
    this.#links[this.#linksEnd++] = rest;
    return 2 - this.#linksEnd;
  }
}

function grown(old: Int32Array): Int32Array<ArrayBuffer> {
  const cells = new Int32Array(2 * Math.ceil((old.length / 2) * GROWTH));
  for (let from = 0; from < old.length; from += 2) {
    if (old[from + 1] === 0) continue;
    const to = cellOf(cells, old[from]!);
    cells[to] = old[from]!;
    cells[to + 1] = old[from + 1]!;
  }
  return cells;
}
