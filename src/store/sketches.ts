import { bytesOfMarks, type Marks, marksOfBytes, NO_MARKS } from '../protocol/marks.ts';
import { WHOLE_VAULT } from '../protocol/paths.ts';
import type { Sensitivity } from '../protocol/terms.ts';
import { inSlices } from '../system/slices.ts';
import { Table } from './database.ts';
import { MarkIndex } from './mark-index.ts';
import { type Journal, Mirror } from './mirror.ts';

/** One text at one path. A restricted one is remembered after its file has gone or been rewritten. */
export interface Sketch {
  id: number;
  path: string;
  hash: string | null;
  declared: Sensitivity | null;
  /** When the file came to this path, and when the text left it. */
  since: number;
  until: number | null;
  /** What restricted it when it left, as JSON. */
  kept: string | null;
  /** What restricted it when it was last compared with the others; null if it has changed since. */
  compared: string | null;
  /** Whether it has `marks`, and any `released`. */
  isRead: number;
  hasReleased: number;
}

export interface SketchMarks {
  /** Null for a file that only an older version of Nuncio has read. */
  marks: Marks | null;
  /** What it has lost through edits while it was restricted. */
  earlier: Marks;
  /** What the owner chose to share here, although a stricter note has it too. */
  released: Marks;
}

type Blobs = { marks: Uint8Array | null; earlier: Uint8Array; released: Uint8Array };
type Changes = Partial<
  Omit<Sketch, 'id' | 'compared' | 'isRead' | 'hasReleased'> & SketchMarks & { compared: null }
>;

/** `compared` has a table of its own, so that labelling a large folder does not write all its marks again. */
const SKETCHES = `select id, path, hash, declared, since, until, kept, compared, typeof(marks) = 'blob' as isRead,
  length(released) >= 4 as hasReleased from sketches left join comparisons using (id)`;

const GROUPINGS = {
  hash: ({ hash }: Sketch) => hash,
  compared: ({ compared }: Sketch) => compared,
  gone: ({ until, isRead, hasReleased }: Sketch) =>
    until === null ? null : hasReleased ? 'released' : isRead ? null : 'unread',
};

export class Sketches extends Table {
  #mirror: Mirror<Sketch, keyof typeof GROUPINGS> | undefined;
  #index: MarkIndex | undefined;
  #goneIntoOthers: { version: number; isSo: boolean } | undefined;
  /** Those whose marks the index has yet to take in. */
  readonly #unindexed = new Set<number>();

  /** To be had before a write, or it would be read with the write in it and could not undo that. */
  get #rows(): Mirror<Sketch, keyof typeof GROUPINGS> {
    return (this.#mirror ??= new Mirror(this.database, this.database.all<Sketch>(SKETCHES), GROUPINGS));
  }

  journal(): Journal {
    return this.#rows.journal;
  }

  get(id: number): Sketch | undefined {
    return this.#rows.get(id);
  }

  within(path: string): Sketch[] {
    return this.#rows.within(path);
  }

  all(): Sketch[] {
    return this.within(WHOLE_VAULT);
  }

  withHash(hash: string | null): Sketch[] {
    return hash === null ? [] : this.#rows.group('hash', hash);
  }

  hasTwin({ hash }: Sketch): boolean {
    return hash !== null && this.#rows.groups('hash').get(hash)!.size > 1;
  }

  byCompared(): ReadonlyMap<string, ReadonlySet<number>> {
    return this.#rows.groups('compared');
  }

  /** Whether other texts have most of one that has gone. */
  hasGoneIntoOthers(): boolean {
    const [{ mostlyShared }, { version }] = [this.index(), this.journal()];
    if (this.#goneIntoOthers?.version !== version)
      this.#goneIntoOthers = {
        version,
        isSo: mostlyShared.values().some((id) => this.get(id)!.until !== null),
      };
    return this.#goneIntoOthers.isSo;
  }

  gone(how: 'released' | 'unread'): Sketch[] {
    return this.#rows.group('gone', how);
  }

  marksOf(id: number): SketchMarks {
    const sql = 'select marks, earlier, released from sketches where id = ?';
    const { marks, earlier, released } = this.database.get<Blobs>(sql, id)!;
    return {
      marks: marks && marksOfBytes(marks),
      earlier: marksOfBytes(earlier),
      released: marksOfBytes(released),
    };
  }

  /** Of all the marks as they are now. */
  index(): MarkIndex {
    if (!this.#index) this.#startIndex();
    if (this.#unindexed.size > 0) for (const id of this.#unindexed) this.#takeIn(id);
    return this.#index!;
  }

  /** Does the work of `index` ahead of need, and keeps nobody waiting. */
  prepareIndex(): Promise<void> {
    if (!this.#index || this.#index.isWasteful) this.#startIndex();
    return inSlices(this.#unindexed, (id) => this.#takeIn(id));
  }

  /** The text that is at the path, or else the last that was. */
  at(path: string): Sketch | undefined {
    const left = ({ until }: Sketch): number => until ?? Number.MAX_SAFE_INTEGER;
    return this.#rows.at(path).toSorted((one, other) => left(other) - left(one) || other.id - one.id)[0];
  }

  add(path: string, since: number): number {
    return this.#write(
      () => this.database.run('insert into sketches (path, since) values (?, ?)', path, since).rowId,
    );
  }

  update(id: number, { compared, ...changes }: Changes): void {
    const columns = Object.keys(changes).map((column) => `${column} = ?`);
    // The driver would store a view of no bytes as null.
    const values = Object.values(changes).map((value) =>
      value instanceof Uint32Array ? (value.length > 0 ? bytesOfMarks(value) : Buffer.alloc(1)) : value,
    );
    this.#write(
      () => {
        this.database.run(`update sketches set ${columns.join()} where id = ?`, ...values, id);
        if (compared === null) this.database.run('delete from comparisons where id = ?', id);
        return id;
      },
      'marks' in changes || 'earlier' in changes,
    );
  }

  setCompared(ids: number[], compared: string): void {
    const rows = this.#rows;
    const sql = 'insert or replace into comparisons select value, ? from json_each(?)';
    this.database.run(sql, compared, JSON.stringify(ids));
    rows.change(ids, { compared });
  }

  remove(id: number): void {
    this.#write(() => {
      for (const table of ['sketches', 'comparisons'])
        this.database.run(`delete from ${table} where id = ?`, id);
      return id;
    });
  }

  #write(write: () => number, changesMarks = true): number {
    const rows = this.#rows;
    const id = write();
    const row = this.database.get<Sketch>(`${SKETCHES} where id = ?`, id);
    rows.put(id, row && { ...row });
    if (!changesMarks) return id;
    this.#unindexed.add(id);
    this.database.ifRolledBack(() => this.#unindexed.add(id));
    return id;
  }

  #startIndex(): void {
    this.#index = new MarkIndex();
    for (const { id } of this.all()) this.#unindexed.add(id);
  }

  #takeIn(id: number): void {
    const text = this.get(id) && this.marksOf(id);
    if (text) this.#index!.put(id, text.marks ?? NO_MARKS, text.earlier);
    else this.#index!.remove(id);
    this.#unindexed.delete(id);
  }
}

/** A restriction that the node laid on `path` by itself, because of `origin`. */
export interface Followed {
  path: string;
  /** `label`, or what the rule says. It outlasts a rule that the owner removes, which is then not laid again. */
  what: string;
  origin: string;
  evidence: 'move' | 'text' | 'files' | 'timing';
  /** The id of the rule or assertion that was made. */
  rule: string | null;
}

export class FollowedTable extends Table {
  byPath(): Map<string, Followed[]> {
    return Map.groupBy(this.database.all<Followed>('select * from followed'), ({ path }) => path);
  }

  add(followed: Followed): void {
    this.database.put('followed', { ...followed });
  }

  remove({ path, what }: Followed): void {
    this.database.run('delete from followed where path = ? and what = ?', path, what);
  }
}
