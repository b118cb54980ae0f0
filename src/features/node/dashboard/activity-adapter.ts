import { BaseAdapter } from '@bull-board/api/dist/queueAdapters/base.js';
import type { JobCounts, JobStatus, QueueJob, QueueMetrics, Status } from '@bull-board/api/dist/types.js';
import type { JobRecord, Outcome, QueueActivity } from '../../../queue/history.ts';

const STATUSES = ['active', 'completed', 'failed'] as const;

const refuse = (): Promise<never> => Promise.reject(new Error('The dashboard only reads.'));

function statusOf({ finished, error }: JobRecord): JobStatus {
  if (finished === undefined) return 'active';
  return error ? 'failed' : 'completed';
}

function asJob(job: JobRecord): QueueJob {
  return {
    opts: {},
    promote: refuse,
    remove: refuse,
    retry: refuse,
    getState: () => Promise.resolve(statusOf(job)),
    toJSON: () => ({
      id: String(job.id),
      name: job.kind,
      data: { calls: job.calls },
      timestamp: job.sent,
      processedOn: job.sent,
      finishedOn: job.finished ?? null,
      failedReason: job.error ?? '',
      attemptsMade: 1,
      progress: 0,
      stacktrace: null,
      returnvalue: null,
      opts: {},
    }),
  };
}

/**
 * Shows Bull Board the Core's record of a queue. It has no connection to Valkey, where jobs hold text and
 * where a worker, which may be hostile, can write any field.
 */
export class ActivityAdapter extends BaseAdapter {
  readonly #name: string;
  readonly #activity: QueueActivity;

  constructor(name: string, activity: QueueActivity) {
    // As a "bull" queue it is not searched for BullMQ's flows, which needs a connection.
    super('bull', { readOnlyMode: true });
    this.#name = name;
    this.#activity = activity;
  }

  #records(statuses: readonly JobStatus[]): JobRecord[] {
    const { active, finished } = this.#activity.history;
    return [...active, ...finished.completed, ...finished.failed]
      .filter((job) => statuses.includes(statusOf(job)))
      .toSorted((first, second) => second.id - first.id);
  }

  override getDescription(): string {
    const { history, backlog } = this.#activity;
    const { completed, failed } = history.totals;
    return `Since the node started: ${completed} completed, ${failed} failed; the latest are listed. Calls waiting for a job: ${backlog}.`;
  }

  getName = (): string => this.#name;
  getStatuses = (): Status[] => ['latest', ...STATUSES];
  getJobStatuses = (): JobStatus[] => [...STATUSES];
  isPaused = (): Promise<boolean> => Promise.resolve(!this.#activity.isAttached);

  getJobCounts(): Promise<JobCounts> {
    const counts = STATUSES.map((status) => [status, this.#records([status]).length]);
    return Promise.resolve(Object.fromEntries(counts) as JobCounts);
  }

  getJobs(statuses: JobStatus[], start = 0, end = Infinity): Promise<QueueJob[]> {
    return Promise.resolve(
      this.#records(statuses)
        .slice(start, end + 1)
        .map(asJob),
    );
  }

  getJob(id: string): Promise<QueueJob | undefined> {
    const job = this.#records(STATUSES).find((each) => String(each.id) === id);
    return Promise.resolve(job && asJob(job));
  }

  /** In BullMQ's form, where the present minute is the difference of two totals. */
  getMetrics(outcome: Outcome): Promise<QueueMetrics> {
    const { history } = this.#activity;
    const now = Date.now();
    const [present = 0, ...data] = history.perMinute(outcome, now);
    const count = history.totals[outcome];
    return Promise.resolve({
      meta: { count, prevTS: now, prevCount: count - present },
      data,
      count: data.length,
    });
  }

  getJobLogs = (): Promise<never[]> => Promise.resolve([]);
  getJobSchedulers = (): Promise<never[]> => Promise.resolve([]);
  getJobSchedulersCount = (): Promise<number> => Promise.resolve(0);
  getGlobalConcurrency = (): Promise<null> => Promise.resolve(null);
  getRedisInfo = (): Promise<null> => Promise.resolve(null);

  addJob = refuse;
  clean = refuse;
  empty = refuse;
  obliterate = refuse;
  pause = refuse;
  promoteAll = refuse;
  removeJobScheduler = refuse;
  resume = refuse;
  runJobSchedulerNow = refuse;
  setGlobalConcurrency = refuse;
  updateJobScheduler = refuse;
}
