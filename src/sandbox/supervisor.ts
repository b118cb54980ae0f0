import { once } from 'node:events';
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
  /** Runs for as long as the process rests, which `woken` ends. */
  whileResting?(woken: AbortSignal): Promise<void>;
}

/** Keeps one process running, unless it is told to rest. */
export class Supervisor {
  pid: number | null = null;
  restarts = 0;
  readonly #process: Supervised;
  readonly #stopping = new AbortController();
  #run = new AbortController();
  #finished: Promise<void> = Promise.resolve();
  #rest: { waking: AbortController; over: PromiseWithResolvers<void> } | undefined;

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

  get isResting(): boolean {
    return this.#rest !== undefined;
  }

  /** Ends the process until `wake`. One that is down is left to restart, so that a rest never hides a fault. */
  rest(): void {
    if (this.#rest || this.#run.signal.aborted || this.pid === null) return;
    this.#rest = { waking: new AbortController(), over: Promise.withResolvers() };
    this.#run.abort();
  }

  /** Resolves once the process is ready, or has failed to start. */
  async wake(): Promise<void> {
    this.#rest?.waking.abort();
    await this.#rest?.over.promise;
  }

  async stop(): Promise<void> {
    this.#stopping.abort();
    this.#run.abort();
    await Promise.all([this.wake(), this.#finished]);
  }

  async #startWhenWoken(): Promise<Confined | undefined> {
    const { waking, over } = this.#rest!;
    const woken = waking.signal.aborted ? undefined : once(waking.signal, 'abort');
    try {
      await Promise.all([woken, this.#process.whileResting?.(waking.signal)]);
      return this.#stopping.signal.aborted ? undefined : await this.#startRun();
    } catch (error) {
      if (!this.#stopping.signal.aborted) this.#process.log.error({ err: error }, 'waking failed');
      return undefined;
    } finally {
      this.#rest = undefined;
      over.resolve();
    }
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
      if (this.#rest) {
        running = await this.#startWhenWoken();
        continue;
      }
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
