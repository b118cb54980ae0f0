import { hash } from 'node:crypto';
import type { AuditRecord, Checkpoint } from '../protocol/audit.ts';
import { NuncioError } from '../protocol/errors.ts';
import { isWithin } from '../protocol/paths.ts';
import { runInSlices } from '../system/slices.ts';
import { takingTurns } from '../system/turns.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { AuditIndex, countThrough, type Subject } from './audit-index.ts';
import { Table } from './database.ts';

type Required = 'kind' | 'actor' | 'intent' | 'decision';
export type AuditEntry = Pick<AuditRecord, Required> &
  Partial<Omit<AuditRecord, Required | 'sequence' | 'time'>>;

interface AuditFilter extends Subject {
  after?: number | undefined;
  before?: number | undefined;
  since?: string | undefined;
  until?: string | undefined;
}

export interface Link {
  sequence: number;
  record: string;
  hash: string;
}

const PAGE = 100;
/** Fewer new records than this are quicker to read than to index or sum up. */
export const BATCH = 64;
const BLANK = {
  peer: null,
  publicKey: null,
  rule: null,
  resources: [],
  sensitivity: null,
  responseType: null,
};

const matches = (record: AuditRecord, { actor, peer, document, since, until }: AuditFilter): boolean =>
  (!actor || record.actor === actor) &&
  (!peer || record.peer === peer) &&
  (!document || record.resources.some((path) => isWithin(document, path))) &&
  (!since || record.time >= since) &&
  (!until || record.time < until);

export function chainHash(previous: string, record: string): string {
  return hash('sha256', `${previous}\n${record}`);
}

/** The hash-chained record of everything that came, left or was decided. */
export class Audit extends Table {
  readonly #index = new AuditIndex(this.database);
  readonly #inTurn = takingTurns();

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

  /** Nothing, if the store has no such record. A damaged one throws, unless it is to be skipped. */
  at(sequence: number, ifDamaged: 'throw' | 'skip' = 'throw'): AuditRecord | undefined {
    const row = this.database.get<{ record: string }>(
      'select record from audit where sequence = ?',
      sequence,
    );
    const record = row && unlessFailing(() => JSON.parse(row.record) as AuditRecord);
    if (Array.isArray(record?.resources)) return record;
    if (!row || ifDamaged === 'skip') return undefined;
    throw new NuncioError('audit-broken', `Record ${sequence} was edited.`);
  }

  /** Yields each match, and nothing for each other record that it read, so that a long search can be taken in slices. */
  *search(filter: AuditFilter, isBackward = false): Generator<AuditRecord | undefined> {
    const { after = 0, before = Infinity, since, until } = filter;
    const [first, last] = [
      Math.max(after, this.archivedThrough()) + 1,
      Math.min(before - 1, this.head().sequence),
    ];
    if (first > last) return;
    const ranges = this.#index.between([first, last], since, until);
    for (const range of isBackward ? ranges.toReversed() : ranges)
      for (const sequence of this.#index.candidates(filter, range, isBackward)) {
        const record = this.at(sequence);
        yield record && matches(record, filter) ? record : undefined;
      }
  }

  /** Every match at once, oldest first. */
  find(filter: AuditFilter): AuditRecord[] {
    return [...this.search(filter)].filter((record) => record !== undefined);
  }

  /** The numbers of the newest, however many records of other sorts came since. */
  latest(kind: AuditRecord['kind'], intent: string, most: number): number[] {
    const sql = `select sequence from audit indexed by audit_by_intent
      where json_valid(record) and record ->> 'kind' = ? and record ->> 'intent' = ? and sequence > ?
      order by sequence desc limit ?`;
    const rows = this.database.all<{ sequence: number }>(sql, kind, intent, this.archivedThrough(), most);
    return rows.map((row) => row.sequence);
  }

  /** Removes the records that were archived, and indexes the new ones. No read depends on it, except for speed. */
  tidy(): Promise<void> {
    return this.#inTurn(async () => {
      if (this.#oldest() <= this.archivedThrough())
        await runInSlices(this.#dropArchived(), (slice) => this.database.transaction(slice));
      if (this.head().sequence - this.#index.extent().through >= BATCH) await this.#indexTheRest();
    });
  }

  *#dropArchived(): Generator<unknown> {
    const archived = this.archivedThrough();
    const isIndexMostlyArchived = archived - this.#index.extent().after > this.head().sequence - archived;
    if (isIndexMostlyArchived) yield this.#index.restartAfter(archived);
    while (this.#oldest() <= archived) {
      const through = Math.min(this.#oldest() + PAGE, archived);
      for (const table of ['audit', 'checkpoints', 'audit_setbacks'])
        this.database.run(`delete from ${table} where sequence <= ?`, through);
      yield;
    }
  }

  #indexTheRest(): Promise<void> {
    let through = Math.max(this.#index.extent().through, this.archivedThrough());
    const steps = countThrough([through + 1, this.head().sequence]).map((sequence) => {
      const record = this.at(sequence, 'skip');
      if (record) this.#index.add(record, sequence);
      return (through = sequence);
    });
    return runInSlices(steps, (slice) =>
      this.database.transaction(() => {
        const hasMore = slice();
        this.#index.extendTo(through);
        return hasMore;
      }),
    );
  }

  #oldest(): number {
    return (
      this.database.get<{ sequence: number | null }>('select min(sequence) as sequence from audit')!
        .sequence ?? Infinity
    );
  }

  linksAfter(sequence: number): Link[] {
    const sql = 'select * from audit where sequence > ? order by sequence limit ?';
    return this.database.all(sql, sequence, PAGE);
  }

  checkpointAt(sequence: number): Checkpoint | undefined {
    return this.database.get('select * from checkpoints where sequence = ?', sequence);
  }

  lastCheckpoint(): Checkpoint | undefined {
    return this.database.get('select * from checkpoints order by sequence desc limit 1');
  }

  /** The signed end of each stretch that was moved into a file. */
  archives(): Checkpoint[] {
    return this.database.all('select * from archives order by sequence');
  }

  archivedThrough(): number {
    return (
      this.database.get<{ sequence: number | null }>('select max(sequence) as sequence from archives')!
        .sequence ?? 0
    );
  }

  /** Its records are no longer read from the store. `tidy` removes them. */
  addArchive(end: Checkpoint): void {
    this.database.put('archives', end);
  }

  addCheckpoint(checkpoint: Checkpoint): void {
    this.database.put('checkpoints', checkpoint);
  }
}
