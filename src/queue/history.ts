import type { ErrorCode } from '../protocol/errors.ts';
import { MINUTE } from '../protocol/time.ts';

const JOBS_KEPT = 100;
const MINUTES_KEPT = 60;

export type Outcome = 'completed' | 'failed';

/** All that is known of a job once it is sent. The Core writes every field, and none can hold text of a call. */
export interface JobRecord {
  id: number;
  kind: string;
  calls: number;
  sent: number;
  finished?: number;
  error?: ErrorCode;
}

/** Valkey forgets a job as it ends, and everything when it restarts, so the Core keeps the count. */
export class JobHistory {
  readonly active = new Set<JobRecord>();
  /** Oldest first. Failures have a list of their own, so that a busy hour does not push them out. */
  readonly finished: Record<Outcome, JobRecord[]> = { completed: [], failed: [] };
  readonly totals: Record<Outcome, number> = { completed: 0, failed: 0 };
  readonly #minutes = new Map<number, Record<Outcome, number>>();
  #lastId = 0;

  start(kind: string, calls: number): JobRecord {
    const job = { id: ++this.#lastId, kind, calls, sent: Date.now() };
    this.active.add(job);
    return job;
  }

  finish(job: JobRecord): void {
    const outcome = job.error ? 'failed' : 'completed';
    job.finished = Date.now();
    this.active.delete(job);
    if (this.finished[outcome].push(job) > JOBS_KEPT) this.finished[outcome].shift();
    this.totals[outcome] += 1;
    const minute = Math.floor(job.finished / MINUTE);
    const counts = this.#minutes.get(minute) ?? { completed: 0, failed: 0 };
    counts[outcome] += 1;
    this.#minutes.set(minute, counts);
    if (this.#minutes.size > MINUTES_KEPT) this.#minutes.delete(this.#minutes.keys().next().value!);
  }

  /** The last hour, starting with the minute of `now`. */
  perMinute(outcome: Outcome, now: number): number[] {
    const minute = Math.floor(now / MINUTE);
    return Array.from({ length: MINUTES_KEPT }, (_, ago) => this.#minutes.get(minute - ago)?.[outcome] ?? 0);
  }
}

/** What the dashboard may know of a queue. */
export interface QueueActivity {
  readonly history: JobHistory;
  readonly isAttached: boolean;
  /** Calls that have no place in a job yet. */
  readonly backlog: number;
}
