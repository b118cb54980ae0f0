import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Envelope } from '../protocol/wire.ts';
import type { Database } from './database.ts';

/** Refuses replays. An id goes to disk in the commit that audits its reply; until then memory holds it. */
export class SeenEnvelopes {
  readonly #database: Database;
  readonly #inFlight = new Set<string>();

  constructor(database: Database) {
    this.#database = database;
  }

  /** Throws `replay`, or holds the id until the returned function is called. */
  claim({ id, time }: Envelope): () => void {
    const isStored = this.#database.get('select 1 from seen_envelopes where time = ? and id = ?', time, id);
    if (isStored || this.#inFlight.has(id)) throw new NuncioError('replay');
    this.#inFlight.add(id);
    return () => this.#inFlight.delete(id);
  }

  remember({ id, time }: Envelope): void {
    this.#database.run('insert or ignore into seen_envelopes (time, id) values (?, ?)', time, id);
  }

  /** Older envelopes fail the clock check. The margin allows for this clock being set back a little. */
  prune(now: number): void {
    this.#database.run('delete from seen_envelopes where time < ?', now - 2 * LIMITS.clockSkewMs);
  }
}
