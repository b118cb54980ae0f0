import type { Draft } from '../policy/draft.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Envelope } from '../protocol/wire.ts';
import { Table } from './database.ts';

/** Refuses replays. An id goes to disk in the commit that audits its reply; until then memory holds it. */
export class SeenEnvelopes extends Table {
  readonly #inFlight = new Set<string>();

  /** Throws `replay`, or holds the id until the returned function is called. */
  claim({ id, time }: Envelope): () => void {
    const isStored = this.database.get('select 1 from seen_envelopes where time = ? and id = ?', time, id);
    if (isStored || this.#inFlight.has(id)) throw new NuncioError('replay');
    this.#inFlight.add(id);
    return () => this.#inFlight.delete(id);
  }

  remember({ id, time }: Envelope): void {
    this.database.run('insert or ignore into seen_envelopes (time, id) values (?, ?)', time, id);
  }

  /** Older envelopes fail the clock check. The margin allows for this clock being set back a little. */
  prune(now: number): void {
    this.database.run('delete from seen_envelopes where time < ?', now - 2 * LIMITS.clockSkewMs);
  }
}

/** What came of a request, so that a retry under the same id gets the same outcome. */
interface ServedRequest {
  asker: string;
  id: string;
  /** Of the intent and body: an id cannot be reused for another request. */
  digest: string;
  draft: Draft | null;
  card: string | null;
  created: number;
}

export class Requests extends Table {
  get(asker: string, id: string): ServedRequest | undefined {
    const sql = 'select * from requests where asker = ? and id = ?';
    const row = this.database.get<Omit<ServedRequest, 'draft'> & { draft: string | null }>(sql, asker, id);
    return row && { ...row, draft: row.draft === null ? null : (JSON.parse(row.draft) as Draft) };
  }

  /** The id of a request that the card answers. */
  forCard(card: string): string | undefined {
    return this.database.get<{ id: string }>('select id from requests where card = ?', card)?.id;
  }

  save(request: ServedRequest): void {
    this.database.put('requests', { ...request, draft: request.draft && JSON.stringify(request.draft) });
  }

  prune(before: number): void {
    this.database.run('delete from requests where created < ?', before);
  }
}
