import type { Draft } from '../policy/draft.ts';
import type { Database } from './database.ts';

/** What came of a request, so that a retry under the same id gets the same outcome. */
export interface ServedRequest {
  asker: string;
  id: string;
  /** Of the intent and body: an id cannot be reused for another request. */
  digest: string;
  draft: Draft | null;
  card: string | null;
  created: number;
}

export class Requests {
  readonly #database: Database;

  constructor(database: Database) {
    this.#database = database;
  }

  get(asker: string, id: string): ServedRequest | undefined {
    const sql = 'select * from requests where asker = ? and id = ?';
    const row = this.#database.get<Omit<ServedRequest, 'draft'> & { draft: string | null }>(sql, asker, id);
    return row && { ...row, draft: row.draft === null ? null : (JSON.parse(row.draft) as Draft) };
  }

  /** The id of a request that the card answers. */
  forCard(card: string): string | undefined {
    return this.#database.get<{ id: string }>('select id from requests where card = ?', card)?.id;
  }

  save(request: ServedRequest): void {
    this.#database.put('requests', { ...request, draft: request.draft && JSON.stringify(request.draft) });
  }

  prune(before: number): void {
    this.#database.run('delete from requests where created < ?', before);
  }
}
