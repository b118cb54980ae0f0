import type { CATALOG } from '../protocol/catalog/catalog.ts';
import type { Conditions, Handlers } from './call.ts';
import { agentHandlers } from './methods/agents.ts';
import { askingConditions, askingHandlers } from './methods/asking.ts';
import { auditHandlers } from './methods/audit.ts';
import { backupHandlers } from './methods/backup.ts';
import { consoleHandlers } from './methods/console.ts';
import { harnessHandlers } from './methods/harness.ts';
import { inboxHandlers, isOwnToolCall } from './methods/inbox.ts';
import { modelHandlers } from './methods/models.ts';
import { monitoringHandlers } from './methods/monitoring.ts';
import { nodeHandlers } from './methods/node.ts';
import { peerHandlers } from './methods/peers.ts';
import { queueHandlers } from './methods/queue.ts';
import { relayHandlers } from './methods/relay.ts';
import { removedHandlers } from './methods/removed.ts';
import { reviewHandlers } from './methods/review.ts';
import { ruleConditions, ruleHandlers } from './methods/rules.ts';
import { runHandlers } from './methods/runs.ts';
import { searchHandlers } from './methods/search.ts';
import { setupHandlers } from './methods/setup.ts';
import { tokenHandlers } from './methods/tokens.ts';
import { toolConditions, toolHandlers } from './methods/tools.ts';
import { triggerHandlers } from './methods/triggers.ts';
import { vaultTreeHandlers } from './methods/vault-tree.ts';
import { vaultConditions, vaultHandlers } from './methods/vault.ts';

export const HANDLERS: Handlers<typeof CATALOG> = {
  ...agentHandlers,
  ...askingHandlers,
  ...auditHandlers,
  ...backupHandlers,
  ...consoleHandlers,
  ...harnessHandlers,
  ...inboxHandlers,
  ...modelHandlers,
  ...monitoringHandlers,
  ...nodeHandlers,
  ...ruleHandlers,
  ...peerHandlers,
  ...queueHandlers,
  ...relayHandlers,
  ...removedHandlers,
  ...reviewHandlers,
  ...setupHandlers,
  ...runHandlers,
  ...searchHandlers,
  ...tokenHandlers,
  ...toolHandlers,
  ...triggerHandlers,
  ...vaultHandlers,
  ...vaultTreeHandlers,
};

export const CONDITIONS: Conditions<typeof CATALOG> & { approve: typeof isOwnToolCall } = {
  approve: isOwnToolCall,
  ...askingConditions,
  ...ruleConditions,
  ...toolConditions,
  ...vaultConditions,
};
