import { crc32 } from 'node:zlib';
import type { AuditRecord } from '../protocol/audit.ts';
import { selfAndAncestors } from '../protocol/paths.ts';
import { Table } from './database.ts';

/** Whom and what a record is about. */
export interface Subject {
  /** A local caller. A peer is named by `peer`. */
  actor?: string | undefined;
  peer?: string | undefined;
  document?: string | undefined;
}

/** Sequence numbers, with both ends included. */
export type Range = [first: number, last: number];

const PAGE = 64;

/** Two subjects may share a word, since whoever reads a record checks it. */
const wordFor = ({ actor = '', peer = '', document = '' }: Subject): string =>
  crc32(`${actor}\n${peer}\n${document}`).toString(36);

/** One word for each mix of filters, so that two which are common but never meet cost nothing. */
function wordsOf({ actor, peer, resources }: AuditRecord): string[] {
  const documents = ['', ...new Set(resources.flatMap(selfAndAncestors))];
  return (actor === 'peer' ? [''] : ['', actor])
    .flatMap((by) =>
      (peer ? ['', peer] : ['']).flatMap((of) =>
        documents.map((document) => wordFor({ actor: by, peer: of, document })),
      ),
    )
    .slice(1);
}

/** Says which records are worth reading. Subjects are added in batches, so an append does not wait for them. */
export class AuditIndex extends Table {
  /** The records that it holds: those past `after`, up to `through`. */
  extent(): { after: number; through: number } {
    return this.database.get('select * from audit_indexed')!;
  }

  add(record: AuditRecord, sequence: number): void {
    const sql = 'insert into audit_subjects (rowid, words) values (?, ?)';
    this.database.run(sql, BigInt(sequence), wordsOf(record).join(' '));
  }

  extendTo(sequence: number): void {
    this.database.run('update audit_indexed set through = ?', sequence);
  }

  /** The only way to shed records. Deleting them one by one makes FTS5 merge for a second at a time. */
  restartAfter(sequence: number): void {
    this.database.run("insert into audit_subjects (audit_subjects) values ('delete-all')");
    this.database.run('update audit_indexed set after = ?1, through = ?1', sequence);
  }

  /** Every record that may be about the subject, which includes all that are not indexed yet. */
  *candidates(subject: Subject, [first, last]: Range, isBackward: boolean): Generator<number> {
    const isNarrowed = subject.actor || subject.peer || subject.document;
    const through = isNarrowed ? Math.min(last, this.extent().through) : 0;
    const parts = [
      this.#holding(wordFor(subject), [first, through], isBackward),
      countThrough([Math.max(first, through + 1), last], isBackward),
    ];
    for (const part of isBackward ? parts.toReversed() : parts) yield* part;
  }

  /** The records from `since` up to `until`: one range for each stretch in which the clock was not set back. */
  between([first, last]: Range, since: string | undefined, until: string | undefined): Range[] {
    if (!since && !until) return [[first, last]];
    const sql = 'select sequence from audit_setbacks where sequence > ? and sequence <= ? order by sequence';
    const starts = [
      first,
      ...this.database.all<{ sequence: number }>(sql, first, last).map((row) => row.sequence),
    ];
    return starts.map((start, at) => {
      const stretch: Range = [start, (starts[at + 1] ?? last + 1) - 1];
      return [
        since ? this.#firstFrom(since, stretch) : start,
        until ? this.#firstFrom(until, stretch) - 1 : stretch[1],
      ];
    });
  }

  #firstFrom(time: string, [first, last]: Range): number {
    const sql = 'select time >= ? as isLate from audit_times where sequence >= ? order by sequence limit 1';
    const isLate = (sequence: number): boolean =>
      this.database.get<{ isLate: number }>(sql, time, sequence)?.isLate !== 0;
    if (isLate(first)) return first;
    if (!isLate(last)) return last + 1;
    while (first < last) {
      const middle = Math.floor((first + last) / 2);
      if (isLate(middle)) last = middle;
      else first = middle + 1;
    }
    return first;
  }

  *#holding(word: string, [first, last]: Range, isBackward: boolean): Generator<number> {
    const sql = `select rowid as sequence from audit_subjects(?) where rowid between ? and ?
      order by rowid ${isBackward ? 'desc' : 'asc'} limit ${PAGE}`;
    while (first <= last) {
      // FTS5 seeks only by integers, and a plain number is bound as a real.
      const rows = this.database.all<{ sequence: number }>(sql, `"${word}"`, BigInt(first), BigInt(last));
      for (const { sequence } of rows) yield sequence;
      if (rows.length < PAGE) return;
      if (isBackward) last = rows.at(-1)!.sequence - 1;
      else first = rows.at(-1)!.sequence + 1;
    }
  }
}

export function* countThrough([first, last]: Range, isBackward = false): Generator<number> {
  for (let done = 0; done <= last - first; done += 1) yield isBackward ? last - done : first + done;
}
