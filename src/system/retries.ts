import type { Logger } from 'pino';
import { HOUR, SECOND } from '../protocol/time.ts';

const AT_ONCE = 8;
const FIRST_RETRY_MS = 2 * SECOND;
const LONGEST_RETRY_MS = 6 * HOUR;

interface Retry {
  /** Resolves with whether there is more to do. That, or a failure, brings it back later. */
  work: () => Promise<boolean>;
  due: number;
  failures: number;
  isRunning: boolean;
}

/** Messages that the node sends by itself, and tries again. What is owed is in the store, so this can be lost. */
export class Retries {
  readonly #log: Logger;
  readonly #retries = new Map<string, Retry>();
  #running = 0;
  #soon: NodeJS.Immediate | undefined;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Runs it as soon as there is room. A retry of the same name is replaced, or run once more if it is under way. */
  add(name: string, work: Retry['work']): void {
    const retry = this.#retries.get(name) ?? { work, due: 0, failures: 0, isRunning: false };
    this.#retries.set(name, Object.assign(retry, { work, due: 0, failures: 0 }));
    // Never inside the caller's transaction.
    if (this.#soon) return;
    this.#soon = setImmediate(() => {
      this.#soon = undefined;
      this.runDue();
    });
  }

  /** Spares one that is waiting the rest of its delay. */
  hurry(name: string): void {
    const retry = this.#retries.get(name);
    if (retry && !retry.isRunning) this.add(name, retry.work);
  }

  runDue(): void {
    const now = performance.now();
    for (const [name, retry] of this.#retries) {
      if (this.#running >= AT_ONCE) return;
      if (!retry.isRunning && retry.due <= now) void this.#run(name, retry);
    }
  }

  clear(): void {
    this.#retries.clear();
  }

  async #run(name: string, retry: Retry): Promise<void> {
    this.#running += 1;
    retry.isRunning = true;
    retry.due = performance.now() + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** retry.failures++);
    const isUnfinished = await retry.work().catch((error: unknown) => {
      this.#log.debug({ err: error }, 'a retry failed');
      return true;
    });
    this.#running -= 1;
    retry.isRunning = false;
    if (!isUnfinished && retry.due !== 0) this.#retries.delete(name);
    this.runDue();
  }
}
