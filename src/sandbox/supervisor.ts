import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { Confined } from './roles.ts';

const FIRST_DELAY_MS = 50;
const LONGEST_DELAY_MS = 5000;
/** A process that ran this long was not crashing at start, so the delay begins afresh. */
const STEADY_MS = 5000;

export interface Supervised {
  /** Starts one run of the process, which `run` ends. When it rejects, nothing is left running. */
  start(run: AbortController): Promise<Confined>;
  onRestart(): void;
  log: Logger;
  longestDelayMs?: number;
}

/** Keeps one process running. */
export class Supervisor {
  pid: number | null = null;
  restarts = 0;
  readonly #process: Supervised;
  readonly #stopping = new AbortController();
  #run = new AbortController();
  #finished: Promise<void> = Promise.resolve();

  constructor(supervised: Supervised) {
    this.#process = supervised;
  }

  /** A failure of the first start is the caller's to report; only later ones are retried. */
  async start(): Promise<void> {
    const first = this.#startRun();
    this.#finished = first.then(
      (running) => this.#keepRunning(running),
      () => {},
    );
    await first;
  }

  /** Does not wait for the process, and retries a first start that fails. */
  startInBackground(): void {
    this.#finished = this.#startRun()
      .catch((error: unknown) => {
        this.#process.log.error({ err: error }, 'start failed');
        return undefined;
      })
      .then((running) => this.#keepRunning(running));
  }

  restart(): void {
    this.#run.abort();
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#run.abort();
    await this.#finished;
  }

  async #startRun(): Promise<Confined> {
    this.#run = new AbortController();
    const running = await this.#process.start(this.#run);
    this.pid = running.pid;
    return running;
  }

  async #keepRunning(first: Confined | undefined): Promise<void> {
    const { log } = this.#process;
    const { signal } = this.#stopping;
    let running: Confined | undefined = first;
    let delay = FIRST_DELAY_MS;
    for (;;) {
      const since = performance.now();
      const how = await running?.ended;
      this.pid = null;
      this.#run.abort();
      if (signal.aborted) return;
      if (how) log.warn({ how }, 'process ended');
      if (performance.now() - since >= STEADY_MS) delay = FIRST_DELAY_MS;
      await sleep(delay, undefined, { signal }).catch(() => {});
      if (signal.aborted) return;
      delay = Math.min(delay * 2, this.#process.longestDelayMs ?? LONGEST_DELAY_MS);
      running = undefined;
      try {
        running = await this.#startRun();
        this.restarts += 1;
        if (!signal.aborted) this.#process.onRestart();
      } catch (error) {
        if (!signal.aborted) log.error({ err: error }, 'restart failed');
      }
    }
  }
}
