import type { Parts } from '../../gate/parts.ts';
import type { Processes } from '../../sandbox/processes.ts';
import type { Documents } from './documents/documents.ts';
import type { Meaning } from './meaning.ts';
import type { Models } from './models/models.ts';
import type { Transfers } from './transfers.ts';
import type { ModelTurns } from './writing-model.ts';

export type Sharing = Pick<Parts, 'store' | 'log' | 'approvals' | 'scopes' | 'names'> & {
  documents: Documents;
  models: Models;
  transfers: Transfers;
  running: { processes: Processes; meaning: Meaning; modelTurns: ModelTurns } | undefined;
};
