import { setTimeout as sleep } from 'node:timers/promises';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import type { JobInput, JobKind, JobOutput, JobQueue, WorkerRole } from '../protocol/jobs.ts';
import { MODEL_IDLE_MS } from '../protocol/model-pins.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import type { Supervisor } from './supervisor.ts';

/**
 * Every worker starts with the node, so that a sandbox which cannot be built is a refusal to start.
 * A rest restarts a container, which must not happen while Compose waits for it to be healthy.
 */
const UNUSED_MS = IN_CONTAINERS ? 2 * MINUTE : 5 * SECOND;
/** After this a call is refused like any other for a worker that is down. */
const WAKE_MS = 15 * SECOND;
/** A worker that ended would take its loaded model with it. */
const keptAfter = (kind: string): number => (kind === 'rerank' ? MODEL_IDLE_MS : MINUTE);

/** The queue of a worker that rests while it is idle, and that a call wakes. */
export class OnDemand<Role extends WorkerRole> implements JobQueue<Role> {
  readonly #queue: JobQueue<Role>;
  readonly #worker: Supervisor;
  #calls = 0;
  #keptUntil = performance.now() + UNUSED_MS;

  constructor(queue: JobQueue<Role>, worker: Supervisor) {
    this.#queue = queue;
    this.#worker = worker;
  }

  async call<Kind extends JobKind<Role>>(
    kind: Kind,
    input: JobInput<Role, Kind>,
  ): Promise<JobOutput<Role, Kind>> {
    this.#calls += 1;
    try {
      if (this.#worker.isResting)
        await Promise.race([this.#worker.wake(), sleep(WAKE_MS, undefined, { ref: false })]);
      return await this.#queue.call(kind, input);
    } finally {
      this.#calls -= 1;
      this.#keptUntil = Math.max(this.#keptUntil, performance.now() + keptAfter(kind));
    }
  }

  /** To be called every so often. */
  settle(mayRest: boolean): void {
    if (!mayRest) void this.#worker.wake();
    else if (this.#calls === 0 && performance.now() >= this.#keptUntil) this.#worker.rest();
  }
}
