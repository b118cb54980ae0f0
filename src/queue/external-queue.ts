import { randomInt } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { NuncioError } from '../protocol/errors.ts';
import type { JobInput, JobKind, JobOutput, JobQueue } from '../protocol/jobs.ts';
import { SECOND } from '../protocol/time.ts';
import { QueueClient } from './client.ts';
import { openConnection } from './connection.ts';
import { checkServer, connectTo, type ExternalServer, redisOptions } from './external-server.ts';
import { presenceKey } from './messages.ts';
import { EXTERNAL } from './pace.ts';

const CHECK_MS = SECOND;
const WORKERS_LISTED = 100;
const NO_WORKER = 'No worker has joined the queue server.';

interface ExternalWorker {
  id: string;
  jobs: number;
}

/** The Brain's queue: picks go to workers on other machines while there are any, and all else stays here. */
export class ExternalQueue implements JobQueue<'brain'> {
  workers: ExternalWorker[] = [];
  /** Why the chosen server is not in use. */
  trouble: string | undefined;
  readonly calls = { answered: 0, takenBack: 0 };
  readonly #local: JobQueue<'brain'>;
  readonly #chosen: () => Promise<ExternalServer | undefined>;
  readonly #log: Logger;
  #client: QueueClient<'brain'> | undefined;
  #choice = new AbortController();

  constructor(local: JobQueue<'brain'>, chosen: () => Promise<ExternalServer | undefined>, log: Logger) {
    this.#local = local;
    this.#chosen = chosen;
    this.#log = log;
  }

  call<Kind extends JobKind<'brain'>>(
    kind: Kind,
    input: JobInput<'brain', Kind>,
  ): Promise<JobOutput<'brain', Kind>> {
    // A model's job needs the node's own model socket.
    if (kind !== 'pick' || !this.#client || this.workers.length === 0) return this.#local.call(kind, input);
    return this.#client.call(kind, input).then(
      (output) => {
        this.calls.answered += 1;
        return output;
      },
      () => {
        this.calls.takenBack += 1;
        return this.#local.call(kind, input);
      },
    );
  }

  /** Follows the owner's latest choice. Resolves once the first attempt to connect has an outcome. */
  apply(): Promise<void> {
    this.stop();
    const { signal } = (this.#choice = new AbortController());
    return new Promise((settled) => void this.#keepConnected(signal, settled).finally(settled));
  }

  stop(): void {
    this.#choice.abort();
    this.#show(undefined, [], undefined);
  }

  #show(client: QueueClient<'brain'> | undefined, workers: ExternalWorker[], trouble?: string): void {
    if (trouble && trouble !== this.trouble) this.#log.warn({ trouble }, 'the external queue is not in use');
    [this.#client, this.workers, this.trouble] = [client, workers, trouble];
  }

  async #keepConnected(choice: AbortSignal, settled: () => void): Promise<void> {
    while (!choice.aborted) {
      const run = new AbortController();
      const end = (): void => run.abort();
      choice.addEventListener('abort', end);
      try {
        const server = await this.#chosen();
        if (!server) return;
        await this.#useServer(server, run, settled);
      } catch (error) {
        const trouble = error instanceof NuncioError ? error.message : 'The queue server was lost.';
        if (!choice.aborted) this.#show(undefined, [], trouble);
      } finally {
        choice.removeEventListener('abort', end);
        end();
      }
      settled();
      await sleep(CHECK_MS, undefined, { signal: choice }).catch(() => {});
    }
  }

  /** Ends only by rejecting. The server is checked before anything is sent, and again every second. */
  async #useServer(server: ExternalServer, run: AbortController, settled: () => void): Promise<never> {
    const { signal } = run;
    using redis = await connectTo(server);
    await checkServer(redis);
    // Workers outlive the node, so a late reply to an earlier run must match no call of this one.
    const client = new QueueClient('brain', { paceOf: () => EXTERNAL, lastCallId: randomInt(2 ** 47) });
    await client.attach(
      (listener) => openConnection({ role: 'brain', external: redisOptions(server) }, listener, signal),
      () => run.abort(),
      signal,
    );
    for (;;) {
      const workers = await listWorkers(redis);
      signal.throwIfAborted();
      // Starting afresh takes back the calls that they held, and clears those from the server.
      if (workers.length === 0 && this.workers.length > 0) throw new NuncioError('unavailable', NO_WORKER);
      this.#show(client, workers, workers.length === 0 ? NO_WORKER : undefined);
      settled();
      await sleep(CHECK_MS, undefined, { signal });
      await checkServer(redis);
    }
  }
}

/** Workers write these keys, so only a plain id and a count are taken from them. */
async function listWorkers(redis: Redis): Promise<ExternalWorker[]> {
  const ids = (await redis.keys(presenceKey('*')))
    .map((key) => key.slice(presenceKey('').length))
    .filter((id) => /^[\da-f]{8}$/.test(id))
    .toSorted()
    .slice(0, WORKERS_LISTED);
  const counts = await Promise.all(ids.map((id) => redis.getrange(presenceKey(id), 0, 11)));
  return ids.map((id, index) => ({ id, jobs: Number(/^\d+$/.exec(counts[index] ?? '')?.[0] ?? 0) }));
}
