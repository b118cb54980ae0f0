import { randomBytes } from 'node:crypto';
import { setImmediate } from 'node:timers/promises';
import { type Job, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { attach } from '../protocol/attachment.ts';
import { type ErrorCode, NuncioError } from '../protocol/errors.ts';
import type { JobHandlers, WorkerRole } from '../protocol/jobs.ts';
import { DAY } from '../protocol/time.ts';
import { assertConfined, readSettings, report, REPORTS } from '../sandbox/probe.ts';
import { releaseMemoryWhenIdle } from '../system/release-memory.ts';
import {
  EXTERNAL_ARGUMENT,
  type JobData,
  MESSAGE_BYTES,
  presenceKey,
  QUEUE_SOCKET,
  replyChannel,
  schemasOf,
} from './messages.ts';

const CONNECT_RETRY_MS = 25;
const BEAT_MS = 500;
const PRESENCE_MS = 2500;
const SILENT_BEATS = 10;

/** The Core keeps the deadlines and never repeats a job, so locks need neither renewal nor a stall check. */
const ALONE = { lockDuration: DAY, drainDelay: 60 };
/** A job whose lock lapses goes to another worker. Such jobs are pure, so a slow one may safely run twice. */
const AMONG_OTHERS = { lockDuration: 1500, stalledInterval: 500, drainDelay: 1 };

type Handlers = Record<string, (input: unknown) => unknown>;

/** Makes this process the role's worker. Resolves once it takes jobs. */
export async function serveJobs<Role extends WorkerRole>(
  role: Role,
  handlers: JobHandlers<Role> | (() => JobHandlers<Role>),
): Promise<void> {
  await assertConfined(role);
  // Node would print the error's message, which may quote a document, into the log.
  process.on('uncaughtException', (error) => {
    logFault('the worker crashed', error);
    process.exit(1);
  });
  const built = (typeof handlers === 'function' ? handlers() : handlers) as Handlers;
  const redis = await connect(role);
  const isExternal = process.argv.includes(EXTERNAL_ARGUMENT);
  const worker = new Worker<JobData>(role, null, {
    connection: redis,
    ...(isExternal ? AMONG_OTHERS : ALONE),
  });
  worker.on('error', leave);
  await worker.waitUntilReady();
  let jobsDone = 0;
  if (isExternal) {
    await worker.startStalledCheckTimer();
    keepPresent(redis, () => jobsDone);
  }

  async function run(job: Job<JobData>): Promise<void> {
    const replies = await Promise.all(
      job.data.map(([call, input]) => answer(role, built, job.name, call, input)),
    );
    const published = packed(replies).map((message) => redis.publish(replyChannel(role), message));
    // A job that was left for the last worker may be cleared by the Core while this one runs it.
    const completed = job.moveToCompleted(null, role, false).catch(() => {});
    await Promise.all([...published, completed]);
    jobsDone += 1;
  }

  // BullMQ's own loop asks for a second job before it starts the first, which adds a round trip to each call.
  async function takeJobs(): Promise<never> {
    for (;;) {
      const job = await worker.getNextJob(role);
      if (!job) continue;
      run(job).catch(leave);
      // A quick job's replies go out first, and do not wait in Valkey behind the search for another.
      await setImmediate();
    }
  }

  takeJobs().catch(leave);
  releaseMemoryWhenIdle();
  report(REPORTS.serving);
}

/** Valkey starts at the same moment, so its socket may not be there yet. */
async function connect(role: WorkerRole): Promise<Redis> {
  const redis = new Redis({
    path: QUEUE_SOCKET,
    username: role,
    password: readSettings().queuePassword,
    maxRetriesPerRequest: null,
    disableClientInfo: true,
    retryStrategy: () => CONNECT_RETRY_MS,
  });
  redis.on('error', () => {});
  await new Promise((resolve) => redis.once('ready', resolve));
  return redis.on('close', leave);
}

/** Tells the node that this worker lives, and notices a server that has gone silent. */
function keepPresent(redis: Redis, jobsDone: () => number): void {
  const key = presenceKey(randomBytes(4).toString('hex'));
  let unanswered = 0;
  setInterval(() => {
    if (++unanswered > SILENT_BEATS) leave();
    redis.set(key, jobsDone(), 'PX', PRESENCE_MS).then(() => (unanswered = 0), leave);
  }, BEAT_MS);
}

/** The jobs are gone with the connection. The Core starts a new worker, which has nothing stale to finish. */
function leave(): never {
  console.error('the queue was lost');
  process.exit(1);
}

async function answer(
  role: WorkerRole,
  handlers: Handlers,
  kind: string,
  call: number,
  input: unknown,
): Promise<string | Buffer> {
  const refusal = (error: ErrorCode): string => JSON.stringify({ call, error });
  try {
    const parsed = schemasOf(role, kind).input.safeParse(input);
    if (!parsed.success) return refusal('invalid-input');
    const output = (await handlers[kind]?.(parsed.data)) as { attachment?: Buffer } | undefined;
    if (output?.attachment)
      return attach(
        Buffer.from(JSON.stringify([{ call, output: { ...output, attachment: undefined } }])),
        output.attachment,
      );
    const reply = JSON.stringify({ call, output });
    return Buffer.byteLength(`[${reply}]`) > MESSAGE_BYTES ? refusal('frame-too-large') : reply;
  } catch (error) {
    if (error instanceof NuncioError) return refusal(error.code);
    logFault(`a ${kind} job failed`, error);
    return refusal('internal');
  }
}

/** A reply in bytes is a whole message already. */
function packed(replies: (string | Buffer)[]): (string | Buffer)[] {
  const together = replies.every((reply) => typeof reply === 'string') && `[${replies.join(',')}]`;
  if (together && Buffer.byteLength(together) <= MESSAGE_BYTES) return [together];
  return replies.map((reply) => (typeof reply === 'string' ? `[${reply}]` : reply));
}

/** Says which error and where, but not its message. */
function logFault(what: string, thrown: unknown): void {
  const error: NodeJS.ErrnoException = thrown instanceof Error ? thrown : new Error();
  const frames = (error.stack ?? '').replace(error.message, '').match(/^ {4}at .*/gm) ?? [];
  const where = frames.slice(0, 5).map((frame) => frame.trim());
  console.error([`${what}:`, error.name, error.code ?? '', ...where].join(' '));
}
