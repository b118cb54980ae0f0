import { isDeepStrictEqual } from 'node:util';
import type { Logger } from 'pino';
import { MINUTE } from '../protocol/time.ts';
import { openBridge } from './model-bridge.ts';
import { startModelServer } from './model-server.ts';
import { modelSocketOf, type Places } from './roles.ts';
import { Supervisor } from './supervisor.ts';

/** An empty text is a setting that is unset. */
export interface ModelChoice {
  file: string;
  url: string;
  name: string;
}

/** Keeps up what the owner chose: a confined llama-server, a bridge to their own server, or nothing. */
export class ModelHost {
  server: Supervisor | undefined;
  readonly #places: Places;
  readonly #log: Logger;
  #choice: ModelChoice | undefined;
  #closeBridge: (() => Promise<void>) | undefined;
  #changes: Promise<unknown> = Promise.resolve();
  #isStopped = false;

  constructor(places: Places, log: Logger) {
    this.#places = places;
    this.#log = log.child({ role: 'model' });
  }

  /** For a choice that was accepted before: it does not wait for the model, and keeps trying a broken one. */
  resume(choice: ModelChoice): Promise<void> {
    return this.#change(choice, (server) => server.startInBackground());
  }

  /** Resolves once the model takes requests, and rejects if it cannot. */
  apply(choice: ModelChoice): Promise<void> {
    return this.#change(choice, (server) => server.start());
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.server?.stop();
    await this.#changes;
    await this.#close();
  }

  #change(choice: ModelChoice, start: (server: Supervisor) => Promise<void> | void): Promise<void> {
    const change = this.#changes.then(async () => {
      const before = this.#choice;
      if (isDeepStrictEqual(choice, before)) return;
      try {
        await this.#open(choice, start);
      } catch (error) {
        if (before) await this.#open(before, (server) => server.startInBackground());
        throw error;
      }
    });
    this.#changes = change.catch(() => {});
    return change;
  }

  async #open(choice: ModelChoice, start: (server: Supervisor) => Promise<void> | void): Promise<void> {
    await this.#close();
    if (this.#isStopped) return;
    const { file, url, name } = choice;
    if (url)
      this.#closeBridge = await openBridge(modelSocketOf('bridge', this.#places), url, name, this.#log);
    if (file) {
      this.server = new Supervisor({
        start: (run) => startModelServer(file, this.#places, this.#log, run),
        onRestart: () => {},
        log: this.#log,
        longestDelayMs: MINUTE,
      });
      await start(this.server);
    }
    this.#choice = choice;
  }

  async #close(): Promise<void> {
    await Promise.all([this.server?.stop(), this.#closeBridge?.()]);
    this.server = this.#closeBridge = undefined;
  }
}
