import { accessSync, constants, lstatSync, realpathSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Logger } from 'pino';
import type { JobQueue, LinkedSheet } from '../../../protocol/jobs.ts';
import { MINUTE, SECOND } from '../../../protocol/time.ts';
import type { Document } from '../../../store/documents.ts';
import type { Store } from '../../../store/store.ts';
import { fileStamp } from '../../../system/file-stamp.ts';
import { followRestrictions } from './follow.ts';
import { indexDocuments, matchInventory } from './indexing.ts';
import { reconcile } from './reconcile.ts';
import { type Scanner, Scanning } from './scanning.ts';
import { walkVault, type Skipped, type Walk, FolderWatcher } from './walk-and-watch.ts';

const SETTLE_MS = 200;
const SETTLE_PATIENCE_MS = SECOND;
const CATCH_UP_MS = 2 * SECOND;
const RETRY_MS = 2 * SECOND;
const RESCAN_MS = 5 * MINUTE;
const MOST_SPECIAL_FILES_AUDITED = 100;

/**
 * The Core's own account of which files the vault holds. It looks at names and stats and opens nothing,
 * so a taken-over Vault can neither invent a document nor keep a deleted one alive.
 */
export class Documents {
  readonly root: string;
  /** Called whenever the index has caught up with the folder, or with a scan. */
  onCurrent = (): void => {};
  readonly #store: Store;
  readonly #log: Logger;
  readonly #watcher: FolderWatcher;
  readonly #scanning: Scanning;
  readonly #auditedSpecialFiles = new Set<string>();
  #vault: JobQueue<'vault'> | undefined;
  #followed: unknown[] = [];
  #inventoryAt = 0;
  #changedAt = 0;
  #caughtUpTo = 0;
  #skipped: Skipped[] = [];
  #currentPass: Promise<unknown> = Promise.resolve();
  #nextPass: Promise<void> | undefined;
  #timer: { handle: NodeJS.Timeout; due: number } | undefined;

  constructor(root: string, store: Store, log: Logger) {
    this.root = root;
    this.#store = store;
    this.#log = log;
    this.#scanning = new Scanning(store, log, (work) => this.#inTurn(work));
    this.#watcher = new FolderWatcher(root, () => {
      this.#changedAt = Date.now();
      this.#refreshWithin(SETTLE_MS);
    });
  }

  get skipped(): readonly Skipped[] {
    return this.#skipped;
  }

  /** Starts watching and indexing. Also called when the Vault has restarted, as its index may be new. */
  attach(vault: JobQueue<'vault'>, findPrograms?: Scanner['findPrograms']): void {
    this.#vault = vault;
    this.#scanning.scanner = findPrograms && { vault, findPrograms };
    this.#inventoryAt = 0;
    this.#refreshWithin(0);
  }

  detach(): void {
    this.#vault = this.#scanning.scanner = undefined;
    clearTimeout(this.#timer?.handle);
    this.#watcher.keepOnly(new Set());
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

  /** The same, and scans too, unless Tesseract cannot be had. */
  async finish(): Promise<void> {
    await this.refresh();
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

  async catchUp(): Promise<void> {
    await Promise.race([this.refresh(), sleep(CATCH_UP_MS, undefined, { ref: false })]);
  }

  /** Waits a moment for a change that has just been made, so that a question asked straight after it sees it. */
  async settle(): Promise<void> {
    this.follow();
    const patience = this.#changedAt + SETTLE_PATIENCE_MS - Date.now();
    if (this.#changedAt < this.#caughtUpTo || patience <= 0) return;
    await Promise.race([this.refresh().catch(() => {}), sleep(patience, undefined, { ref: false })]);
  }

  /** Extends to copies whatever labels and rules have changed since the last call. */
  follow(): void {
    const { labels, rules } = this.#store;
    if (this.#followed[0] === labels.current() && this.#followed[1] === rules.current()) return;
    followRestrictions(this.#store);
    this.#followed = [labels.current(), rules.current()];
  }

  /** Whether the file on disk is still the one that was looked at, and is reached through no link. */
  isUnchangedOnDisk(document: Document): boolean {
    return this.#stampOf(document.diskPath) === document.stamp && this.#hasSameSheets(document);
  }

  #hasSameSheets({ sheets }: Document): boolean {
    const linked = JSON.parse(sheets ?? '[]') as LinkedSheet[];
    return linked.every(({ path, stamp }) => this.#stampOf(path) === stamp);
  }

  /** Null for whatever the Vault would not open. */
  #stampOf(diskPath: string): string | null {
    const path = `${this.root}/${diskPath}`;
    try {
      const stats = lstatSync(path, { bigint: true });
      accessSync(path, constants.R_OK);
      return stats.isFile() && realpathSync.native(path) === path ? fileStamp(stats) : null;
    } catch {
      return null;
    }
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
    const due = Date.now() + delayMs;
    if (!this.#vault || (this.#timer && this.#timer.due <= due)) return;
    clearTimeout(this.#timer?.handle);
    const handle = setTimeout(() => {
      this.#timer = undefined;
      this.refresh().catch((error: unknown) => this.#log.warn({ err: error }, 'indexing was interrupted'));
    }, delayMs);
    this.#timer = { handle, due };
  }

  async #pass(): Promise<void> {
    const began = Date.now();
    try {
      const walk = await walkVault(
        this.root,
        (diskPath, inode) => this.#vault && this.#watcher.add(diskPath, inode),
      );
      this.#watcher.keepOnly(new Set(walk.folders.values()));
      this.#skipped = walk.skipped;
      const dropped = this.#store.database.transaction(() => {
        this.#auditSpecialFiles(walk);
        const gone = reconcile(this.#store, walk, Date.now(), (page) => this.#hasSameSheets(page));
        if (gone.length > 0) this.#followed = [];
        this.follow();
        return gone;
      });
      if (this.#vault) await this.#index(this.#vault, dropped);
      this.#caughtUpTo = began;
      this.#scanning.wake();
      this.onCurrent();
      this.#refreshWithin(RESCAN_MS);
    } catch (error) {
      this.#inventoryAt = 0;
      this.#refreshWithin(RETRY_MS);
      throw error;
    }
  }

  async #index(vault: JobQueue<'vault'>, dropped: number[]): Promise<void> {
    if (dropped.length > 0) await vault.call('forget', { documents: dropped });
    if (this.#inventoryAt <= Date.now() - RESCAN_MS) {
      this.#inventoryAt = Date.now();
      await matchInventory(this.#store, vault);
    }
    await indexDocuments(
      this.#store,
      vault,
      this.#store.documents.waiting(),
      () => this.#nextPass === undefined,
    );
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
