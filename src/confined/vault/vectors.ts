import { hash } from 'node:crypto';
import type { DatabaseSync, StatementSync } from 'node:sqlite';
import type { Entry } from './index-database.ts';

const WIDTH = 384;
const SIGN_BYTES = WIDTH / 8;

const STATEMENTS = {
  addPiece: 'INSERT INTO pieces VALUES (?, ?, ?)',
  addVector: 'INSERT OR IGNORE INTO kept.vectors VALUES (?, ?)',
  vector: 'SELECT vector FROM kept.vectors WHERE hash = ?',
  vectorsOf:
    'SELECT vector FROM pieces JOIN kept.vectors USING (hash) WHERE passage = ? ORDER BY pieces.rowid',
  signs: 'SELECT passage, signs FROM pieces ORDER BY rowid',
  removePieces: 'DELETE FROM pieces WHERE passage = ? RETURNING hash',
  sweep: 'DELETE FROM kept.vectors WHERE hash = ?1 AND NOT EXISTS (SELECT 1 FROM pieces WHERE hash = ?1)',
  sweepAll: 'DELETE FROM kept.vectors WHERE hash NOT IN (SELECT hash FROM pieces)',
};

const keyOf = (text: string): Buffer => hash('sha256', text, 'buffer').subarray(0, 16);
const asSigned = (stored: unknown): Int8Array => new Int8Array(stored as Uint8Array);

/** At a byte for each number. Only the direction counts, so the scale is not kept. */
export function compact(vector: Float32Array): Int8Array {
  const scale = 127 / Math.max(...vector.map(Math.abs));
  return Int8Array.from(vector, (value) => Math.round(value * scale));
}

function signsOf(vector: Int8Array): Uint8Array {
  const signs = new Uint8Array(SIGN_BYTES);
  for (let at = 0; at < WIDTH; at++) if (vector[at]! > 0) signs[at >> 3]! |= 1 << (at & 7);
  return signs;
}

/** For each byte of a piece's signs and each value that it may have, what those eight add to the product with the question. */
function tableFor(question: Float32Array): Float32Array {
  const table = new Float32Array(SIGN_BYTES * 256);
  for (let byte = 0; byte < SIGN_BYTES; byte++)
    for (let value = 1; value < 256; value++)
      table[byte * 256 + value] =
        table[byte * 256 + (value & (value - 1))]! + question[byte * 8 + 31 - Math.clz32(value & -value)]!;
  return table;
}

/**
 * The embeddings of the passages' pieces. Each is kept under the hash of its text, so it outlasts an edit elsewhere in
 * the note, a move and a rebuilt index. Only its signs are held in memory.
 */
export class Vectors {
  readonly #statements: Record<keyof typeof STATEMENTS, StatementSync>;
  readonly #entries: ReadonlyMap<number, Entry>;
  /** Those of removed pieces. After a start, any vector may be one. */
  #unused: Uint8Array[] | undefined;
  #isLoaded = false;

  constructor(database: DatabaseSync, entries: ReadonlyMap<number, Entry>) {
    const prepared = Object.entries(STATEMENTS).map(([name, sql]) => [name, database.prepare(sql)]);
    this.#statements = Object.fromEntries(prepared) as never;
    this.#entries = entries;
  }

  known(text: string): Int8Array | undefined {
    const row = this.#statements.vector.get(keyOf(text));
    return row && asSigned(row.vector);
  }

  add(entry: Entry, pieces: [text: string, vector: Int8Array][]): void {
    const signs = pieces.map(([text, vector]) => {
      const [key, own] = [keyOf(text), signsOf(vector)];
      this.#statements.addVector.run(key, vector);
      this.#statements.addPiece.run(entry.id, key, own);
      return own;
    });
    if (this.#isLoaded) entry.signs = Buffer.concat(signs);
  }

  remove(passage: number): void {
    for (const row of this.#statements.removePieces.all(passage)) this.#unused?.push(row.hash as Uint8Array);
  }

  /** Call it only when no passage waits, since one that does may have the same text. */
  sweep(): void {
    if (!this.#unused) this.#statements.sweepAll.run();
    for (const key of this.#unused ?? []) this.#statements.sweep.run(key);
    this.#unused = [];
  }

  /** The cosine between the question and each of the passage's pieces; none until it is embedded. */
  nearnessOf({ id }: Entry, question: Float32Array): number[] {
    return this.#statements.vectorsOf.all(id).map((row) => {
      const vector = asSigned(row.vector);
      let [product, squares] = [0, 0];
      for (let at = 0; at < WIDTH; at++) {
        product += vector[at]! * question[at]!;
        squares += vector[at]! * vector[at]!;
      }
      return product / Math.sqrt(squares);
    });
  }

  /** The passages in scope whose signs come nearest. Hidden ones are passed over first, so they crowd out none. */
  shortlist(question: Float32Array, limit: number): Entry[] {
    if (!this.#isLoaded) this.#load();
    const table = tableFor(question);
    let [leaders, lowest]: [{ entry: Entry; score: number }[], number] = [[], -Infinity];
    const trim = (): void => {
      leaders = leaders.sort((one, other) => other.score - one.score).slice(0, limit);
      if (leaders.length === limit) lowest = leaders.at(-1)!.score;
    };
    for (const entry of this.#entries.values()) {
      const { signs, isInScope } = entry;
      if (!isInScope || !signs) continue;
      let score = -Infinity;
      for (let start = 0; start < signs.length; start += SIGN_BYTES) {
        let sum = 0;
        for (let byte = 0; byte < SIGN_BYTES; byte++) sum += table[(byte << 8) + signs[start + byte]!]!;
        if (sum > score) score = sum;
      }
      if (score > lowest && leaders.push({ entry, score }) === 2 * limit) trim();
    }
    trim();
    return leaders.map(({ entry }) => entry);
  }

  /** After the entries were read anew. */
  unload(): void {
    this.#isLoaded = false;
  }

  #load(): void {
    for (const row of this.#statements.signs.iterate()) {
      const entry = this.#entries.get(Number(row.passage));
      if (entry) entry.signs = Buffer.concat([entry.signs ?? [], row.signs].flat() as Uint8Array[]);
    }
    this.#isLoaded = true;
  }
}
