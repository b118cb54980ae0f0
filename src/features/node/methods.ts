import { isAbsolute } from 'node:path';
import * as z from 'zod';
import { provenKey, Trial, type Handlers } from '../../gate/call.ts';
import { running } from '../../gate/parts.ts';
import { transportOf } from '../../identity/key-log.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import type { NODE_METHODS } from '../../protocol/catalog/node.ts';
import { jsonSchemaOf, openRpcDocument } from '../../protocol/catalog/open-rpc.ts';
import { IN_CONTAINERS } from '../../protocol/containers.ts';
import { NuncioError, invalidInput } from '../../protocol/errors.ts';
import { inOneLine } from '../../protocol/faults.ts';
import { parse } from '../../protocol/parse.ts';
import { SETTING_KEYS, SETTINGS, type Setting, type SettingKey } from '../../protocol/settings.ts';
import { settingInWords } from '../../protocol/words.ts';
import { containsPath } from '../../system/real-path.ts';
import type { ConsoleServer } from '../access/http/server.ts';
import { greetEveryone } from '../peers/greetings.ts';
import { checkOwnOrigin, guestUrl } from '../peers/guests.ts';
import type { Peering } from '../peers/parts.ts';
import { relayTroubles } from '../peers/relays.ts';
import { changeVault, checkedVault } from '../sharing/documents/vault-folder.ts';
import { walkVault, type Walk } from '../sharing/documents/walk.ts';
import { closeModelsOffer } from '../sharing/models/methods.ts';
import type { Sharing } from '../sharing/parts.ts';
import { checkModelSetting } from '../sharing/writing-model.ts';
import { newLock } from './backup-file.ts';
import type { Backups } from './backups.ts';
import type { Faults } from './faults.ts';
import { type QueueNeeds, queueTroubles } from './queue.ts';

type Needs = Peering &
  Sharing &
  QueueNeeds & { faults: Faults; backups: Backups; running: { consoleServer: ConsoleServer } | undefined };

function settingView(
  { store }: Needs,
  key: SettingKey,
): { key: string; value: unknown; description: string } {
  return { key, value: store.settings.get(key), description: SETTINGS[key].description ?? '' };
}

/** A command line gives text, whatever the setting's type. */
function readValue(key: SettingKey, value: unknown): Setting<SettingKey> {
  const schema = SETTINGS[key];
  if (value === undefined) throw invalidInput(`Give a value for ${key}.`);
  if (typeof value === 'string' && !schema.safeParse(value).success) {
    try {
      value = JSON.parse(value);
    } catch {
      if (schema.safeParse([]).success) value = (value as string).split(/[\s,]+/).filter(Boolean);
    }
  }
  return parse(z.object({ [key]: schema }), { [key]: value }, 'invalid-input')[key]!;
}

/** A running node has no working folder to go by, and a run's sandbox hides the vault that it started with. */
function requireMovable({ store }: Needs, folder: string): void {
  if (IN_CONTAINERS)
    throw invalidInput('In containers, NUNCIO_NOTES in the Compose file chooses the folder.');
  if (!isAbsolute(folder)) throw invalidInput('vault: must be a whole path, which begins with /');
  if (store.runs.live().length > 0)
    throw new NuncioError(
      'busy',
      'The vault cannot move while a run is open.',
      'Stop it with "nuncio runs stop ID".',
    );
}

async function walkOfNewVault(core: Needs, folder: string): Promise<Walk & { vault: string }> {
  if (core.running) requireMovable(core, folder);
  const vault = checkedVault(core.home, folder);
  const overlapped = core.store.workspaces
    .all()
    .find((workspace) => containsPath(workspace, vault) || containsPath(vault, workspace));
  if (overlapped)
    throw new NuncioError(
      'unusable-vault',
      `${vault} overlaps the workspace ${overlapped}.`,
      'Remove that workspace first.',
    );
  return { vault, ...(await walkVault(vault)) };
}

export const nodeHandlers: Handlers<Needs, typeof NODE_METHODS> = {
  async status(core) {
    const { identity, store } = core;
    return {
      id: identity.id,
      name: store.settings.get('name'),
      addresses: (store.facts.get('addresses') ?? []).map(
        (address) => `${address}/p2p/${transportOf(identity)}`,
      ),
      reach: running(core).link.reach(),
      degraded: [
        ...core.faults.current.map(inOneLine),
        ...(await relayTroubles(core)),
        ...queueTroubles(core),
      ],
      consoleUrl: running(core).consoleServer.url,
      webhookUrl: store.facts.get('webhookUrl') ?? null,
      guestUrl: guestUrl(store),
      isPaused: store.facts.get('isPaused') ?? false,
      restoredFrom: store.facts.get('restoredFrom') ?? null,
      isIndexing: core.documents.progress().waiting > 0,
      search: core.models.report().search,
      waitingCards: core.approvals.countPending(),
      processes: [
        { role: 'core', pid: process.pid, state: 'running', restarts: 0 },
        ...running(core).processes.list(),
      ],
    };
  },

  down({ events }) {
    // After this call has been answered.
    setImmediate(() => events.emit('stop'));
    return {};
  },

  pause({ store, events }) {
    store.facts.set('isPaused', true);
    store.facts.set('pausedAt', Date.now());
    setImmediate(() => events.emit('paused'));
    return { isPaused: true };
  },

  resume({ store, events }) {
    store.facts.set('isPaused', false);
    store.facts.set('restoredFrom', null);
    store.database.afterCommit(() => events.emit('resumed'));
    return { isPaused: false };
  },

  async 'passphrase.change'({ identity, store, backups }, { passphrase }, caller) {
    const ownerKey = await identity.changePassphrase(provenKey(caller), passphrase);
    const lock = store.facts.get('backupSchedule') && (await newLock(identity, ownerKey));
    return () => {
      const schedule = store.facts.get('backupSchedule');
      if (schedule && lock) store.facts.set('backupSchedule', { ...schedule, lock });
      backups.warnOfOlder('Your backups have the old passphrase', 'They open only with that one.');
      return {};
    };
  },

  async 'key.rotate'(core, _input, caller) {
    const { identity, store } = core;
    const node = running(core);
    identity.rotate(provenKey(caller));
    store.database.transaction(() => {
      store.invites.expireUnused();
      store.facts.set('profileChangedAt', Date.now());
      core.backups.warnOfOlder(
        'Your backups have the old key',
        'Peers refuse a node that is restored from one of them.',
      );
    });
    // The key has changed for good, so the call must not say that it failed.
    await node
      .reconfigure()
      .catch((error: unknown) => core.log.error({ err: error }, 'the new key is not in use yet'));
    greetEveryone(core);
    return { id: identity.id, publicKey: identity.signer.publicKey, keys: identity.keys.length };
  },

  'rpc.discover': openRpcDocument,

  'config.get': (core, { key }) =>
    key
      ? settingView(core, key)
      : {
          settings: SETTING_KEYS.map((each) => ({
            ...settingView(core, each),
            schema: jsonSchemaOf(SETTINGS[each], 'output'),
          })),
        },

  async 'config.set'(core, { key, value }) {
    const { settings } = core.store;
    const wanted = readValue(key, value);
    checkOwnOrigin(core.store, key, wanted);
    await checkModelSetting(settings, key, wanted);
    const walk = key === 'vault' ? await walkOfNewVault(core, wanted as string) : undefined;
    const change = (): (() => void) => {
      const before = settings.get(key);
      if (walk && walk.vault !== before) changeVault(core.store, walk);
      if (key === 'search.by') closeModelsOffer(core);
      settings.set(key, walk?.vault ?? wanted);
      return () => settings.set(key, before);
    };
    return new Trial(change, async () => {
      if (!walk) await core.running?.reconfigure();
      else if (core.running && walk.vault !== core.documents.root) {
        core.documents.moveTo(walk.vault);
        core.running.processes.moveVault(walk.vault);
      }
      return settingView(core, key);
    });
  },
};

export const nodeTargets = {
  node: ({ identity }) => ({ shown: '', bound: identity.id }),

  setting: ({ store }, { key }: { key: SettingKey }) => ({
    shown: `${settingInWords(key)}: ${JSON.stringify(store.settings.get(key))}.`,
  }),

  // An agent's wish to end one pause must not end a later one.
  pause: ({ store }) => ({
    shown: `The node is ${store.facts.get('isPaused') ? '' : 'not '}paused.`,
    bound: store.facts.get('pausedAt'),
  }),
} satisfies Targets<Needs>;
