import type { JobInput, JobKind, JobOutput, JobQueue, WorkerRole } from '../protocol/jobs.ts';
import { MODEL_IDLE_MS } from '../protocol/model-pins.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import type { Supervisor } from './supervisor.ts';

/** Every worker starts with the node, so that a sandbox which cannot be built is a refusal to start. */
const UNUSED_MS = 5 * SECOND;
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

  async call<Kind extends JobKind<Role>>(kind: Kind, input: JobInput<Role, Kind>): Promise<JobOutput<Role, Kind>> {
    this.#calls += 1;
    try {
      if (this.#worker.isResting) await this.#worker.wake();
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
