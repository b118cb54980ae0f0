import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import { asNuncioError, NuncioError } from '../../../protocol/errors.ts';
import type { JobQueue } from '../../../protocol/jobs.ts';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { followRestrictions } from './follow.ts';
import { indexDocuments, matchInventory } from './indexing.ts';
import { hasSameSheets, isAsOnDisk } from './on-disk.ts';
import { Readiness } from './readiness.ts';
import { reconcile } from './reconcile.ts';
import { type Scanner, Scanning } from './scanning.ts';
import { RESCAN_MS, Survey } from './survey.ts';
import type { Skipped, Walk } from './walk.ts';

const SETTLE_MS = 200;
const SETTLE_PATIENCE_MS = SECOND;
const CATCH_UP_MS = 2 * SECOND;
const REBUILD_PATIENCE = { ms: 5 * SECOND, pollMs: 25 };
const RESTART_PATIENCE = { ms: 10 * SECOND, pollMs: 250 };
const RETRY_MS = 2 * SECOND;
const MOST_SPECIAL_FILES_AUDITED = 100;

/**
 * The Core's own account of which files the vault holds. It looks at names and stats and opens nothing,
 * so a taken-over Vault can neither invent a document nor keep a deleted one alive.
 */
export class Documents {
  root: string;
  /** Called whenever the index has caught up with the folder, or with a scan. */
  onCurrent = (): void => {};
  onDamage = (): void => {};
  readiness: Readiness;
  readonly #store: Store;
  readonly #log: Logger;
  #survey: Survey;
  readonly #scanning: Scanning;
  readonly #auditedSpecialFiles = new Set<string>();
  #vault: JobQueue<'vault'> | undefined;
  #followed: unknown[] = [];
  #inventoryAt = -Infinity;
  #changedAt = 0;
  #caughtUpTo = 0;
  #currentPass: Promise<unknown> = Promise.resolve();
  #nextPass: Promise<void> | undefined;
  #timer: { handle: NodeJS.Timeout; due: number } | undefined;

  constructor(root: string, store: Store, log: Logger) {
    this.root = root;
    this.#store = store;
    this.#log = log;
    this.readiness = new Readiness(root, store);
    this.#scanning = new Scanning(store, log, (work) => this.#inTurn(work));
    this.#survey = this.#newSurvey();
  }

  #newSurvey(): Survey {
    return new Survey(this.root, this.#store, () => {
      this.#changedAt = performance.now();
      this.#refreshWithin(SETTLE_MS);
    });
  }

  /** Nothing is indexed until a Vault that sees the new folder is attached. */
  moveTo(root: string): void {
    this.detach();
    this.root = root;
    this.readiness = new Readiness(root, this.#store);
    this.readiness.isInDoubt = true;
    this.#survey = this.#newSurvey();
  }

  get skipped(): readonly Skipped[] {
    return this.#survey.skipped;
  }

  /** Reads the tables while nobody waits yet. If the store is damaged, its own check says so. */
  load(): void {
    unlessFailing(() => [this.#store.documents.all(), this.#store.sketches.all()]);
  }

  /** Starts watching and indexing. Also called when the Vault has restarted, as its index may be new. */
  attach(vault: JobQueue<'vault'>, findPrograms?: Scanner['findPrograms']): void {
    this.#vault = vault;
    this.#scanning.scanner = findPrograms && { vault, findPrograms };
    this.#doubtIndex();
  }

  detach(): void {
    this.#vault = this.#scanning.scanner = undefined;
    clearTimeout(this.#timer?.handle);
    this.#timer = undefined;
    this.#survey.watcher.close();
  }

  /** Resolves when everything that was in the folder at the time of the call is indexed or has failed, but for scans. */
  refresh(): Promise<void> {
    this.#nextPass ??= this.#currentPass.then(async () => {
      this.#nextPass = undefined;
      const pass = this.#pass();
      this.#currentPass = pass.catch(() => {});
      // A long pass gives way to a newer one, so that an edit does not wait behind a first index.
      await pass;
      await this.#queuedPass();
    });
    return this.#nextPass;
  }

  /** The same after a look at every file, and scans too, unless Tesseract cannot be had. */
  async finish(): Promise<void> {
    this.#survey.watcher.doubt(WHOLE_VAULT);
    const until = performance.now() + RESTART_PATIENCE.ms;
    // The Vault starts again when its folder is swapped, and not at all while that is missing.
    const outlastRestart = async (error: unknown): Promise<void> => {
      if (asNuncioError(error).code !== 'unavailable' || performance.now() > until) throw error;
      if (this.readiness.absence()) return;
      await sleep(RESTART_PATIENCE.pollMs);
      await this.refresh().catch(outlastRestart);
    };
    await this.refresh().catch(outlastRestart);
    await this.#scanning.finish();
  }

  progress(): { waiting: number; total: number } {
    const { waiting, unscanned, total } = this.#store.documents.progress();
    return { waiting: waiting + (this.#scanning.isPossible ? unscanned : 0), total };
  }

  /** What the owner is told of a file that is there. */
  describe(document: Document): {
    state: 'indexed' | 'waiting' | 'failed' | 'ignored';
    reason: string | null;
  } {
    const { state, reason, unscanned } = document;
    const isTextless = state === 'unsupported' || state === 'gone';
    if (!unscanned || state === 'waiting')
      return isTextless
        ? { state: 'ignored', reason: reason ?? 'a format that is not read' }
        : { state, reason };
    const pending = this.#scanning.explain(document);
    if (state === 'indexed') return { state, reason: reason ? `${reason} ${pending}` : pending };
    return { state: this.#scanning.isPossible ? 'waiting' : 'failed', reason: pending };
  }

  /** What is at `place` is looked at whether or not a change was reported there. */
  async catchUp(place?: string): Promise<void> {
    if (place) this.#survey.watcher.doubt(place);
    await Promise.race([this.refresh(), sleep(CATCH_UP_MS, undefined, { ref: false })]);
  }

  /** Waits a moment for a change that has just been made, so that a question asked straight after it sees it. */
  async settle(): Promise<void> {
    if (this.#vault && !this.readiness.isReady) await this.#rebuilt();
    if (!this.#hasFollowed) await this.#store.sketches.prepareIndex();
    this.follow();
    const patience = this.#changedAt + SETTLE_PATIENCE_MS - performance.now();
    if (this.#changedAt < this.#caughtUpTo || patience <= 0) return;
    await Promise.race([this.refresh().catch(() => {}), sleep(patience, undefined, { ref: false })]);
  }

  /** Reads from an index that stands for the notes, or else rejects with `unavailable`, which askers retry. */
  async fromIndex<Result>(read: () => Promise<Result>): Promise<Result> {
    for (let tries = 0; tries < 2; tries++) {
      if (tries > 0) await this.#rebuilt();
      try {
        const result = await read();
        if (this.readiness.isReady) return result;
      } catch (error) {
        if (asNuncioError(error).code !== 'index-lost') throw error;
        this.#doubtIndex();
      }
    }
    throw new NuncioError('unavailable');
  }

  /** Extends to copies whatever labels and rules have changed since the last call. */
  follow(): void {
    const { labels, rules } = this.#store;
    if (this.#hasFollowed) return;
    followRestrictions(this.#store);
    this.#followed = [labels.current(), rules.current()];
  }

  /** Whether the file on disk is still the one that was looked at, and is reached through no link. */
  isUnchangedOnDisk(document: Document): boolean {
    const isUnchanged = isAsOnDisk(this.root, document);
    // A write through a link from outside the vault, or to a mapped file, raises no event.
    if (!isUnchanged) this.#survey.watcher.doubt(document.diskPath);
    return isUnchanged;
  }

  get #hasFollowed(): boolean {
    const { labels, rules } = this.#store;
    return this.#followed[0] === labels.current() && this.#followed[1] === rules.current();
  }

  #doubtIndex(): void {
    this.readiness.isInDoubt = true;
    this.#survey.watcher.doubt(WHOLE_VAULT);
    this.#refreshWithin(0);
  }

  async #rebuilt(): Promise<void> {
    const { ms, pollMs } = REBUILD_PATIENCE;
    if (!this.readiness.isRebuilding) this.#refreshWithin(0);
    for (const until = performance.now() + ms; !this.readiness.isReady; await sleep(pollMs))
      if (!this.#vault || performance.now() > until || this.readiness.absence())
        throw new NuncioError('unavailable');
  }

  async #inTurn<Result>(work: () => Result | Promise<Result>): Promise<Result> {
    // A queued pass has taken its place in line already, and may queue others.
    while (this.#nextPass) await this.#nextPass;
    const done = this.#currentPass.then(work);
    this.#currentPass = done.then(this.onCurrent, () => {});
    return done;
  }

  #queuedPass(): Promise<void> | undefined {
    return this.#nextPass;
  }

  #refreshWithin(delayMs: number): void {
    const due = performance.now() + delayMs;
    if (!this.#vault || (this.#timer && this.#timer.due <= due)) return;
    clearTimeout(this.#timer?.handle);
    const handle = setTimeout(() => {
      this.#timer = undefined;
      this.refresh().catch((error: unknown) => this.#log.warn({ err: error }, 'indexing was interrupted'));
    }, delayMs);
    this.#timer = { handle, due };
  }

  async #pass(): Promise<void> {
    const [began, survey] = [performance.now(), this.#survey];
    try {
      this.readiness.lookAtFolder();
      const isAbandoned = (): boolean => survey !== this.#survey;
      const walk = await survey.walk(() => this.#vault !== undefined && !isAbandoned());
      await this.#store.sketches.prepareIndex();
      let dropped: number[] = [];
      await reconcile(this.#store, walk, {
        isAbandoned,
        hasSameSheets: (page) => hasSameSheets(this.root, page),
        finish: (gone) => {
          this.#auditSpecialFiles(walk);
          dropped = gone;
          if (gone.length > 0) this.#followed = [];
          this.follow();
        },
      });
      if (isAbandoned()) return;
      if (this.#vault) await this.#index(this.#vault, dropped);
      this.#caughtUpTo = began;
      // A file that keeps changing must not keep all questions waiting.
      this.readiness.isRebuilding &&=
        !this.#store.documents.folders().size ||
        !!this.readiness.absence() ||
        this.#store.documents.waiting().some((document) => this.isUnchangedOnDisk(document));
      this.#scanning.wake();
      this.onCurrent();
      const isUnfinished = this.readiness.isRebuilding || this.#store.documents.progress().waiting > 0;
      this.#refreshWithin(isUnfinished ? RETRY_MS : this.#survey.rescanInMs);
    } catch (error) {
      this.#inventoryAt = -Infinity;
      this.#survey.watcher.doubt(WHOLE_VAULT);
      this.#refreshWithin(RETRY_MS);
      throw error;
    }
  }

  async #index(vault: JobQueue<'vault'>, dropped: number[]): Promise<void> {
    if (this.readiness.isInDoubt || this.#inventoryAt <= performance.now() - RESCAN_MS) {
      this.#inventoryAt = performance.now();
      await matchInventory(this.#store, vault, this.onDamage);
      this.readiness.isInDoubt = false;
    }
    if (dropped.length > 0) await vault.call('forget', { documents: dropped });
    await indexDocuments(
      this.#store,
      vault,
      this.#store.documents.waiting(),
      () => this.#nextPass === undefined,
    );
    // What is left changed while it was read.
    if (!this.#nextPass)
      for (const { diskPath } of this.#store.documents.waiting()) this.#survey.watcher.doubt(diskPath);
  }

  #auditSpecialFiles({ skipped }: Walk): void {
    for (const { path, code } of skipped) {
      const audited = this.#auditedSpecialFiles;
      if (!code || audited.has(path) || audited.size >= MOST_SPECIAL_FILES_AUDITED) continue;
      audited.add(path);
      this.#store.audit.note('vault.index', { decision: 'deny', resources: [path], error: code });
    }
  }
}
