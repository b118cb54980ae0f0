import type { Logger } from 'pino';
import { asNuncioError } from '../../../protocol/errors.ts';
import { formatOf } from '../../../protocol/formats.ts';
import type { JobQueue } from '../../../protocol/jobs.ts';
import { namePages, type ScanPrograms } from '../../../protocol/scans.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { indexDocuments, inReadingOrder } from './indexing.ts';

const FILES_PER_JOB = 50;
const RETRY_MS = 60 * MINUTE;
const FETCHING = 'Tesseract is being fetched from conda-forge, only this once.';
const BROKEN = 'Tesseract does not run in the Vault\'s sandbox; see "nuncio doctor".';

export interface Scanner {
  vault: JobQueue<'vault'>;
  findPrograms(onFetch: () => void): Promise<ScanPrograms>;
}

/** Does the work once all other files are indexed, and while nothing else is. */
type InTurn = <Result>(work: () => Result | Promise<Result>) => Promise<Result>;

const pagesOf = ({ unscanned }: Document): number[] => JSON.parse(unscanned ?? '[]') as number[];

/** Has the Vault read scanned pages in the background, beside the passes that keep the index current. */
export class Scanning {
  scanner: Scanner | undefined;
  readonly #store: Store;
  readonly #log: Logger;
  readonly #inTurn: InTurn;
  #running: Promise<void> | undefined;
  #hasNews = false;
  #isFetching = false;
  #obstacle: { why: string; until: number } | undefined;

  constructor(store: Store, log: Logger, inTurn: InTurn) {
    this.#store = store;
    this.#log = log;
    this.#inTurn = inTurn;
  }

  get isPossible(): boolean {
    return this.#obstacle === undefined;
  }

  /** Why these pages of a document have not been read. */
  explain(document: Document): string {
    const pages = pagesOf(document);
    const what = formatOf(document.path) === 'picture' && pages.at(-1) === 1 ? 'It' : namePages(pages);
    const why =
      this.#obstacle?.why ?? (this.#isFetching ? FETCHING : 'Scans are read after all other files.');
    return `${what} ${pages.length === 1 ? 'has' : 'have'} not been read yet. ${why}`;
  }

  /** The folder has been looked at, and may hold new scans. */
  wake(): void {
    if (performance.now() >= (this.#obstacle?.until ?? 0))
      this.finish().catch((error: unknown) => this.#log.warn({ err: error }, 'scanning was interrupted'));
  }

  /** Resolves when every scan is read or has failed, or when Tesseract cannot be had. */
  finish(): Promise<void> {
    this.#hasNews = true;
    this.#running ??= this.#run();
    return this.#running;
  }

  async #run(): Promise<void> {
    let programs: ScanPrograms | undefined;
    let queue: Document[] = [];
    try {
      for (;;) {
        await this.#inTurn(() => {
          if (this.#hasNews) queue = inReadingOrder(this.#store, this.#store.documents.unscanned());
          this.#hasNews = false;
        });
        if (queue.length === 0 && this.#hasNews) continue;
        if (!this.scanner || queue.length === 0) return;
        if (programs) await this.#scan(this.scanner.vault, programs, queue);
        else programs = await this.#findPrograms(this.scanner);
      }
    } catch (error) {
      const { code, message, hint } = asNuncioError(error);
      if (code !== 'sandbox-unavailable') throw error;
      this.#obstacle = { why: programs ? BROKEN : `${message} ${hint}`, until: performance.now() + RETRY_MS };
      this.#log.warn({ why: this.#obstacle.why }, 'scans cannot be read');
    } finally {
      this.#running = undefined;
    }
  }

  async #findPrograms(scanner: Scanner): Promise<ScanPrograms> {
    this.#obstacle = undefined;
    try {
      return await scanner.findPrograms(() => {
        this.#isFetching = true;
        this.#log.info(FETCHING);
      });
    } finally {
      this.#isFetching = false;
    }
  }

  /** Takes the files that it finishes off the queue, so one that cannot be opened is not tried in a loop. */
  async #scan(vault: JobQueue<'vault'>, programs: ScanPrograms, queue: Document[]): Promise<void> {
    const files = queue
      .slice(0, FILES_PER_JOB)
      .map((document) => ({ path: document.diskPath, hash: document.hash!, pages: pagesOf(document) }));
    const { finished } = await vault.call('scan', { programs, files });
    const done = queue.splice(0, Math.min(finished, files.length));
    await this.#inTurn(() => {
      const unchanged = done.filter(({ id, stamp }) => {
        const now = this.#store.documents.get(id);
        return now?.stamp === stamp && now.state !== 'gone';
      });
      // The new text may be a private note's, so it must not answer before restrictions have followed it.
      this.#store.database.transaction(() => {
        for (const { id } of unchanged) this.#store.documents.update(id, { state: 'waiting' });
      });
      return indexDocuments(this.#store, vault, unchanged, () => true);
    });
  }
}
