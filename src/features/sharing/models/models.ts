import type { Logger } from 'pino';
import type { ModelRole, ModelsReport } from '../../../protocol/catalog/models.ts';
import { asNuncioError, type NuncioError } from '../../../protocol/errors.ts';
import { PINNED_MODELS, type PinnedModel } from '../../../protocol/model-pins.ts';
import { HOUR, SECOND, DAY, MINUTE } from '../../../protocol/time.ts';
import { modelsFolder } from '../../../system/model-places.ts';
import { ModelsFolder } from './folder.ts';
import { reportOn } from './report.ts';
import { hubSource, type Source } from './sources.ts';

const FIRST_PAUSE_MS = 10 * SECOND;

/** Each setback doubles the pause before the next try. An hour without one is a fresh start. */
class Patience {
  #pauseMs = 0;
  #until = 0;

  get isPausing(): boolean {
    // A pause ends too if the clock is set back to before it.
    return Date.now() < this.#until && Date.now() >= this.#until - this.#pauseMs;
  }

  pause(longestMs: number): void {
    const isFresh = Date.now() > this.#until + HOUR;
    this.#pauseMs = isFresh ? FIRST_PAUSE_MS : Math.min(2 * this.#pauseMs, longestMs);
    this.#until = Date.now() + this.#pauseMs;
  }
}

const LOOK_EVERY_MS = 2 * SECOND;

interface ModelsOptions {
  /** Whether `search.by` is `meaning`. */
  isWanted: () => boolean;
  /** Called when `folderIsReady()` has changed. */
  onChange: () => void;
  log: Logger;
  env?: NodeJS.ProcessEnv;
  pins?: PinnedModel[];
}

/** Gets the models for search by meaning, keeps them whole, and knows whether they can be used. */
export class Models {
  readonly #options: ModelsOptions;
  readonly #folder: ModelsFolder;
  #isReady = false;
  #timer: NodeJS.Timeout | undefined;
  #work: { stop: AbortController; done: Promise<boolean>; isAskedFor: boolean } | undefined;
  #error: NuncioError | undefined;
  #failed: ModelRole | undefined;
  #damaged: string[] = [];
  #downloads = new Patience();
  #runs = new Patience();

  constructor(options: ModelsOptions) {
    this.#options = options;
    this.#folder = new ModelsFolder(modelsFolder(options.env), options.pins ?? PINNED_MODELS);
  }

  /** Search is set to `meaning`, every file is verified, and no model has just failed. It does no I/O. */
  folderIsReady(): boolean {
    return this.#isReady;
  }

  /** The model could not be loaded or run. Keywords answer while its files are checked, and for a pause. */
  reportFailure(role: ModelRole): void {
    if (!this.#isReady) return;
    this.#options.log.warn({ model: role }, 'a search model failed');
    this.#failed = role;
    this.#runs.pause(HOUR);
    void this.#begin(hubSource(this.#options.env), 'failure');
  }

  /** Until `stop`, what is wanted and lacking is downloaded in the background. */
  start(): void {
    this.#timer = setInterval(() => this.apply(), LOOK_EVERY_MS).unref();
    this.apply();
  }

  stop(): void {
    clearInterval(this.#timer);
    this.#timer = undefined;
    this.#work?.stop.abort();
  }

  /** Follows the setting and the folder, which other nodes and the owner may have changed. */
  apply(): void {
    if (!this.#timer) return;
    const isWanted = this.#options.isWanted();
    if (!isWanted && !this.#work?.isAskedFor) this.#work?.stop.abort();
    if (!this.#work && !this.#runs.isPausing) this.#failed = undefined;
    const isWhole = isWanted && this.#folder.lacking().length === 0;
    const isDue = !this.#downloads.isPausing || this.#folder.inState('unchecked').length > 0;
    if (isWhole) this.#error = undefined;
    else if (isWanted && !this.#work && isDue) return void this.#begin(hubSource(this.#options.env), 'need');
    this.#setReady(isWhole && !this.#failed);
  }

  /** At the owner's word: hashes every file, and fetches what lacks. Resolves with whether all are whole. */
  fetch(source = hubSource(this.#options.env)): Promise<boolean> {
    this.#downloads = new Patience();
    this.#runs = new Patience();
    return this.#begin(source, 'owner');
  }

  report(): ModelsReport {
    return reportOn(this.#folder, {
      env: this.#options.env,
      isWanted: this.#options.isWanted(),
      isWorking: this.#work !== undefined,
      error: this.#error,
      failed: this.#failed,
      damaged: this.#damaged,
    });
  }

  #begin(source: Source, cause: 'need' | 'failure' | 'owner'): Promise<boolean> {
    const earlier = this.#work;
    earlier?.stop.abort();
    const stop = new AbortController();
    if (cause === 'owner') [this.#error, this.#damaged] = [undefined, []];
    else this.#setReady(false);
    const held = (): number => this.#folder.bytesHeld(this.#folder.files);
    const heldBefore = held();
    const done = Promise.resolve(earlier?.done)
      .then(() => this.#complete(source, cause !== 'need', stop.signal))
      .then(() => !stop.signal.aborted)
      .catch((error: unknown) => {
        if (stop.signal.aborted) return false;
        this.#error = asNuncioError(error);
        this.#options.log.warn({ reason: this.#error.message }, 'the search models could not be fetched');
        if (held() > heldBefore) this.#downloads = new Patience();
        // Each try that ends in a wrong hash costs a whole file.
        this.#downloads.pause(this.#error.code === 'wrong-hash' ? DAY : 10 * MINUTE);
        return false;
      })
      .finally(() => {
        if (this.#work?.stop !== stop) return;
        this.#work = undefined;
        this.apply();
      });
    this.#work = { stop, done, isAskedFor: cause === 'owner' };
    return done;
  }

  async #complete(source: Source, isInDoubt: boolean, signal: AbortSignal): Promise<void> {
    const folder = this.#folder;
    await folder.check(isInDoubt ? folder.files : folder.inState('unchecked'), signal);
    const damaged = folder.inState('damaged').map(({ path }) => path);
    if (damaged.length > 0) {
      this.#options.log.warn({ files: damaged }, 'a search model is damaged, and is fetched again');
      [this.#damaged, this.#failed] = [damaged, undefined];
      this.#setReady(false);
    }
    this.#error = undefined;
    await folder.complete(source, signal);
  }

  #setReady(isReady: boolean): void {
    if (isReady === this.#isReady) return;
    this.#isReady = isReady;
    this.#options.onChange();
  }
}
