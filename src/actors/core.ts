import type { EventEmitter } from 'node:events';
import type { Logger } from 'pino';
import type { Dispatch } from '../control/dispatch.ts';
import type { ConsoleServer } from '../control/http/server.ts';
import type { Session } from '../control/session.ts';
import type { RunSupervisor } from '../harness/runs/run-supervisor.ts';
import type { Identity } from '../identity/identity.ts';
import type { Challenges } from '../identity/work.ts';
import type { Library } from '../library/library.ts';
import type { Models } from '../models/models.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import type { ExternalQueue } from '../queue/external-queue.ts';
import type { Processes } from '../sandbox/processes.ts';
import type { Store } from '../store/store.ts';
import type { Approvals } from './approvals.ts';
import type { Conversations } from './conversations.ts';
import type { DiplomatLink } from './diplomat-link.ts';
import type { Errands } from './errands.ts';
import type { Floods } from './floods.ts';
import type { Meaning } from './meaning.ts';
import type { Metrics } from './metrics.ts';
import type { ModelTurns } from './model-turns.ts';
import type { Postbox } from './postbox.ts';
import type { Scopes } from './scopes.ts';
import type { ShownNames } from './shown-names.ts';
import type { Transfers } from './transfers.ts';

export interface Running {
  link: DiplomatLink;
  processes: Processes;
  externalQueue: ExternalQueue;
  meaning: Meaning;
  modelTurns: ModelTurns;
  runs: RunSupervisor;
  consoleServer: ConsoleServer;
  /** Applies the stored settings to the listeners and processes. */
  reconfigure(): Promise<void>;
}

export interface CoreEvents {
  /** A card was raised or has changed its state. */
  card: [id: string];
  /** A request of this node's got a reply. */
  reply: [request: string];
  /** A run has changed its state, or its transcript has grown. */
  run: [id: string];
  /** The owner has asked the node to stop. */
  stop: [];
  /** Greetings were exchanged with a peer, so it is there. */
  greeted: [peer: string];
  /** A browser's session was ended. */
  'signed-out': [session: string];
  'token-revoked': [name: string];
  /** `models.folderIsReady()` has changed. */
  models: [];
  paused: [];
  resumed: [];
  'workspace-removed': [path: string];
}

/** The parts of one node's Core. Some commands use it while the node is down, with nothing running. */
export interface Core {
  readonly home: Home;
  readonly log: Logger;
  readonly identity: Identity;
  readonly store: Store;
  readonly events: EventEmitter<CoreEvents>;
  readonly library: Library;
  readonly models: Models;
  readonly scopes: Scopes;
  names: ShownNames;
  readonly errands: Errands;
  readonly challenges: Challenges;
  /** For each file that is being fetched, the connection that writes it. */
  readonly downloads: Map<string, AbortSignal>;
  readonly floods: Floods;
  readonly metrics: Metrics;
  readonly approvals: Approvals;
  readonly conversations: Conversations;
  readonly postbox: Postbox;
  readonly transfers: Transfers;
  readonly dispatch: Dispatch;
  /** A control connection's session. `role` fixes it to one agent. */
  readonly newSession: (role?: string) => Session;
  /** Absent while the node is down. */
  running: Running | undefined;
}

export function running(core: Core): Running {
  if (!core.running) throw new NuncioError('not-running', undefined, 'Start it with "nuncio up --detach".');
  return core.running;
}
