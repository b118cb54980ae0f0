import type { Database } from './database.ts';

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

export class FollowedTable {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  byPath(): Map<string, Followed[]> {
    return Map.groupBy(this.#database.all<Followed>('select * from followed'), ({ path }) => path);
  }

  add(followed: Followed): void {
    this.#database.put('followed', { ...followed });
  }

  remove({ path, what }: Followed): void {
    this.#database.run('delete from followed where path = ? and what = ?', path, what);
  }
}
