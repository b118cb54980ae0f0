import { EventEmitter } from 'node:events';
import { appendFileSync, existsSync, renameSync, statSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { pino, type Logger } from 'pino';
import { Conversations } from '../actors/conversations.ts';
import { createDispatch } from '../features/access/dispatch.ts';
import { Session } from '../features/access/session.ts';
import { examineOldGrants } from '../features/agents/old-grants.ts';
import { Backups } from '../features/node/backups.ts';
import { Faults } from '../features/node/faults.ts';
import { Metrics } from '../features/node/monitoring.ts';
import { clearScratch, holdsNode } from '../features/node/scratch.ts';
import { Outbox } from '../features/peers/outbox.ts';
import { Documents } from '../features/sharing/documents/documents.ts';
import { Models } from '../features/sharing/models/models.ts';
import { Transfers } from '../features/sharing/transfers.ts';
import { Approvals } from '../gate/cards.ts';
import type { Events } from '../gate/events.ts';
import { Floods } from '../gate/floods.ts';
import { Gate } from '../gate/gate.ts';
import type { Principal } from '../gate/principal.ts';
import { Scopes } from '../gate/scopes.ts';
import { ShownNames } from '../gate/shown-names.ts';
import { Identity } from '../identity/identity.ts';
import { Challenges } from '../identity/work.ts';
import { findMethod } from '../protocol/catalog/catalog.ts';
import { isDiskFull, NuncioError, RESTORE_HINT } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import { SETTING_KEYS, type AllSettings } from '../protocol/settings.ts';
import { signCheckpoint } from '../store/audit-chain.ts';
import type { AuditEntry } from '../store/audit.ts';
import { openStore, type Store } from '../store/store.ts';
import { Retries } from '../system/retries.ts';
import type { Core } from './core.ts';
import { lockHome } from './home-lock.ts';
import { boundTo, CARD_KINDS, CONDITIONS, HANDLERS, INTENTS, TARGETS } from './tables.ts';

export const LOG_FILE_BYTES = 5 * 1024 * 1024;
export const LOG_FILES = 4;

function rotate(path: string): void {
  for (let age = LOG_FILES - 1; age > 0; age--) {
    const newer = age === 1 ? path : `${path}.${age - 1}`;
    if (existsSync(newer)) renameSync(newer, `${path}.${age}`);
  }
}

/** Each line is written at once, so that the last one before a crash is kept. */
export function openLog(path: string): Logger {
  function write(line: string): void {
    try {
      const size = statSync(path, { throwIfNoEntry: false })?.size ?? 0;
      if (size + Buffer.byteLength(line) > LOG_FILE_BYTES) rotate(path);
      appendFileSync(path, line, { mode: 0o600 });
    } catch {
      // A log that cannot be written must not stop the node.
    }
  }
  return pino({ base: null }, { write });
}

/** The process still ends. Returns the function that stops listening. */
function logUncaughtErrors(log: Logger): () => void {
  const record = (error: unknown): void => log.fatal({ err: error }, 'an uncaught error ended the node');
  process.on('uncaughtExceptionMonitor', record);
  return () => void process.off('uncaughtExceptionMonitor', record);
}

interface OpenCore {
  core: Core;
  close: () => void;
}

function requireNode(home: Home): void {
  if (holdsNode(home)) return;
  throw new NuncioError(
    'not-initialised',
    `There is no node in ${home.root}.`,
    'Make one with "nuncio init --name NAME", or name its folder with --home.',
  );
}

function openStoreOf(home: Home, identity: Identity): Store {
  const unusable = (why: string): NuncioError =>
    new NuncioError('unusable-home', `The store, ${home.store}, ${why}.`, RESTORE_HINT);
  if (!existsSync(home.store)) throw unusable('is missing');
  let store: Store;
  try {
    store = openStore(home.store);
  } catch (error) {
    throw error instanceof NuncioError || isDiskFull(error)
      ? error
      : unusable(`cannot be opened (${(error as Error).message})`);
  }
  if (store.facts.get('id') === identity.id) return store;
  store.database.close();
  throw unusable('belongs to another key');
}

/** It takes no lock, so it works beside a running node. */
export function storedSettings(home: Home): AllSettings {
  requireNode(home);
  const store = openStoreOf(home, Identity.load(home.key));
  const settings = Object.fromEntries(
    SETTING_KEYS.map((key) => [key, store.settings.get(key)]),
  ) as AllSettings;
  store.database.close();
  return settings;
}

export function vaultAt(home: Home, setting: string): string {
  const vault = resolve(home.root, setting);
  return existsSync(vault) ? realpathSync(vault) : vault;
}

function assemble(home: Home, identity: Identity, store: Store): Core {
  const log = openLog(home.log);
  const events: Events = new EventEmitter().setMaxListeners(0) as Events;
  const [approvals, floods, metrics] = [new Approvals(store, events), new Floods(store.audit), new Metrics()];
  const onRecord = ({ intent, decision }: AuditEntry): void => {
    if (!findMethod(intent)) metrics.requests.inc({ intent, decision });
  };
  const core: Core = {
    home,
    log,
    identity,
    store,
    events,
    documents: new Documents(vaultAt(home, store.settings.get('vault')), store, log),
    models: new Models({
      isWanted: () => store.settings.get('search.by') === 'meaning',
      onChange: () => events.emit('models'),
      log,
    }),
    scopes: new Scopes(store),
    names: new ShownNames(store),
    retries: new Retries(log),
    challenges: new Challenges(),
    downloads: new Map(),
    floods,
    metrics,
    approvals,
    gate: new Gate({ store, log, approvals, floods, onRecord }),
    describe: (target, input) => TARGETS[target](core, input as never),
    running: undefined,
  } as Core;
  const dispatch = createDispatch(core, { handlers: HANDLERS, conditions: CONDITIONS });
  return Object.assign(core, {
    dispatch,
    newSession: (role?: Principal) => new Session(core, dispatch, role),
    intents: boundTo(core, INTENTS),
    cardKinds: boundTo(core, CARD_KINDS),
    conversations: new Conversations(core),
    backups: new Backups(core),
    faults: new Faults(core),
    outbox: new Outbox(core),
    transfers: new Transfers(core),
  });
}

/** Takes the home's lock and opens its key and store. It starts nothing. */
export function openCore(home: Home): OpenCore {
  process.umask(0o077);
  requireNode(home);
  const unlock = lockHome(home);
  try {
    clearScratch(home);
    const identity = Identity.load(home.key);
    const store = openStoreOf(home, identity);
    const core = assemble(home, identity, store);
    core.approvals.recoverInterrupted();
    examineOldGrants(core);
    const stopLogging = logUncaughtErrors(core.log);
    const close = (): void => {
      try {
        core.retries.clear();
        core.models.stop();
        core.faults.stop();
        core.backups.stop();
        core.floods.flush();
        signCheckpoint(store.audit, identity);
      } catch (error) {
        // The next checkpoint covers these records. This error must not hide the one that ended the node.
        if (!isDiskFull(error)) throw error;
      } finally {
        stopLogging();
        store.database.close();
        unlock();
      }
    };
    return { core, close };
  } catch (error) {
    unlock();
    throw error;
  }
}
