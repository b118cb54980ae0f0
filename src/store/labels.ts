import type { Labels } from '../policy/labels.ts';
import type { Sensitivity } from '../protocol/terms.ts';
import { Table } from './database.ts';

type Author = 'owner' | 'agent' | 'node';

export class LabelTable extends Table {
  readonly #labels = this.database.cached((): Labels => ({
    owner: this.#by('owner'),
    floors: this.#by('agent'),
    followed: this.#by('node'),
    open: new Map(
      this.database
        .all<{ path: string; openInode: string }>('select * from labels where openInode is not null')
        .map((row) => [row.path, row.openInode]),
    ),
  }));

  /** The same object until a label changes, so that what is derived from it can be kept as long. */
  current(): Labels {
    return this.#labels.get();
  }

  suppose(labels: Labels): void {
    this.#labels.suppose(labels);
  }

  set(path: string, sensitivity: Sensitivity, author: Author, openInode: string | null = null): void {
    this.database.put('labels', { path, author, sensitivity, openInode });
    this.#labels.clear();
  }

  remove(path: string, author: Author): void {
    this.database.run('delete from labels where path = ? and author = ?', path, author);
    this.#labels.clear();
  }

  followedAt(path: string): Sensitivity | undefined {
    const sql = "select sensitivity from labels where path = ? and author = 'node'";
    return this.database.get<{ sensitivity: Sensitivity }>(sql, path)?.sensitivity;
  }

  #by(author: Author): Map<string, Sensitivity> {
    const sql = 'select path, sensitivity from labels where author = ? order by path';
    const rows = this.database.all<{ path: string; sensitivity: Sensitivity }>(sql, author);
    return new Map(rows.map((row) => [row.path, row.sensitivity]));
  }
}
