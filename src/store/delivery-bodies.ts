import { hash } from 'node:crypto';
import { TRIGGER_LIMITS } from '../protocol/triggers.ts';
import { runInSlices } from '../system/slices.ts';
import { Table } from './database.ts';

export interface SignedRequest {
  headers: Record<string, string>;
  body: Buffer;
}

const PART_BYTES = 2 * 1024 * 1024;

const hashes = new WeakMap<Buffer, string>();

export const hashOfBody = (body: Buffer): string =>
  hashes.get(body) ?? hashes.set(body, hash('sha256', body, 'base64url')).get(body)!;

/** What deliveries held. A large body is kept in parts, since writing it in one go would hold up all other callers. */
export class DeliveryBodies extends Table {
  /** Leaves `put` little to write. */
  putAhead(body: Buffer): Promise<void> {
    return runInSlices(this.#putRest(body));
  }

  put(number: number, { headers, body }: SignedRequest): void {
    const parts = this.#putRest(body).toArray();
    this.database.put('delivery_bodies', {
      number,
      headers: JSON.stringify(headers),
      body: body.subarray(0, PART_BYTES),
      rest: parts.length > 0 ? hashOfBody(body) : null,
    });
  }

  get(number: number): SignedRequest | undefined {
    const row = this.database.get<{ headers: string; body: Uint8Array; rest: string | null }>(
      'select * from delivery_bodies where number = ?',
      number,
    );
    if (!row) return undefined;
    const sql = 'select bytes from delivery_parts where hash = ? order by at';
    const rest = this.database.all<{ bytes: Uint8Array }>(sql, row.rest).map(({ bytes }) => bytes);
    return {
      headers: JSON.parse(row.headers) as SignedRequest['headers'],
      body: Buffer.concat([row.body, ...rest]),
    };
  }

  prune(): void {
    const kept = `select number from (select number, outcome, sum(bytes) over (order by number desc) as total from deliveries)
      where total <= ? or outcome = 'waiting'`;
    const { database } = this;
    database.run(`delete from delivery_bodies where number not in (${kept})`, TRIGGER_LIMITS.storedBodyBytes);
    database.run(
      'delete from delivery_parts where hash not in (select rest from delivery_bodies where rest is not null)',
    );
  }

  *#putRest(body: Buffer): Generator<unknown> {
    const sql = 'insert or ignore into delivery_parts values (?, ?, ?)';
    for (let at = PART_BYTES; at < body.length; at += PART_BYTES)
      yield this.database.run(sql, hashOfBody(body), at, body.subarray(at, at + PART_BYTES));
  }
}
