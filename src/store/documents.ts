import { WHOLE_VAULT } from '../protocol/paths.ts';
import type { Sensitivity } from '../protocol/terms.ts';
import { Table } from './database.ts';
import { type Journal, Mirror } from './mirror.ts';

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

const isCounted = ({ state, reason }: Document): boolean =>
  state !== 'gone' && (state !== 'unsupported' || reason !== null);

const GROUPINGS = {
  inode: ({ inode }: Document) => inode,
  /** A picture with no text has a reason, and counts. A file of another format has none. */
  counted: (document: Document) => (isCounted(document) ? document.state : null),
  unscanned: ({ unscanned, state }: Document) =>
    unscanned !== null && state !== 'waiting' && state !== 'gone' ? '' : null,
  styled: ({ sheets, state }: Document) => (sheets !== null && state !== 'gone' ? '' : null),
};

export class DocumentTable extends Table {
  #mirror: Mirror<Document, keyof typeof GROUPINGS> | undefined;
  readonly #folders = this.database.cached(() => {
    const rows = this.database.all<{ path: string; inode: string }>('select * from folders');
    return new Map(rows.map((row) => [row.path, row.inode]));
  });

  /** To be had before a write, or it would be read with the write in it and could not undo that. */
  get #rows(): Mirror<Document, keyof typeof GROUPINGS> {
    const sql = 'select * from documents order by path';
    return (this.#mirror ??= new Mirror(this.database, this.database.all<Document>(sql), GROUPINGS));
  }

  journal(): Journal {
    return this.#rows.journal;
  }

  get(id: number): Document | undefined {
    return this.#rows.get(id);
  }

  at(path: string): Document | undefined {
    return this.#rows.at(path)[0];
  }

  withHash(hash: string): Document[] {
    return this.database.all('select * from documents where hash = ? limit 50', hash);
  }

  /** In order of path. */
  withInode(inode: string): Document[] {
    return this.#rows.group('inode', inode).toSorted((one, other) => (one.path < other.path ? -1 : 1));
  }

  /** The pages that were read with style sheets. */
  styled(): Document[] {
    return this.#rows.group('styled', '');
  }

  /** In order of path, gone ones too. */
  within(path: string): Document[] {
    return this.#rows.within(path);
  }

  all(): Document[] {
    return this.within(WHOLE_VAULT);
  }

  /** Those that were indexed before come first, so that an edit does not wait behind a first index. */
  waiting(): Document[] {
    return this.#rows
      .group('counted', 'waiting')
      .toSorted((one, other) => Number(!one.hash) - Number(!other.hash));
  }

  unscanned(): Document[] {
    return this.#rows.group('unscanned', '').toReversed();
  }

  progress(): { waiting: number; unscanned: number; total: number } {
    const counted = this.#rows.groups('counted');
    return {
      waiting: counted.get('waiting')?.size ?? 0,
      unscanned: this.unscanned().filter(isCounted).length,
      total: [...counted.values()].reduce((sum, { size }) => sum + size, 0),
    };
  }

  indexed(): Document[] {
    return this.all().filter(({ state }) => state === 'indexed');
  }

  add(file: Pick<Document, 'path' | 'diskPath' | 'inode' | 'stamp' | 'state'>, since = 0): number {
    const rows = this.#rows;
    const sql =
      'insert into documents (path, diskPath, inode, stamp, state, since, tag) values (?, ?, ?, ?, ?, ?, lower(hex(randomblob(5))))';
    const id = this.database.run(
      sql,
      file.path,
      file.diskPath,
      file.inode,
      file.stamp,
      file.state,
      since,
    ).rowId;
    rows.put(id, { ...this.database.get<Document>('select * from documents where id = ?', id)! });
    return id;
  }

  update(ids: number | number[], changes: Partial<Omit<Document, 'id'>>): void {
    const rows = this.#rows;
    const columns = Object.keys(changes).map((column) => `${column} = ?`);
    const [which, value] =
      typeof ids === 'number' ? ['= ?', ids] : ['in (select value from json_each(?))', JSON.stringify(ids)];
    this.database.run(
      `update documents set ${columns.join()} where id ${which}`,
      ...Object.values(changes),
      value,
    );
    rows.change(typeof ids === 'number' ? [ids] : ids, changes);
  }

  /** Each folder's inode at the last scan, by which a renamed folder is known again. */
  folders(): ReadonlyMap<string, string> {
    return this.#folders.get();
  }

  setFolder(path: string, inode: string | undefined): void {
    if (inode) this.database.put('folders', { path, inode });
    else this.database.run('delete from folders where path = ?', path);
    this.#folders.clear();
  }
}
