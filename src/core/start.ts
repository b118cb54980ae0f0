import { mkdirSync } from 'node:fs';
import { listenForControl } from '../features/access/control-socket.ts';
import { announceOnNtfy } from '../features/access/http/ntfy.ts';
import { ConsoleServer } from '../features/access/http/server.ts';
import { RunSupervisor } from '../features/agents/runs/run-supervisor.ts';
import { clearPlaceholders } from '../features/agents/sandbox/placeholders.ts';
import { syncWith } from '../features/peers/devices.ts';
import { openDiplomatLink } from '../features/peers/diplomat-link.ts';
import { greetAtStart, nudgeAsker } from '../features/peers/greetings.ts';
import { keepFollowingUp } from '../features/peers/knocking.ts';
import { checkedVault } from '../features/sharing/documents/vault-folder.ts';
import { Meaning } from '../features/sharing/meaning.ts';
import { modelChoice } from '../features/sharing/model-settings.ts';
import { ModelTurns } from '../features/sharing/model-turns.ts';
import { offerModels } from '../features/sharing/models/methods.ts';
import { resumeWhenAnswered, takeBackUnstartedRuns, workOnDeliveries } from '../features/triggers/work.ts';
import type { Output } from '../protocol/catalog/catalog.ts';
import { IN_CONTAINERS } from '../protocol/containers.ts';
import { type Home, INSIDE } from '../protocol/home.ts';
import { chosenServer } from '../queue/external-choice.ts';
import { ExternalQueue } from '../queue/external-queue.ts';
import { startProcesses } from '../sandbox/processes.ts';
import { secretsOf } from '../store/secrets.ts';
import { exitOnStopSignal, prepareContainer } from './container-start.ts';
import { notifyOfCards } from './desktop-notification.ts';
import { keepHouse } from './housekeeping.ts';
import { linkHandlers } from './link-handlers.ts';
import { openCore } from './open.ts';

export interface RunningNode {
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
  clearPlaceholders(home);
  mkdirSync(home.run, { recursive: true });
  await secretsOf(home).preload();

  const linkSocket = IN_CONTAINERS ? INSIDE.linkSocket : home.linkSocket;
  const link = await openDiplomatLink(linkSocket, linkHandlers(core), log);
  parts.defer(() => link.close());
  const onRestart = (role: string): void => {
    if (role === 'vault' && core.running) documents.attach(processes.vault, processes.findScanPrograms);
  };
  const processes = await startProcesses({ home, vault, log, onRestart });
  parts.defer(() => processes.stop());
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
  const runs = new RunSupervisor(core);
  const meaning = new Meaning(core, processes.vault, externalQueue);
  parts.defer(() => meaning.stop());
  documents.onCurrent = () => void meaning.embedWaiting();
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
  parts.defer(notifyOfCards(core));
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
