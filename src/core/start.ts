import { mkdirSync } from 'node:fs';
import { keepAwayCounts } from '../features/access/away.ts';
import { ConsoleServer } from '../features/access/http/server.ts';
import { listenForControl } from '../features/access/json-rpc.ts';
import { announceOnDesktop, announceOnNtfy } from '../features/access/notifications.ts';
import { superviseRuns } from '../features/agents/runs/start-run.ts';
import { syncWith } from '../features/peers/devices.ts';
import { type LinkHandlers, openDiplomatLink } from '../features/peers/diplomat-link.ts';
import { settleKnocks } from '../features/peers/door.ts';
import {
  announceNewProfile,
  greetEveryone,
  greetSoon,
  greetAtStart,
  nudgeAsker,
} from '../features/peers/greetings.ts';
import { guestConfiguration } from '../features/peers/guests.ts';
import { keepFollowingUp } from '../features/peers/knocking.ts';
import { receive, receiveFault } from '../features/peers/reception.ts';
import { relayDestinations } from '../features/peers/relays.ts';
import { checkedVault } from '../features/sharing/documents/vault-folder.ts';
import { Meaning } from '../features/sharing/meaning.ts';
import { offerModels } from '../features/sharing/models/methods.ts';
import { modelChoice, ModelTurns } from '../features/sharing/writing-model.ts';
import { receiveDelivery } from '../features/triggers/receive.ts';
import { resumeWhenAnswered, takeBackUnstartedRuns, workOnDeliveries } from '../features/triggers/work.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { type Home, INSIDE } from '../protocol/home.ts';
import { listenerUrl } from '../protocol/link-webhooks.ts';
import { MINUTE, SECOND } from '../protocol/time.ts';
import { ExternalQueue } from '../queue/external-queue.ts';
import { chosenServer } from '../queue/external-server.ts';
import { startProcesses } from '../sandbox/processes.ts';
import { archiveAudit, signCheckpoint } from '../store/audit-chain.ts';
import { pruneFinished } from '../store/clock-jumps.ts';
import { secretsOf } from '../store/secrets.ts';
import { earliestNow } from '../system/clock.ts';
import { releaseMemoryWhenIdle } from '../system/release-memory.ts';
import { exitOnStopSignal, prepareContainer } from './container-start.ts';
import type { Core } from './core.ts';
import { openCore } from './open.ts';

function linkHandlers(core: Core): LinkHandlers {
  const { identity, store, floods } = core;
  return {
    configuration: () => ({
      transportSeed: identity.transportSeed,
      listen: store.settings.get('network.listen'),
      lastAddresses: store.facts.get('listening') ?? store.facts.get('addresses') ?? [],
      announce: store.settings.get('network.announce'),
      relays: relayDestinations(store),
      servesRelay: store.facts.get('servesRelay') ?? false,
      mdns: store.settings.get('network.mdns'),
      upnp: store.settings.get('network.upnp'),
      webhooks: store.settings.get('webhooks.listen'),
      lastWebhookPort: Number(store.facts.get('webhookUrl')?.split(':').at(-1) ?? 0),
      guests: guestConfiguration(store),
      requestsPerMinute: store.settings.get('limits.requestsPerMinute'),
      bonded: store.peers.bondedTransports(),
    }),
    onRequest: (origin, payload) => receive(core, origin, payload),
    onFault: (origin, code) => receiveFault(core, origin, code),
    onDelivery: (head, body) => receiveDelivery(core, head, body),
    onPorts(ports) {
      for (const [name, fact] of [
        ['webhooks', 'webhookUrl'],
        ['guests', 'guestUrl'],
      ] as const) {
        // The host is the owner's: a hostile Diplomat must not choose where senders and guests are pointed.
        const [listen, port] = [store.settings.get(`${name}.listen`), ports[name]];
        const url = listen && port ? listenerUrl(listen, port) : null;
        if (url !== (store.facts.get(fact) ?? null)) store.facts.set(fact, url);
      }
    },
    onDropped(counts) {
      for (const { code, count, transport } of counts)
        floods.count((transport && store.peers.atTransport(transport)?.id) || null, code, count);
    },
    onRelay(transport, isReserved) {
      // A greeting wakes friends' waiting questions, and finds a relay that has rotated its key.
      const relay = store.peers.atTransport(transport);
      if (isReserved) greetEveryone(core);
      else if (relay) greetSoon(core, relay.id);
    },
    onAddresses(reported, listening) {
      // A container's own addresses lead nowhere, or to a stranger, from outside it.
      const addresses = IN_CONTAINERS ? reported.filter((each) => !listening.includes(each)) : reported;
      if (String(listening) !== store.facts.get('listening')?.join()) store.facts.set('listening', listening);
      if (String(addresses) === String(store.facts.get('addresses'))) return;
      store.facts.set('addresses', addresses);
      announceNewProfile(core);
    },
  };
}

function meetDeadlines({ approvals, outbox, retries }: Core): void {
  retries.runDue();
  approvals.expireOverdue();
  outbox.attemptDue();
}

function tidy({ store, floods, identity }: Core): void {
  const now = earliestNow();
  store.database.transaction(() => {
    floods.flush();
    store.seenEnvelopes.prune(now);
    store.deliveries.prune(now);
    pruneFinished(store, now);
    signCheckpoint(store.audit, identity);
  });
}

function boundAudit({ store: { audit, settings }, identity, home, retries }: Core): void {
  const most = settings.get('limits.auditRecords');
  if (audit.head().sequence - audit.archivedThrough() <= most) return;
  retries.add('archive', () =>
    archiveAudit(audit, identity, home.archive, Math.ceil(most * 0.9)).then(() => false),
  );
}

function digestAudit({ store, retries }: Core): void {
  retries.add('digest', async () => {
    await keepAwayCounts(store);
    await store.audit.tidy();
    return false;
  });
}

/** Deadlines are rows, not timers, so one sweep serves them all and a restart loses none. Returns its stop function. */
function keepHouse(core: Core): () => void {
  const every = (intervalMs: number, chore: (core: Core) => void): NodeJS.Timeout =>
    setInterval(() => {
      try {
        chore(core);
      } catch (error) {
        core.log.error({ err: error }, 'housekeeping failed');
      }
    }, intervalMs);
  const timers = [
    every(SECOND, meetDeadlines),
    every(SECOND, settleKnocks),
    every(SECOND, digestAudit),
    every(5 * SECOND, ({ faults }) => void faults.look()),
    every(5 * SECOND, ({ backups }) => backups.makeIfDue()),
    every(MINUTE, tidy),
    every(MINUTE, boundAudit),
    releaseMemoryWhenIdle(),
  ];
  return () => timers.forEach(clearInterval);
}

interface RunningNode {
  status: Output<'status'>;
  /** Resolves once the node has been asked to stop, and everything has. */
  stopped: Promise<void>;
  stop(): void;
}

/** Resolves when the node takes calls and requests. If any part cannot start, none is left running. */
export async function startNode(home: Home): Promise<RunningNode> {
  using _whileStarting = IN_CONTAINERS ? exitOnStopSignal() : undefined;
  if (IN_CONTAINERS) await prepareContainer(home);
  await using parts = new AsyncDisposableStack();
  // Last of all, so that whoever asked for the stop sees its connection close only when the home is free.
  const control = parts.use(new DisposableStack());
  const { core, close } = openCore(home);
  parts.defer(close);
  const { log, documents, events, newSession } = core;
  const vault = checkedVault(home, documents.root);
  documents.load();
  mkdirSync(home.run, { recursive: true });
  await secretsOf(home).preload();

  const linkSocket = IN_CONTAINERS ? INSIDE.linkSocket : home.linkSocket;
  const link = await openDiplomatLink(linkSocket, linkHandlers(core), log);
  parts.defer(() => link.close());
  // From now, since a peer may greet before the other processes are up.
  events.on('transport', (transport, isBonded) => link.setBonded(transport, isBonded));
  const onRestart = (role: string): void => {
    if (role === 'vault' && core.running) documents.attach(processes.vault, processes.findScanPrograms);
  };
  const mayRest = (): boolean => core.store.settings.get('workers.rest');
  const processes = await startProcesses({ home, vault, log, mayRest, onRestart });
  parts.defer(() => processes.stop());
  parts.defer(() => link.leave());
  await processes.model.resume(modelChoice(core.store.settings));
  const externalQueue = new ExternalQueue(processes.brain, () => chosenServer(home), log);
  parts.defer(() => externalQueue.stop());
  // The node's own Brain answers meanwhile, so a server that is away does not hold up the start.
  void externalQueue.apply();
  const consoleServer = new ConsoleServer(core);
  const reconfigure = async (): Promise<void> => {
    core.models.apply();
    await link.reconfigure();
    await consoleServer.apply();
    await processes.model.apply(modelChoice(core.store.settings));
  };
  takeBackUnstartedRuns(core);
  const runs = superviseRuns(core);
  const meaning = new Meaning(core, processes.vault, externalQueue);
  parts.defer(() => meaning.stop());
  documents.onCurrent = () => void Promise.all([meaning.embedWaiting(), core.names.prepare()]);
  documents.onDamage = () =>
    core.approvals.notify(
      'The search index was damaged',
      'It is made again from your notes, and questions wait until then. Nothing is lost. If this happens often, check the disk.',
    );
  events.on('models', documents.onCurrent);
  core.running = {
    link,
    processes,
    externalQueue,
    meaning,
    modelTurns: new ModelTurns(core.store, processes.brain),
    runs,
    consoleServer,
    reconfigure,
  };
  parts.defer(() => void (core.running = undefined));
  await link.ready();

  core.models.start();
  parts.defer(() => core.models.stop());
  documents.attach(processes.vault, processes.findScanPrograms);
  parts.defer(() => documents.detach());
  parts.defer(keepHouse(core));
  parts.defer(announceOnDesktop(core));
  parts.defer(() => runs.close());
  events.on('card', (id) => nudgeAsker(core, id));
  parts.defer(() => consoleServer.close());
  await consoleServer.apply();
  parts.defer(announceOnNtfy(core));
  control.defer(await listenForControl(home.controlSocket, newSession));
  events.on('greeted', (peer) => {
    core.outbox.wake(peer);
    syncWith(core, peer);
  });
  for (const device of core.store.devices.linked()) syncWith(core, device);
  // A delivery may be waiting for a free place among the runs, or for a pause to end.
  for (const event of ['run', 'resumed'] as const) events.on(event, () => workOnDeliveries(core));
  events.on('card', (id) => resumeWhenAnswered(core, id));
  workOnDeliveries(core);
  greetAtStart(core);
  offerModels(core);
  for (const knock of core.store.knocks.pending()) keepFollowingUp(core, knock);
  log.info({ id: core.identity.id }, 'the node is up');

  const status = (await newSession().call('status')) as Output<'status'>;
  const started = parts.move();
  const stopped = new Promise<void>((resolve) => events.once('stop', resolve)).then(() =>
    started.disposeAsync(),
  );
  return { status, stopped, stop: () => void events.emit('stop') };
}
