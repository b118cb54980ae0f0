import type { Conversations } from '../actors/conversations.ts';
import type { RunSupervisor } from '../actors/runs.ts';
import type { Dispatch } from '../features/access/dispatch.ts';
import type { ConsoleServer } from '../features/access/http/server.ts';
import type { Session } from '../features/access/session.ts';
import type { Backups } from '../features/node/backups.ts';
import type { Faults } from '../features/node/faults.ts';
import type { Metrics } from '../features/node/monitoring.ts';
import type { DiplomatLink } from '../features/peers/diplomat-link.ts';
import type { Outbox } from '../features/peers/outbox.ts';
import type { Documents } from '../features/sharing/documents/documents.ts';
import type { Meaning } from '../features/sharing/meaning.ts';
import type { Models } from '../features/sharing/models/models.ts';
import type { Transfers } from '../features/sharing/transfers.ts';
import type { ModelTurns } from '../features/sharing/writing-model.ts';
import type { CardKinds } from '../gate/call.ts';
import type { Parts } from '../gate/parts.ts';
import type { Principal } from '../gate/principal.ts';
import type { Intents } from '../gate/served.ts';
import type { Challenges } from '../identity/work.ts';
import type { Described, Target } from '../protocol/catalog/method.ts';
import type { ExternalQueue } from '../queue/external-queue.ts';
import type { Processes } from '../sandbox/processes.ts';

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

/** The parts of one node's Core. Some commands use it while the node is down, with nothing running. */
export interface Core extends Parts {
  readonly documents: Documents;
  readonly models: Models;
  readonly intents: Intents;
  readonly cardKinds: CardKinds;
  describe(target: Target, input: unknown): Described;
  readonly challenges: Challenges;
  /** For each file that is being fetched, the connection that writes it. */
  readonly downloads: Map<string, AbortSignal>;
  readonly backups: Backups;
  readonly faults: Faults;
  readonly metrics: Metrics;
  readonly conversations: Conversations;
  readonly outbox: Outbox;
  readonly transfers: Transfers;
  readonly dispatch: Dispatch;
  /** A control connection's session. `role` fixes it to one agent. */
  readonly newSession: (role?: Principal) => Session;
  /** Absent while the node is down. */
  running: Running | undefined;
}
