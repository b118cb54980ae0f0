import { channel } from 'node:diagnostics_channel';
import * as z from 'zod';
import { detach } from '../protocol/attachment.ts';
import { errorCode, NuncioError } from '../protocol/errors.ts';
import type { JobInput, JobKind, JobOutput, JobQueue, WorkerRole } from '../protocol/jobs.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import type { AddJob, OnFault, QueueListener } from './connection.ts';
import { JobHistory, type JobRecord, type QueueActivity } from './history.ts';
import { MESSAGE_BYTES, schemasOf } from './messages.ts';
import { FULL_JOB_BYTES, type Pace, paceOf } from './pace.ts';

/** Hears the kind of each call that is queued, so that a benchmark can count them. */
const queued = channel('nuncio:queued');

const replies = z.array(
  z.union([
    z.strictObject({ call: z.int(), output: z.unknown() }),
    z.strictObject({ call: z.int(), error: errorCode }),
  ]),
);

interface Call {
  id: number;
  input: unknown;
  bytes: number;
  resolve(output: unknown): void;
  reject(error: NuncioError): void;
}

interface Lane {
  kind: string;
  pace: Pace;
  waiting: Call[];
  jobs: Set<SentJob>;
  sendScheduled: boolean;
}

interface SentJob {
  lane: Lane;
  unanswered: Map<number, Call>;
  deadline: NodeJS.Timeout;
  record: JobRecord;
}

/** The Core's side of a worker's queue. It outlives the worker, and refuses calls while none is attached. */
export class QueueClient<Role extends WorkerRole> implements JobQueue<Role>, QueueActivity {
  readonly history = new JobHistory();
  readonly #role: Role;
  readonly #lanes = new Map<string, Lane>();
  readonly #jobOfCall = new Map<number, SentJob>();
  #worker: { add: AddJob; onFault: OnFault } | undefined;
  readonly #paceOf: typeof paceOf;
  #lastCallId: number;

  constructor(role: Role, options = { paceOf, lastCallId: 0 }) {
    this.#paceOf = options.paceOf;
    this.#lastCallId = options.lastCallId;
    this.#role = role;
  }

  get isAttached(): boolean {
    return this.#worker !== undefined;
  }

  get backlog(): number {
    return [...this.#lanes.values()].reduce((sum, lane) => sum + lane.waiting.length, 0);
  }

  /** Sends calls through the connection that `open` makes, until `signal` says that the worker is gone. */
  async attach(
    open: (listener: QueueListener) => Promise<AddJob>,
    onFault: OnFault,
    signal: AbortSignal,
  ): Promise<void> {
    const add = await open({
      onFault,
      onReplies: (message) => this.#receive(message),
      isWaiting: () => this.#jobOfCall.size > 0,
    });
    if (signal.aborted) throw new NuncioError('unavailable');
    this.#worker = { add, onFault };
    signal.addEventListener('abort', () => {
      this.#worker = undefined;
      for (const lane of this.#lanes.values()) this.#refuseAll(lane, new NuncioError('unavailable'));
    });
  }

  call<Kind extends JobKind<Role>>(kind: Kind, input: JobInput<Role, Kind>): Promise<JobOutput<Role, Kind>> {
    return new Promise((resolve, reject) => {
      if (!this.#worker) throw new NuncioError('unavailable');
      const lane = this.#laneOf(kind);
      if (lane.waiting.length >= lane.pace.backlog) throw new NuncioError('busy');
      const bytes = Buffer.byteLength(JSON.stringify(input));
      if (bytes > MESSAGE_BYTES) throw new NuncioError('frame-too-large', `The ${kind} job is too large.`);
      lane.waiting.push({ id: ++this.#lastCallId, input, bytes, resolve, reject });
      queued.publish(kind);
      this.#scheduleSend(lane);
    });
  }

  /** Calls are refused until the next worker is attached. */
  replaceWorker(reason: string): void {
    this.#worker?.onFault('worker', reason);
  }

  #laneOf(kind: string): Lane {
    const lane = this.#lanes.get(kind) ?? {
      kind,
      pace: this.#paceOf(kind),
      waiting: [],
      jobs: new Set(),
      sendScheduled: false,
    };
    this.#lanes.set(kind, lane);
    return lane;
  }

  /** Waits only for the end of this turn of the event loop, in which more calls may come. */
  #scheduleSend(lane: Lane): void {
    if (lane.sendScheduled || lane.waiting.length === 0) return;
    lane.sendScheduled = true;
    setImmediate(() => {
      lane.sendScheduled = false;
      while (lane.waiting.length > 0 && lane.jobs.size < lane.pace.jobsInFlight) this.#send(lane);
    });
  }

  #send(lane: Lane): void {
    const calls = takeBatch(lane);
    const job: SentJob = {
      lane,
      unanswered: new Map(calls.map((call) => [call.id, call])),
      deadline: setTimeout(() => this.#expire(lane), lane.pace.deadlineMs),
      record: this.history.start(lane.kind, calls.length),
    };
    lane.jobs.add(job);
    for (const { id } of calls) this.#jobOfCall.set(id, job);
    const worker = this.#worker;
    worker
      ?.add(
        lane.kind,
        calls.map(({ id, input }) => [id, input]),
      )
      .catch(() => worker === this.#worker && worker.onFault('worker', 'Valkey refused a job'));
  }

  #receive(message: Buffer): void {
    const { head, attachment } = detach(message);
    const parsed = message.length > MESSAGE_BYTES ? undefined : parseReplies(head);
    if (!parsed) this.#worker?.onFault('worker', 'the worker sent a malformed reply');
    for (const reply of parsed ?? []) {
      const job = this.#jobOfCall.get(reply.call);
      const call = job?.unanswered.get(reply.call);
      if (!job || !call) continue;
      // Only the code is taken: a worker's own words might reach a peer or the log.
      if ('error' in reply) this.#refuse(job, call, new NuncioError(reply.error));
      else this.#deliver(job, call, attachment ? { ...(reply.output as object), attachment } : reply.output);
    }
  }

  #deliver(job: SentJob, call: Call, output: unknown): void {
    const { kind } = job.lane;
    const parsed = schemasOf(this.#role, kind).output.safeParse(output);
    if (!parsed.success) {
      const message = `The ${this.#role}'s output for a ${kind} job is malformed.`;
      return this.#refuse(job, call, new NuncioError('internal', message));
    }
    this.#release(job, call);
    call.resolve(parsed.data);
  }

  #refuse(job: SentJob, call: Call, error: NuncioError): void {
    job.record.error = error.code;
    this.#release(job, call);
    call.reject(error);
  }

  #release(job: SentJob, call: Call): void {
    this.#jobOfCall.delete(call.id);
    job.unanswered.delete(call.id);
    if (job.unanswered.size > 0) return;
    clearTimeout(job.deadline);
    this.history.finish(job.record);
    job.lane.jobs.delete(job);
    this.#scheduleSend(job.lane);
  }

  /** A worker that misses a deadline is taken for hung, unless a slower job may be what keeps it. */
  #expire(lane: Lane): void {
    this.#refuseAll(lane, new NuncioError('timeout', `The ${this.#role} did not answer in time.`));
    const excused = [...this.#lanes.values()].some(
      ({ jobs, pace }) => jobs.size > 0 && pace.deadlineMs > lane.pace.deadlineMs,
    );
    if (!excused) this.#worker?.onFault('worker', `a ${lane.kind} job missed its deadline`);
  }

  #refuseAll(lane: Lane, error: NuncioError): void {
    for (const call of lane.waiting.splice(0)) call.reject(error);
    for (const job of lane.jobs) {
      for (const call of job.unanswered.values()) this.#refuse(job, call, error);
    }
  }
}

function takeBatch({ waiting, pace }: Lane): Call[] {
  let count = 0;
  for (let bytes = 0; count < Math.min(waiting.length, pace.callsPerJob) && bytes < FULL_JOB_BYTES; count++) {
    bytes += waiting[count]?.bytes ?? 0;
  }
  return waiting.splice(0, count);
}

function parseReplies(message: Buffer): z.infer<typeof replies> | undefined {
  return unlessFailing(() => replies.parse(JSON.parse(message.toString())));
}
