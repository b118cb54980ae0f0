import type { CopyLayout } from '../protocol/copies.ts';
import type { RunSubject } from '../protocol/forges.ts';
import { RUN_LIMITS, type RunEntry, type RunState, type UnsentText } from '../protocol/runs.ts';
import { Table } from './database.ts';

/** A coding agent that the node started. It asks as `agent:ID`. */
export interface Run {
  id: string;
  agent: string;
  workspace: string;
  author: string;
  /** Set where a trigger started it, or started the run that did. Such a run is supervised. */
  triggerName: string | null;
  parent: string | null;
  state: RunState;
  created: number;
  details: {
    /** The agent's own session, where it can load that again. */
    session?: string | undefined;
    note?: string | undefined;
    changed: number;
    searchPath?: string | undefined;
    copy?: CopyLayout | undefined;
    /** The account whose event started it, or started the run that did. */
    sender?: string | undefined;
    subject?: RunSubject | undefined;
    /** Where its copy was made from the forge. */
    start?: { commit: string; branch?: string | undefined } | undefined;
    /** Its pull request, and the copy's tree when it was last pushed. */
    published?: { url: string; link: string; tree: string };
    /** What its copy holds that is not applied. Absent while that is not known. */
    waiting?: { fingerprint: string; files: number } | undefined;
    /** The fingerprint of the diff that the owner last asked for. */
    shown?: string;
    /** The prompts that its agent has not been given, oldest first. */
    unsent?: UnsentText[] | undefined;
    wasNeverPrompted?: true | undefined;
    servers?: string[] | undefined;
  };
}

type Row = Omit<Run, 'details'> & { details: string };

export class Runs extends Table {
  get(id: string): Run | undefined {
    return this.#where('id = ?', id)[0];
  }

  /** The run that an asker's id stands for, if it is one. */
  of(asker: string): Run | undefined {
    return asker.startsWith('agent:') ? this.get(asker.slice('agent:'.length)) : undefined;
  }

  save(run: Run): void {
    this.database.put('runs', { ...run, details: JSON.stringify(run.details) });
  }

  note(id: string, details: Partial<Run['details']>): void {
    const run = this.get(id)!;
    this.save({ ...run, details: { ...run.details, ...details } });
  }

  latest(): Run[] {
    return this.#where('true order by rowid desc limit ?', RUN_LIMITS.listed);
  }

  childrenOf(id: string): Run[] {
    return this.#where('parent = ?', id);
  }

  /** Those whose rows say that they have a process. */
  live(): Run[] {
    return this.#where("state in ('starting', 'working', 'idle')");
  }

  unchangedSince(time: number): Run[] {
    return this.#where("details ->> 'changed' < ?", time);
  }

  startedFor(trigger: string, sender: string, since: number): number {
    return this.#where("triggerName = ? and details ->> 'sender' = ? and created > ?", trigger, sender, since)
      .length;
  }

  /** The run, the one that started it, and so on up. */
  lineOf(run: Run): Run[] {
    const parent = run.parent === null ? undefined : this.get(run.parent);
    return parent ? [run, ...this.lineOf(parent)] : [run];
  }

  remove(id: string): void {
    this.database.run('delete from run_entries where run = ?', id);
    this.database.run('delete from runs where id = ?', id);
  }

  lastEntry(id: string): number {
    const sql = 'select coalesce(max(sequence), 0) as last from run_entries where run = ?';
    return this.database.get<{ last: number }>(sql, id)!.last;
  }

  /** Of its last turn. */
  lastOf(id: string, kind: RunEntry['kind']): string | undefined {
    const sql =
      "select kind, text from run_entries where run = ? and kind in (?, 'prompt') order by sequence desc";
    const entry = this.database.get<RunEntry>(sql, id, kind);
    return entry?.kind === kind ? entry.text : undefined;
  }

  /** The oldest entry makes room. */
  append(run: string, kind: RunEntry['kind'], text: string): void {
    this.database.transaction(() => {
      const sequence = this.lastEntry(run) + 1;
      this.database.put('run_entries', { run, sequence, kind, text });
      const sql = 'delete from run_entries where run = ? and sequence <= ?';
      this.database.run(sql, run, sequence - RUN_LIMITS.entries);
    });
  }

  entries(id: string, after: number): RunEntry[] {
    const sql =
      'select sequence, kind, text from run_entries where run = ? and sequence > ? order by sequence limit ?';
    return this.database.all<RunEntry>(sql, id, after, RUN_LIMITS.entriesPerPage);
  }

  #where(condition: string, ...values: (string | number)[]): Run[] {
    const rows = this.database.all<Row>(`select * from runs where ${condition}`, ...values);
    return rows.map((row) => ({ ...row, details: JSON.parse(row.details) as Run['details'] }));
  }
}
