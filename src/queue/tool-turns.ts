import { setTimeout as sleep } from 'node:timers/promises';
import { NuncioError } from '../protocol/errors.ts';
import type { JobInput, JobKind, JobOutput, JobQueue } from '../protocol/jobs.ts';
import { SECOND } from '../protocol/time.ts';
import { TOOL_LIMITS, type ToolFailure } from '../protocol/tools.ts';
import { takingTurns } from '../system/turns.ts';
import type { QueueClient } from './client.ts';

const PATIENCE_FOR_RESTART_MS = 15 * SECOND;
const POLL_MS = 25;

/** One job at a time, and the others wait in the Core: a tool that ends its process takes no other call with it. */
export class ToolTurns implements JobQueue<'tools'> {
  readonly #queue: QueueClient<'tools'>;
  readonly #inTurn = takingTurns();
  #waiting = 0;

  constructor(queue: QueueClient<'tools'>) {
    this.#queue = queue;
  }

  async call<Kind extends JobKind<'tools'>>(
    kind: Kind,
    input: JobInput<'tools', Kind>,
  ): Promise<JobOutput<'tools', Kind>> {
    if (this.#waiting >= TOOL_LIMITS.waitingCalls) throw new NuncioError('busy');
    this.#waiting += 1;
    return this.#inTurn(() => this.#send(kind, input).finally(() => (this.#waiting -= 1)));
  }

  async #send<Kind extends JobKind<'tools'>>(
    kind: Kind,
    input: JobInput<'tools', Kind>,
  ): Promise<JobOutput<'tools', Kind>> {
    for (let waited = 0; !this.#queue.isAttached; waited += POLL_MS) {
      if (waited >= PATIENCE_FOR_RESTART_MS) throw new NuncioError('unavailable');
      await sleep(POLL_MS, undefined, { ref: false });
    }
    const output = await this.#queue.call(kind, input).catch((error: NuncioError) => {
      // An asker retries these two by itself, and would bring the process down again.
      if (error.code === 'unavailable') throw new NuncioError('tool-crashed');
      throw error.code === 'timeout' ? new NuncioError('tool-timeout') : error;
    });
    // V8 cannot stop an isolate inside some built-in functions, so it would go on using the processor and memory.
    const code = (output as { failure?: ToolFailure }).failure?.code;
    if (code === 'tool-timeout' || code === 'tool-out-of-memory') this.#queue.replaceWorker(code);
    return output;
  }
}
