import { readFileSync } from 'node:fs';
import { rename, rm, stat } from 'node:fs/promises';
import { join } from 'node:path';
import type { Parts } from '../../gate/parts.ts';
import type { Identity } from '../../identity/identity.ts';
import type { BackupLock, BackupSchedule, MadeBackup } from '../../protocol/backups.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import { millisecondsIn } from '../../protocol/catalog/method.ts';
import { asLocalError, type ErrorCode, isCorruption, NuncioError } from '../../protocol/errors.ts';
import type { Fault } from '../../protocol/faults.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';
import { signCheckpoint } from '../../store/audit-chain.ts';
import { secretsOf } from '../../store/secrets.ts';
import { newId } from '../../system/random-id.ts';
import { takingTurns } from '../../system/turns.ts';
import { readBackupFile, writeBackupFile } from './backup-file.ts';
import { markOf, presentIn, requireMounted, thinOut, unwritable } from './backup-folder.ts';
import { newScratchFolder } from './scratch.ts';
import { checkStore, copyStore } from './store-check/run.ts';

const RETRY_MS = { first: 5 * SECOND, longest: 15 * MINUTE };

/** A fault names no path, so each cause has words of its own. */
const CAUSES: Partial<Record<ErrorCode, [cause: string, fix: string]>> = {
  'not-found': ['their folder is missing', 'Mount its disk, or choose another folder.'],
  'disk-full': ["their disk, or that of the node's home, is full", 'Make room, or keep fewer.'],
  'unusable-output': [
    'their folder cannot be written',
    'Let the node write there, or choose another folder.',
  ],
  'unusable-backup': ['the new file does not open', 'Check that disk, or choose another folder.'],
  'keychain-unavailable': ['the keychain that holds a secret is locked', 'Unlock it.'],
  'wrong-passphrase': ['they were set up under an earlier passphrase', 'Set them up again.'],
};

export const keysOf = ({ salt, keys }: Identity): string => `${salt} ${keys.length}`;

/** Makes backups one at a time, by hand and on the owner's schedule. */
export class Backups {
  readonly #core: Parts;
  readonly #inTurn = takingTurns();
  readonly #stopping = new AbortController();
  #isBusy = false;
  #failure: { error: NuncioError; pauseMs: number; retryAt: number } | undefined;

  constructor(core: Parts) {
    this.#core = core;
  }

  get #schedule(): BackupSchedule | undefined {
    return this.#core.store.facts.get('backupSchedule') ?? undefined;
  }

  get #made(): MadeBackup[] {
    return this.#core.store.facts.get('scheduledBackups') ?? [];
  }

  fault(): Fault | undefined {
    if (!this.#failure || !this.#schedule) return undefined;
    const [cause, fix] = CAUSES[this.#failure.error.code] ?? [
      'one could not be made',
      'The older ones are kept.',
    ];
    return {
      kind: 'backup',
      message: `Backups are failing: ${cause}.`,
      hint: `${fix} See "nuncio backups".`,
    };
  }

  async status(): Promise<Output<'backups.status'>> {
    const { store, identity } = this.#core;
    const [schedule, last] = [this.#schedule, store.facts.get('lastBackup')];
    const view = ({ file, created, bytes, under }: MadeBackup) => ({
      file,
      created,
      bytes,
      isOutdated: under !== keysOf(identity),
    });
    const error = schedule && this.#failure?.error;
    return {
      schedule: schedule
        ? { folder: schedule.folder, every: schedule.every, keep: schedule.keep, next: this.#dueAt(schedule) }
        : null,
      kept: schedule ? (await presentIn(schedule.folder, this.#made)).map(view).toReversed() : [],
      last: last ? view(last) : null,
      failure: error ? { code: error.code, message: error.message, hint: error.hint } : null,
    };
  }

  writeTo(file: string, lock: BackupLock): Promise<Output<'backup'>> {
    return this.#inTurn(async () => {
      const { created, bytes } = await this.#write(file, `${file}.${newId(4)}.part`, lock);
      return { file, created, bytes };
    });
  }

  /** The schedule is kept only once it has made a backup. */
  start(schedule: BackupSchedule): Promise<void> {
    return this.#inTurn(async () => {
      await this.#make(schedule);
      this.#core.store.facts.set('backupSchedule', schedule);
    });
  }

  makeNow(): Promise<void> {
    return this.#inTurn(async () => {
      const schedule = this.#schedule;
      if (!schedule)
        throw new NuncioError(
          'not-found',
          'No backups are scheduled.',
          'Choose a folder with "nuncio backups schedule DIR".',
        );
      await this.#make(schedule).catch((thrown: unknown) => {
        const pauseMs = Math.min(RETRY_MS.longest, 2 * (this.#failure?.pauseMs ?? 0) || RETRY_MS.first);
        this.#failure = { error: asLocalError(thrown), pauseMs, retryAt: performance.now() + pauseMs };
        throw thrown;
      });
    });
  }

  makeIfDue(): void {
    const schedule = this.#schedule;
    if (!schedule || this.#isBusy) return;
    if (this.#dueAt(schedule) > Date.now()) return;
    this.#isBusy = true;
    this.makeNow()
      .catch((error: unknown) => this.#core.log.warn({ err: error }, 'a backup failed'))
      .finally(() => (this.#isBusy = false));
  }

  /** The key or the passphrase is new, and the backups so far are not. */
  warnOfOlder(summary: string, why: string): void {
    const { store, approvals } = this.#core;
    const next = this.#schedule
      ? 'The node makes a new one in the backup folder now.'
      : 'Make a new one with "nuncio backup FILE".';
    if (store.facts.get('lastBackup')) approvals.notify(summary, `${why} ${next}`);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #dueAt({ every }: BackupSchedule): number {
    if (this.#failure) return Date.now() + Math.ceil(this.#failure.retryAt - performance.now());
    const [last, now] = [this.#made.at(-1), Date.now()];
    // One from the future was made while the clock was ahead.
    if (last?.under !== keysOf(this.#core.identity) || last.created > now + MINUTE) return now;
    return last.created + millisecondsIn(every);
  }

  async #make(schedule: BackupSchedule): Promise<void> {
    const { identity, store } = this.#core;
    await requireMounted(schedule);
    const name = `nuncio-${identity.id.slice(0, 8)}`;
    const time = new Date().toISOString().slice(0, 19).replaceAll(':', '');
    const file = join(schedule.folder, `${name}-${time}Z-${newId(2)}.nuncio`);
    // Under one name, so that what a kill leaves is replaced the next time.
    const partial = join(schedule.folder, `.nuncio-${identity.id}.part`);
    const made = await this.#write(file, partial, schedule.lock);
    store.database.transaction(() => {
      store.facts.set('scheduledBackups', [...this.#made, made]);
      store.audit.note('backups.made', { asked: { file } });
    });
    const remembered = await thinOut(schedule, this.#made).catch((error: unknown) =>
      Promise.reject(unwritable(schedule.folder, error)),
    );
    store.facts.set('scheduledBackups', remembered);
    this.#failure = undefined;
  }

  /** The file gets its name only once it has been opened again, and the store in it has passed its check. */
  async #write(file: string, partial: string, lock: BackupLock): Promise<MadeBackup> {
    const { home, identity, store } = this.#core;
    const { signal } = this.#stopping;
    const secrets = secretsOf(home);
    const values = await Promise.all(secrets.names().map(async (name) => [name, await secrets.get(name)]));
    if (lock.salt !== identity.salt)
      throw new NuncioError(
        'wrong-passphrase',
        'The passphrase has changed since this was set up.',
        'Set it up again.',
      );
    const [created, under] = [Date.now(), keysOf(identity)];
    const held = { created, keyFile: readFileSync(home.key, 'utf8'), secrets: Object.fromEntries(values) };
    signCheckpoint(store.audit, identity);

    await using scratch = newScratchFolder(home);
    const copy = join(scratch.path, 'store.sqlite');
    let made: MadeBackup;
    try {
      await rm(partial, { force: true });
      await copyStore(home.store, copy, signal);
      const forCheck = await writeBackupFile(partial, lock, held, copy, signal);
      await rm(copy);
      await readBackupFile(partial, { identity: forCheck, lock }, copy);
      await checkStore(copy, signal);
      made = { file, created, under, bytes: (await stat(partial)).size, mark: (await markOf(partial))! };
      await rename(partial, file);
    } catch (error) {
      await rm(partial, { force: true }).catch(() => {});
      store.database.isDamaged ||= isCorruption(error);
      throw error instanceof NuncioError || isCorruption(error) ? error : unwritable(file, error);
    }
    store.facts.set('lastBackup', made);
    return made;
  }
}
