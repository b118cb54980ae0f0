import { callCards } from '../features/access/call-card.ts';
import { consoleTargets, consoleHandlers } from '../features/access/console.ts';
import { inboxTargets, inboxHandlers, isOwnToolCall } from '../features/access/inbox.ts';
import { passkeyCards } from '../features/access/passkey-card.ts';
import { tokenTargets, tokenHandlers } from '../features/access/tokens.ts';
import { forgeHandlers } from '../features/agents/forge/methods.ts';
import { agentHandlers, setupHandlers, toolCallHandlers } from '../features/agents/methods.ts';
import { runHandlers } from '../features/agents/runs/methods.ts';
import { networkCards } from '../features/agents/sandbox/network-cards.ts';
import { changesCards } from '../features/agents/runs/offers.ts';
import { agentTargets } from '../features/agents/targets.ts';
import { toolCallCards } from '../features/agents/tool-call-card.ts';
import { backupTargets, backupHandlers } from '../features/node/backup.ts';
import { nodeTargets, nodeHandlers } from '../features/node/methods.ts';
import { monitoringHandlers } from '../features/node/monitoring.ts';
import { queueTargets, queueHandlers } from '../features/node/queue.ts';
import { askingConditions, askingHandlers } from '../features/peers/asking.ts';
import { receiveChanges } from '../features/peers/device-changes.ts';
import { knockAtDoor, knockCards } from '../features/peers/door.ts';
import { hello } from '../features/peers/greetings.ts';
import { redeemInvite } from '../features/peers/invitations.ts';
import { peerTargets, peerHandlers } from '../features/peers/methods.ts';
import { passQuestion, questionCards } from '../features/peers/passed-questions.ts';
import { relayHandlers } from '../features/peers/relays.ts';
import { auditHandlers } from '../features/review/audit.ts';
import { reviewHandlers } from '../features/review/methods.ts';
import { ruleTargets, ruleConditions, ruleHandlers } from '../features/review/rules.ts';
import { toldHandlers } from '../features/review/told.ts';
import { browsingHandlers } from '../features/sharing/browsing.ts';
import { file, listing, snippet, summary } from '../features/sharing/intents.ts';
import { vaultTargets, vaultConditions, vaultHandlers } from '../features/sharing/methods.ts';
import { modelHandlers } from '../features/sharing/models/methods.ts';
import { chunk } from '../features/sharing/transfers.ts';
import { toolTargets, toolConditions, toolHandlers } from '../features/tools/methods.ts';
import { task } from '../features/tools/task.ts';
import { triggerHandlers } from '../features/triggers/methods.ts';
import { triggerTargets } from '../features/triggers/targets.ts';
import type { CardKinds, Conditions, Handlers } from '../gate/call.ts';
import { requestCards } from '../gate/request-card.ts';
import type { Intents } from '../gate/served.ts';
import type { CATALOG } from '../protocol/catalog/catalog.ts';
import type { Targets } from '../protocol/catalog/method.ts';
import type { Core } from './core.ts';

type Table<Bound> = { [Name in keyof Bound]: (core: Core) => Bound[Name] };

export const boundTo = <Bound extends object>(core: Core, table: Table<Bound>): Bound =>
  Object.fromEntries(
    Object.entries<(core: Core) => unknown>(table).map(([name, bind]) => [name, bind(core)]),
  ) as Bound;

/** What a peer can ask for. */
export const INTENTS: Table<Intents> = {
  'bond.join': redeemInvite,
  'bond.knock': knockAtDoor,
  'peer.hello': hello,
  'state.sync': receiveChanges,
  'metadata.read': listing,
  'summary.read': summary,
  'snippet.read': snippet,
  'file.read': file,
  'file.chunk': chunk,
  'owner.ask': passQuestion,
  'task.submit': task,
};

/** What can wait for the owner. */
export const CARD_KINDS: Table<CardKinds> = {
  request: requestCards,
  call: callCards,
  'tool-call': toolCallCards,
  changes: changesCards,
  host: networkCards,
  port: networkCards,
  knock: knockCards,
  question: questionCards,
  passkey: passkeyCards,
  notice: () => ({ fingerprint: (card) => card.fingerprint }),
};

/** What the owner and agents can call. */
export const HANDLERS: Handlers<Core, typeof CATALOG> = {
  ...agentHandlers,
  ...askingHandlers,
  ...auditHandlers,
  ...backupHandlers,
  ...browsingHandlers,
  ...consoleHandlers,
  ...toolCallHandlers,
  ...forgeHandlers,
  ...inboxHandlers,
  ...modelHandlers,
  ...monitoringHandlers,
  ...nodeHandlers,
  ...ruleHandlers,
  ...peerHandlers,
  ...queueHandlers,
  ...relayHandlers,
  ...reviewHandlers,
  ...setupHandlers,
  ...runHandlers,
  ...tokenHandlers,
  ...toldHandlers,
  ...toolHandlers,
  ...triggerHandlers,
  ...vaultHandlers,
};

export const CONDITIONS: Conditions<Core, typeof CATALOG> & { approve: typeof isOwnToolCall } = {
  approve: isOwnToolCall,
  ...askingConditions,
  ...ruleConditions,
  ...toolConditions,
  ...vaultConditions,
};

/** What the cards for those calls are bound to. */
export const TARGETS: Required<Targets<Core>> = {
  ...agentTargets,
  ...backupTargets,
  ...consoleTargets,
  ...inboxTargets,
  ...nodeTargets,
  ...peerTargets,
  ...queueTargets,
  ...ruleTargets,
  ...tokenTargets,
  ...toolTargets,
  ...triggerTargets,
  ...vaultTargets,
};
