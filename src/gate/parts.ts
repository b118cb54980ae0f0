import type { Logger } from 'pino';
import type { Identity } from '../identity/identity.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import type { Document } from '../store/documents.ts';
import type { Store } from '../store/store.ts';
import type { Retries } from '../system/retries.ts';
import type { Approvals } from './cards.ts';
import type { Events } from './events.ts';
import type { Floods } from './floods.ts';
import type { Gate } from './gate.ts';
import type { Scopes } from './scopes.ts';
import type { ShownNames } from './shown-names.ts';

/** The vault's folder, as far as a decision depends on it. */
export interface VaultFolder {
  readonly root: string;
  /** Waits for changes that have been noticed already. */
  settle(): Promise<void>;
  /** Looks for changes, and waits a moment for the index to follow. */
  catchUp(place?: string): Promise<void>;
  refresh(): Promise<void>;
  isUnchangedOnDisk(document: Document): boolean;
}

/** What any feature may name among its needs. */
export interface Parts {
  readonly home: Home;
  readonly log: Logger;
  readonly identity: Identity;
  readonly store: Store;
  readonly events: Events;
  readonly retries: Retries;
  readonly gate: Gate;
  readonly floods: Floods;
  readonly approvals: Approvals;
  readonly documents: VaultFolder;
  readonly scopes: Scopes;
  readonly names: ShownNames;
}

/** The parts that exist only while the node is up. */
export function running<Up>(core: { running: Up | undefined }): Up {
  if (!core.running) throw new NuncioError('not-running', undefined, 'Start it with "nuncio up --detach".');
  return core.running;
}
