import type { Parts } from '../../gate/parts.ts';
import { AGENT, isAgent, OWNER, type Principal } from '../../gate/principal.ts';
import { NuncioError } from '../../protocol/errors.ts';
import type { JobInput, JobOutput, JobQueue } from '../../protocol/jobs.ts';
import { SECOND } from '../../protocol/time.ts';
import type { FoundBy } from '../../protocol/wire.ts';
import type { Models } from './models/models.ts';

/** More would wait past the time that their asker does. */
const MOST_WAITING_PER_ASKER = 16;

/** One piece of work at a time. The owner's goes first, and the other askers take turns, however much each has waiting. */
export class FairTurns {
  /** In the order of their next turns. */
  readonly #lines = new Map<string, (() => void)[]>();
  #isBusy = false;

  async take<Result>(asker: Principal, work: () => Promise<Result>): Promise<Result> {
    // Agents share one line, or a new name would be a new turn.
    const account = (isAgent(asker) ? AGENT : asker).id;
    if (this.#isBusy) {
      const line = this.#lines.get(account) ?? [];
      if (line.length >= MOST_WAITING_PER_ASKER && account !== OWNER.id) throw new NuncioError('busy');
      this.#lines.set(account, line);
      await new Promise<void>((resolve) => line.push(resolve));
    }
    this.#isBusy = true;
    try {
      return await work();
    } finally {
      this.#passOn(account);
    }
  }

  #passOn(served: string): void {
    const own = this.#lines.get(served);
    if (own && this.#lines.delete(served)) this.#lines.set(served, own);
    const [account] = this.#lines.has(OWNER.id) ? [OWNER.id] : this.#lines.keys();
    const line = account === undefined ? [] : this.#lines.get(account)!;
    this.#isBusy = line.length > 0;
    line.shift()?.();
    if (account !== undefined && line.length === 0) this.#lines.delete(account);
  }
}

const RETRY_MS = 5 * SECOND;

type Needs = Pick<Parts, 'store' | 'log'> & { models: Models };
type Search = JobInput<'vault', 'search'>;
type Choosing = JobInput<'brain', 'pick'>;
export type Chosen = JobOutput<'brain', 'pick'> & { foundBy: FoundBy };

/** Puts the search models to use where they are ready, and keywords where they are not. */
export class Meaning {
  /** Documents that wait for their embeddings. */
  waiting = 0;
  readonly #core: Needs;
  readonly #vault: JobQueue<'vault'>;
  readonly #brain: JobQueue<'brain'>;
  readonly #turns = { embed: new FairTurns(), rerank: new FairTurns() };
  #embedding: Promise<void> | undefined;
  #isWoken = false;
  #isStopped = false;

  constructor(core: Needs, vault: JobQueue<'vault'>, brain: JobQueue<'brain'>) {
    this.#core = core;
    this.#vault = vault;
    this.#brain = brain;
  }

  async search(asker: Principal, input: Search): Promise<JobOutput<'vault', 'search'>> {
    const found = await this.#withModel('embed', asker, () => this.#vault.call('nearest', input));
    return found ?? this.#vault.call('search', input);
  }

  async choose(asker: Principal, input: Choosing): Promise<Chosen> {
    const isByMeaning = input.passages.some(({ nearness }) => nearness);
    const choice =
      isByMeaning && (await this.#withModel('rerank', asker, () => this.#brain.call('rerank', input)));
    return choice
      ? { ...choice, foundBy: 'meaning' }
      : { ...(await this.#brain.call('pick', input)), foundBy: 'keywords' };
  }

  /** Resolves once all that is indexed is embedded too, or cannot be for now. */
  embedWaiting(): Promise<void> {
    this.#isWoken = true;
    return (this.#embedding ??= this.#embed().finally(() => (this.#embedding = undefined)));
  }

  stop(): void {
    this.#isStopped = true;
  }

  async #withModel<Result>(
    role: 'embed' | 'rerank',
    asker: Principal,
    work: () => Promise<Result>,
  ): Promise<Result | undefined> {
    const { models } = this.#core;
    if (!models.folderIsReady()) return undefined;
    try {
      return await this.#turns[role].take(asker, async () => (models.folderIsReady() ? work() : undefined));
    } catch (error) {
      if (!(error instanceof NuncioError) || error.code !== 'model-failed') throw error;
      models.reportFailure(role);
      return undefined;
    }
  }

  async #embed(): Promise<void> {
    const { models, store, log } = this.#core;
    try {
      // Indexing goes first, and wakes this when it is done.
      while (
        (this.#isWoken || this.waiting > 0) &&
        !this.#isStopped &&
        store.documents.progress().waiting === 0
      ) {
        this.#isWoken = false;
        this.waiting = (await this.#vault.call('embed', { hasModels: models.folderIsReady() })).waiting;
      }
    } catch (error) {
      if (this.#isStopped) return;
      log.warn({ err: error }, 'embedding was interrupted');
      if (error instanceof NuncioError && error.code === 'model-failed') models.reportFailure('embed');
      setTimeout(() => void this.embedWaiting(), RETRY_MS).unref();
    }
  }
}
