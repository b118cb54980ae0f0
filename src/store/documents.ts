import type { Sensitivity } from '../protocol/terms.ts';
import { Table } from './database.ts';

/**
 * A file in the vault. `waiting` is not indexed yet, `unsupported` has a format that is not read or no text, and
 * `gone` is kept so that a file which comes back keeps its number, and with it its disclosure budget.
 */
export interface Document {
  id: number;
  /** With composed accents, as labels and peers spell it. */
  path: string;
  diskPath: string;
  state: 'waiting' | 'indexed' | 'failed' | 'unsupported' | 'gone';
  reason: string | null;
  inode: string;
  stamp: string;
  hash: string | null;
  declared: Sensitivity | null;
  characters: number;
  /** When it came to this path. */
  since: number;
  goneSince: number | null;
  /** The style sheets that a page was read with, as JSON. */
  sheets: string | null;
  /** Random. It is shown where two documents would have one name. */
  tag: string;
  /** The pages that wait for Tesseract, as JSON. */
  unscanned: string | null;
  /** Whether an open label holds for this text. Null until it is first read. */
  isOpened: 0 | 1 | null;
}

export type IndexedDocument = Pick<Document, 'id' | 'path' | 'declared'>;

const MOST_DOCUMENTS_KEPT = 256;

export class DocumentTable extends Table {
  readonly #indexed = this.database.cached(() =>
    this.database.all<IndexedDocument>(
      "select id, path, declared from documents where state = 'indexed' order by path",
    ),
  );
  readonly #opened = this.database.cached(() =>
    this.database.all<Document>('select * from documents where isOpened'),
  );
  /** A request looks its documents up at each step. */
  readonly #lately = this.database.cached(() => new Map<number, Document>());

  get(id: number): Document | undefined {
    const lately = this.#lately.get();
    const document =
      lately.get(id) ?? this.database.get<Document>('select * from documents where id = ?', id);
    if (lately.size >= MOST_DOCUMENTS_KEPT) lately.clear();
    if (document) lately.set(id, Object.freeze(document));
    return document;
  }

  at(path: string): Document | undefined {
    return this.database.get('select * from documents where path = ?', path);
  }

  withHash(hash: string): Document[] {
    return this.database.all('select * from documents where hash = ? limit 50', hash);
  }

  all(): Document[] {
    return this.database.all('select * from documents order by path');
  }

  /** What the index should hold of each document. */
  versions(): Pick<Document, 'id' | 'state' | 'hash' | 'path'>[] {
    return this.database.all('select id, state, hash, path from documents');
  }

  /** Those that were indexed before come first, so that an edit does not wait behind a first index. */
  waiting(): Document[] {
    return this.database.all("select * from documents where state = 'waiting' order by hash is null, id");
  }

  unscanned(): Document[] {
    const sql = "select * from documents where unscanned is not null and state not in ('waiting', 'gone')";
    return this.database.all(`${sql} order by id desc`);
  }

  /** A picture with no text has a reason, and counts. A file of another format has none. */
  progress(): { waiting: number; unscanned: number; total: number } {
    const sql = `select count(*) filter (where state = 'waiting') as waiting,
      count(unscanned) filter (where state != 'waiting') as unscanned, count(*) as total
      from documents where state != 'gone' and (state != 'unsupported' or reason is not null)`;
    return this.database.get(sql)!;
  }

  /** The same array until a document changes. */
  indexed(): readonly IndexedDocument[] {
    return this.#indexed.get();
  }

  /** Gone ones too. The same array until a document changes. */
  opened(): readonly Document[] {
    return this.#opened.get();
  }

  add(file: Pick<Document, 'path' | 'diskPath' | 'inode' | 'stamp' | 'state'>, since = 0): number {
    const sql =
      'insert into documents (path, diskPath, inode, stamp, state, since, tag) values (?, ?, ?, ?, ?, ?, lower(hex(randomblob(5))))';
    return this.database.run(sql, file.path, file.diskPath, file.inode, file.stamp, file.state, since).rowId;
  }

  update(id: number, changes: Partial<Omit<Document, 'id'>>): void {
    const columns = Object.keys(changes).map((column) => `${column} = ?`);
    this.database.run(`update documents set ${columns.join()} where id = ?`, ...Object.values(changes), id);
    for (const cache of [this.#indexed, this.#opened, this.#lately]) cache.clear();
  }

  /** Each folder's inode at the last scan, by which a renamed folder is known again. */
  folders(): Map<string, string> {
    const rows = this.database.all<{ path: string; inode: string }>('select * from folders');
    return new Map(rows.map((row) => [row.path, row.inode]));
  }

  setFolder(path: string, inode: string | undefined): void {
    if (inode) this.database.put('folders', { path, inode });
    else this.database.run('delete from folders where path = ?', path);
  }

  remove(id: number): void {
    this.database.run('delete from documents where id = ?', id);
    for (const cache of [this.#indexed, this.#opened, this.#lately]) cache.clear();
  }
}
