import { bytesOfMarks, type Marks, marksOfBytes } from '../protocol/marks.ts';
import type { Sensitivity } from '../protocol/terms.ts';
import { Table } from './database.ts';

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
}

interface SketchMarks {
  /** Null for a file that only an older version of Nuncio has read. */
  marks: Marks | null;
  /** What it has lost through edits while it was restricted. */
  earlier: Marks;
  /** What the owner chose to share here, although a stricter note has it too. */
  released: Marks;
}

type Blobs = { id: number; marks: Uint8Array | null; earlier: Uint8Array; released: Uint8Array };

const PLAIN = 'id, path, hash, declared, since, until, kept, compared';

const marksIn = ({ marks, earlier, released }: Blobs): SketchMarks => ({
  marks: marks && marksOfBytes(marks),
  earlier: marksOfBytes(earlier),
  released: marksOfBytes(released),
});

export class Sketches extends Table {
  all(): Sketch[] {
    return this.database.all(`select ${PLAIN} from sketches`);
  }

  /** Those that have changed since they were compared, and one of the rest for each way of being restricted. */
  changedAndSamples(): Sketch[] {
    return this.database.all(`select ${PLAIN} from sketches
      where compared is null or id in (select min(id) from sketches group by compared)`);
  }

  allMarks(): Map<number, SketchMarks> {
    const rows = this.database.all<Blobs>('select id, marks, earlier, released from sketches');
    return new Map(rows.map((row) => [row.id, marksIn(row)]));
  }

  /** The text that is at the path, or else the last that was. */
  at(path: string): (Sketch & SketchMarks) | undefined {
    const sql =
      'select * from sketches where path = ? order by until is null desc, until desc, id desc limit 1';
    const row = this.database.get<Sketch & Blobs>(sql, path);
    return row && { ...row, ...marksIn(row) };
  }

  add(path: string, since: number): number {
    return this.database.run('insert into sketches (path, since) values (?, ?)', path, since).rowId;
  }

  update(id: number, changes: Partial<Omit<Sketch, 'id'> & SketchMarks>): void {
    const columns = Object.keys(changes).map((column) => `${column} = ?`);
    // The driver would store a view of no bytes as null.
    const values = Object.values(changes).map((value) =>
      value instanceof Uint32Array ? (value.length > 0 ? bytesOfMarks(value) : Buffer.alloc(1)) : value,
    );
    this.database.run(`update sketches set ${columns.join()} where id = ?`, ...values, id);
  }

  remove(id: number): void {
    this.database.run('delete from sketches where id = ?', id);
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
