import type { KeptRequest } from '../protocol/retrying.ts';
import type { Reply } from '../protocol/wire.ts';
import { Table } from './database.ts';

/** Where the command line is to write a raw file. */
export interface Delivery {
  out: string;
  force: boolean;
  isWritten: boolean;
}

/** A request of this node's to a peer. `queued` has not arrived yet; `pending` waits for that peer's owner. */
export interface SentRequest extends KeptRequest {
  id: string;
  peer: string;
  author: string;
  delivery: Delivery | null;
}

type Row = Omit<SentRequest, 'message' | 'reply' | 'delivery'> & {
  message: string;
  reply: string;
  delivery: string;
};

const fromRow = (row: Row): SentRequest => ({
  ...row,
  message: JSON.parse(row.message) as SentRequest['message'],
  reply: JSON.parse(row.reply) as Reply | null,
  delivery: JSON.parse(row.delivery) as Delivery | null,
});

export class OutboxTable extends Table {
  get(id: string): SentRequest | undefined {
    const row = this.database.get<Row>('select * from outbox where id = ?', id);
    return row && fromRow(row);
  }

  latest(
    count: number,
    only: Partial<Record<'id' | 'peer' | 'intent', string | undefined>> = {},
  ): SentRequest[] {
    const sql = `select * from outbox where (?2 is null or id = ?2) and (?3 is null or peer = ?3)
      and (?4 is null or message ->> 'intent' = ?4) order by rowid desc limit ?1`;
    const filters = [only.id, only.peer, only.intent].map((value) => value ?? null);
    return this.database.all<Row>(sql, count, ...filters).map(fromRow);
  }

  /** An attempt that is further off than any delay was planned by a clock that was ahead. */
  due(now: number, longestDelayMs: number): SentRequest[] {
    const sql =
      'select * from outbox where nextAttempt <= ? or nextAttempt > ? order by nextAttempt limit 32';
    return this.database.all<Row>(sql, now, now + longestDelayMs).map(fromRow);
  }

  save(request: SentRequest): void {
    this.database.put('outbox', {
      ...request,
      message: JSON.stringify(request.message),
      reply: JSON.stringify(request.reply),
      delivery: JSON.stringify(request.delivery),
    });
  }

  makeDue(peer: string): void {
    this.database.run('update outbox set nextAttempt = 0 where nextAttempt is not null and peer = ?', peer);
  }

  /** Makes the open requests younger, and due. */
  postpone(byMs: number, now: number): void {
    const sql = "update outbox set created = min(created + ?, ?), nextAttempt = 0 where state != 'done'";
    this.database.run(sql, byMs, now);
  }

  prune(before: number): void {
    this.database.run("delete from outbox where state = 'done' and created < ?", before);
  }
}
