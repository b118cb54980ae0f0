import type { Logger } from 'pino';
import { HOUR, SECOND } from '../protocol/time.ts';

const AT_ONCE = 8;
const FIRST_RETRY_MS = 2 * SECOND;
const LONGEST_RETRY_MS = 6 * HOUR;

interface Errand {
  /** Resolves with whether there is more to do. That, or a failure, brings it back later. */
  work(): Promise<boolean>;
  due: number;
  failures: number;
  isRunning: boolean;
}

/** Messages that the node sends by itself, and tries again. What is owed is in the store, so this can be lost. */
export class Errands {
  readonly #log: Logger;
  readonly #errands = new Map<string, Errand>();
  #running = 0;
  #soon: NodeJS.Immediate | undefined;

  constructor(log: Logger) {
    this.#log = log;
  }

  /** Runs it as soon as there is room. An errand of the same name is replaced, or run once more if it is under way. */
  add(name: string, work: Errand['work']): void {
    const errand = this.#errands.get(name) ?? { work, due: 0, failures: 0, isRunning: false };
    this.#errands.set(name, Object.assign(errand, { work, due: 0, failures: 0 }));
    // Never inside the caller's transaction.
    if (this.#soon) return;
    this.#soon = setImmediate(() => {
      this.#soon = undefined;
      this.runDue();
    });
  }

  runDue(): void {
    const now = Date.now();
    for (const [name, errand] of this.#errands) {
      if (this.#running >= AT_ONCE) return;
      if (!errand.isRunning && errand.due <= now) void this.#run(name, errand);
    }
  }

  clear(): void {
    this.#errands.clear();
  }

  async #run(name: string, errand: Errand): Promise<void> {
    this.#running += 1;
    errand.isRunning = true;
    errand.due = Date.now() + Math.min(LONGEST_RETRY_MS, FIRST_RETRY_MS * 2 ** errand.failures++);
    const isUnfinished = await errand.work().catch((error: unknown) => {
      this.#log.debug({ err: error }, 'an errand failed');
      return true;
    });
    this.#running -= 1;
    errand.isRunning = false;
    if (!isUnfinished && errand.due !== 0) this.#errands.delete(name);
    this.runDue();
  }
}
