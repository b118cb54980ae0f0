import { hash } from 'node:crypto';
import type { AuditRecord, Checkpoint } from '../protocol/audit.ts';
import { Table } from './database.ts';

type Required = 'kind' | 'actor' | 'intent' | 'decision';
export type AuditEntry = Pick<AuditRecord, Required> &
  Partial<Omit<AuditRecord, Required | 'sequence' | 'time'>>;

interface AuditFilter {
  after?: number | undefined;
  before?: number | undefined;
  last?: number | undefined;
  actor?: string | undefined;
  peer?: string | undefined;
  document?: string | undefined;
  since?: string | undefined;
  until?: string | undefined;
}

export interface Link {
  sequence: number;
  record: string;
  hash: string;
}

const PAGE = 1000;
const BLANK = {
  peer: null,
  publicKey: null,
  rule: null,
  resources: [],
  sensitivity: null,
  responseType: null,
};

const MATCHES = `sequence > ?1 and sequence < ?8
  and (?2 is null or record ->> 'actor' = ?2)
  and (?3 is null or record ->> 'peer' = ?3)
  and (?4 is null or exists (
    select 1 from json_each(record, '$.resources') where ?4 in ('.', value) or instr(value, ?4 || '/') = 1))
  and (?5 is null or record ->> 'time' >= ?5)
  and (?6 is null or record ->> 'time' < ?6)`;

export function chainHash(previous: string, record: string): string {
  return hash('sha256', `${previous}\n${record}`);
}

/** The hash-chained record of everything that came, left or was decided. */
export class Audit extends Table {
  /** Records an event that is no request, such as what the node did by itself. The gate records requests. */
  note(intent: string, details: Partial<AuditEntry> = {}): void {
    this.append({ kind: 'act', actor: 'node', decision: 'allow', intent, ...details });
  }

  append(entry: AuditEntry): void {
    const head = this.head();
    const sequence = head.sequence + 1;
    const record = JSON.stringify({ sequence, time: new Date().toISOString(), ...BLANK, ...entry });
    this.database.run('insert into audit values (?, ?, ?)', sequence, record, chainHash(head.hash, record));
  }

  head(): Omit<Link, 'record'> {
    const sql = 'select sequence, hash from audit order by sequence desc limit 1';
    return this.database.get(sql) ?? { sequence: 0, hash: '' };
  }

  /** One page, oldest first. */
  find({ after = 0, before, last, actor, peer, document, since, until }: AuditFilter): AuditRecord[] {
    const sql = `select record from audit where ${MATCHES} order by sequence ${last ? 'desc' : 'asc'} limit ?7`;
    const filters = [actor, peer, document, since, until].map((value) => value ?? null);
    const rows = this.database.all<{ record: string }>(
      sql,
      after,
      ...filters,
      last ?? PAGE,
      before ?? Number.MAX_SAFE_INTEGER,
    );
    return (last ? rows.toReversed() : rows).map((row) => JSON.parse(row.record) as AuditRecord);
  }

  /** Newest first, however many records of other sorts came since. */
  latest(kind: AuditRecord['kind'], intent: string, most: number): AuditRecord[] {
    const sql = `select record from audit indexed by audit_by_intent
      where json_valid(record) and record ->> 'kind' = ? and record ->> 'intent' = ? order by sequence desc limit ?`;
    const rows = this.database.all<{ record: string }>(sql, kind, intent, most);
    return rows.map((row) => JSON.parse(row.record) as AuditRecord);
  }

  linksAfter(sequence: number): Link[] {
    const sql = 'select * from audit where sequence > ? order by sequence limit ?';
    return this.database.all(sql, sequence, PAGE);
  }

  checkpoints(): Checkpoint[] {
    return this.database.all('select * from checkpoints order by sequence');
  }

  lastCheckpoint(): Checkpoint | undefined {
    return this.database.get('select * from checkpoints order by sequence desc limit 1');
  }

  /** The signed end of each stretch that was moved into a file. */
  archives(): Checkpoint[] {
    return this.database.all('select * from archives order by sequence');
  }

  dropArchived(end: Checkpoint): void {
    this.database.transaction(() => {
      this.database.put('archives', end);
      for (const table of ['audit', 'checkpoints'])
        this.database.run(`delete from ${table} where sequence <= ?`, end.sequence);
    });
  }

  addCheckpoint(checkpoint: Checkpoint): void {
    this.database.put('checkpoints', checkpoint);
  }
}
