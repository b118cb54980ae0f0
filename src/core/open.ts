import { EventEmitter } from 'node:events';
import { existsSync, realpathSync } from 'node:fs';
import { resolve } from 'node:path';
import { Approvals } from '../actors/approvals.ts';
import { Conversations } from '../actors/conversations.ts';
import type { Core, CoreEvents } from '../actors/core.ts';
import { Errands } from '../actors/errands.ts';
import { Floods } from '../actors/floods.ts';
import { Metrics } from '../actors/metrics.ts';
import { Postbox } from '../actors/postbox.ts';
import { Scopes } from '../actors/scopes.ts';
import { ShownNames } from '../actors/shown-names.ts';
import { Transfers } from '../actors/transfers.ts';
import { createDispatch } from '../control/dispatch.ts';
import { CONDITIONS, HANDLERS } from '../control/handlers.ts';
import { Session } from '../control/session.ts';
import { examineOldGrants } from '../harness/old-grants.ts';
import { Identity } from '../identity/identity.ts';
import { Challenges } from '../identity/work.ts';
import { Library } from '../library/library.ts';
import { Models } from '../models/models.ts';
import { isDiskFull, NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import { SETTING_KEYS, type AllSettings } from '../protocol/settings.ts';
import { signCheckpoint } from '../store/audit-chain.ts';
import { openStore, type Store } from '../store/store.ts';
import { lockHome } from './home-lock.ts';
import { logUncaughtErrors, openLog } from './log.ts';
import { clearScratch } from './scratch.ts';

export interface OpenCore {
  core: Core;
  close: () => void;
}

function requireNode(home: Home): void {
  if (existsSync(home.key) || existsSync(home.store)) return;
  throw new NuncioError(
    'not-initialised',
    `There is no node in ${home.root}.`,
    'Make one with "nuncio init --name NAME", or name its folder with --home.',
  );
}

function openStoreOf(home: Home, identity: Identity): Store {
  const unusable = (why: string): NuncioError =>
    new NuncioError('unusable-home', `The store, ${home.store}, ${why}.`, 'Put it back from a backup.');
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
  const events = new EventEmitter<CoreEvents>().setMaxListeners(0);
  const core = {
    home,
    log,
    identity,
    store,
    events,
    library: new Library(vaultAt(home, store.settings.get('vault')), store, log),
    models: new Models({
      isWanted: () => store.settings.get('search.by') === 'meaning',
      onChange: () => events.emit('models'),
      log,
    }),
    scopes: new Scopes(store),
    names: new ShownNames(store),
    errands: new Errands(log),
    challenges: new Challenges(),
    downloads: new Map(),
    floods: new Floods(store.audit),
    metrics: new Metrics(),
    running: undefined,
  } as Core;
  const dispatch = createDispatch(core, { handlers: HANDLERS, conditions: CONDITIONS });
  return Object.assign(core, {
    dispatch,
    newSession: (role?: string) => new Session(core, dispatch, role),
    approvals: new Approvals(core),
    conversations: new Conversations(core),
    postbox: new Postbox(core),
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
        core.errands.clear();
        core.models.stop();
        core.floods.flush();
        signCheckpoint(store.audit, identity);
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
