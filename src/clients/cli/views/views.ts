import type { CATALOG, MethodName } from '../../../protocol/catalog/catalog.ts';
import { agentViews } from './agents.ts';
import { askingViews } from './asking.ts';
import { auditViews } from './audit.ts';
import { backupViews } from './backup.ts';
import { consoleViews } from './console.ts';
import { inboxViews } from './inbox.ts';
import { modelViews } from './models.ts';
import { monitoringViews } from './monitoring.ts';
import { nodeViews } from './node.ts';
import { peerViews } from './peers.ts';
import { queueViews } from './queue.ts';
import { relayViews } from './relay.ts';
import { removedViews } from './removed.ts';
import { reviewViews } from './review.ts';
import { ruleViews } from './rules.ts';
import { runViews } from './runs.ts';
import { searchViews } from './search.ts';
import { tokenViews } from './tokens.ts';
import { toolCallViews } from './tool-calls.ts';
import { toolViews } from './tools.ts';
import { triggerViews } from './triggers.ts';
import { vaultViews } from './vault.ts';
import type { Views } from './view.ts';

export const VIEWS: Views<typeof CATALOG> = {
  ...agentViews,
  ...askingViews,
  ...auditViews,
  ...backupViews,
  ...inboxViews((method, result) => VIEWS[method as MethodName]?.show(result as never)),
  ...consoleViews,
  ...toolCallViews,
  ...modelViews,
  ...monitoringViews,
  ...nodeViews,
  ...ruleViews,
  ...peerViews,
  ...queueViews,
  ...relayViews,
  ...removedViews,
  ...reviewViews,
  ...runViews,
  ...searchViews,
  ...tokenViews,
  ...toolViews,
  ...triggerViews,
  ...vaultViews,
};
