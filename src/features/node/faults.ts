import { rmSync, statfsSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Parts } from '../../gate/parts.ts';
import { isCorruption, isDiskFull, RESTORE_HINT } from '../../protocol/errors.ts';
import type { Fault } from '../../protocol/faults.ts';
import { SECOND } from '../../protocol/time.ts';
import { fileStamp } from '../../system/file-stamp.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import type { Documents } from '../sharing/documents/documents.ts';
import type { Backups } from './backups.ts';
import { checkStore } from './store-check/run.ts';

type Needs = Pick<Parts, 'home' | 'store' | 'events' | 'log'> & { documents: Documents; backups: Backups };

const LEAST_FREE_BYTES = 256 * 1024;
/** So checking the store takes a thousandth of a core, however large it is. */
const REST_PER_CHECK = 1000;
const CHECK_PATIENCE_MS = 2 * SECOND;

const FULL: Fault = {
  kind: 'disk',
  message: "The disk of the node's home is full, so nothing is answered or changed.",
  hint: 'Make room on it. The node then goes on by itself.',
};
const UNWRITABLE: Fault = {
  kind: 'disk',
  message: "The node's home cannot be written, so nothing is answered or changed.",
  hint: 'Check that its disk is mounted and not read-only, then start the node again.',
};
const DAMAGED: Fault = {
  kind: 'store',
  message: "The node's store is damaged, or has been deleted or replaced.",
  hint: RESTORE_HINT,
};
const ABSENT: Record<'missing' | 'empty', Fault> = {
  missing: {
    kind: 'vault',
    message: "The vault's folder is missing or cannot be read, so questions wait.",
    hint: 'Put it back, or mount its disk. Its labels are kept.',
  },
  empty: {
    kind: 'vault',
    message: "An empty folder is in the vault's place, so questions wait.",
    hint: 'Mount its disk, or put notes in it. Its labels are kept.',
  },
};

/** Finds what only the owner can mend. It is held in memory, since the store may be what is wrong. */
export class Faults {
  /** As of the last look. */
  current: Fault[] = [];
  readonly #core: Needs;
  readonly #stopping = new AbortController();
  readonly #storeInode: bigint;
  #isDamaged = false;
  #checked = { stamp: '', restUntil: 0 };
  #checking: Promise<void> | undefined;

  constructor(core: Needs) {
    this.#core = core;
    this.#storeInode = statSync(core.home.store, { bigint: true }).ino;
  }

  /** Unless `isThorough`, it writes nothing while all is well. */
  look(isThorough = false): Fault[] {
    const { documents, backups, events, log } = this.#core;
    const absence = unlessFailing(() => documents.readiness.absence());
    const before = this.current;
    this.current = [
      this.#store(),
      this.#disk(isThorough),
      absence && ABSENT[absence],
      unlessFailing(() => backups.fault()),
    ].filter((fault) => fault !== undefined);
    for (const fault of this.current) {
      if (before.some(({ kind }) => kind === fault.kind)) continue;
      log.error({ kind: fault.kind }, fault.message);
      events.emit('fault', fault);
    }
    return this.current;
  }

  /** Also tries a write, and gives a check of the store a moment to end. */
  async examine(): Promise<Fault[]> {
    this.#store();
    if (this.#checking) await Promise.race([this.#checking, sleep(CHECK_PATIENCE_MS, null, { ref: false })]);
    return this.look(true);
  }

  stop(): void {
    this.#stopping.abort();
  }

  #disk(isThorough: boolean): Fault | undefined {
    const { home, store } = this.#core;
    const probe = join(home.root, '.room');
    try {
      const { bavail, bsize, blocks } = statfsSync(home.root);
      if (blocks > 0 && bavail * bsize < LEAST_FREE_BYTES) return FULL;
      if (store.database.hasFailedWrite) {
        store.facts.set('wroteAgainAt', Date.now());
        store.database.hasFailedWrite = false;
      }
      if (isThorough || this.current.some(({ kind }) => kind === 'disk')) {
        using _probe = { [Symbol.dispose]: () => rmSync(probe, { force: true }) };
        writeFileSync(probe, Buffer.alloc(LEAST_FREE_BYTES));
      }
      return undefined;
    } catch (error) {
      return isDiskFull(error) ? FULL : isCorruption(error) ? undefined : UNWRITABLE;
    }
  }

  /** The Core's own connection reads from its cache, so another checks the file whenever that has changed. */
  #store(): Fault | undefined {
    const { home, store, log } = this.#core;
    const stats = unlessFailing(() => statSync(home.store, { bigint: true }));
    if (this.#isDamaged || store.database.isDamaged || stats?.ino !== this.#storeInode) return DAMAGED;
    const stamp = fileStamp(stats);
    if (this.#checking || stamp === this.#checked.stamp || performance.now() < this.#checked.restUntil)
      return undefined;
    this.#checking = checkStore(home.store, this.#stopping.signal)
      .catch((error: unknown) => {
        this.#isDamaged = isCorruption(error);
        if (!this.#stopping.signal.aborted) log.warn({ err: error }, 'the store did not pass its check');
        return 0;
      })
      .then((tookMs) => {
        this.#checked = { stamp, restUntil: performance.now() + tookMs * REST_PER_CHECK };
        this.#checking = undefined;
      });
    return undefined;
  }
}
