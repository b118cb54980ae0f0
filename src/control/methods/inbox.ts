import { viewOfCard } from '../../actors/approvals.ts';
import type { Core } from '../../actors/core.ts';
import { refuseKnock } from '../../actors/knock-card.ts';
import { OWNER, viewForOthers } from '../../actors/standing.ts';
import { redact } from '../../policy/redaction.ts';
import type { CardView } from '../../protocol/cards.ts';
import type { Input } from '../../protocol/catalog/catalog.ts';
import type { INBOX_METHODS } from '../../protocol/catalog/inbox.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { TRIGGER_SUBJECT } from '../../protocol/rules.ts';
import type { Card } from '../../store/cards.ts';
import { workOnDeliveries } from '../../triggers/work.ts';
import { approveCard, decidedBy, pendingCard } from '../answer-card.ts';
import { summariseAway } from '../away.ts';
import type { Caller, Handlers } from '../call.ts';
import { watchInbox } from '../watch-inbox.ts';
import { visibleAt } from './vault.ts';

const LATEST_CARDS = 100;

/** What a card shows the owner may be the very thing that the agent asked to see, and "always" repeats the owner's rules. */
function viewFor(caller: Caller, card: Card): CardView {
  return caller.id === OWNER ? viewOfCard(card) : { ...viewOfCard(card), shows: [], always: [] };
}

/** The one exception to "only the owner approves": with `approve.from_cli`, once, and never where a trigger is behind it. */
export function isOwnToolCall({ store }: Core, answer: Input<'approve'>, caller: Caller): boolean {
  const card = store.cards.get(answer.id);
  const isOnce = !answer.always && !answer.for;
  return (
    store.settings.get('approve.from_cli') &&
    card?.kind === 'tool-call' &&
    card.asker === caller.id &&
    isOnce &&
    !store.runs.of(caller.id)?.triggerName
  );
}

/** A trigger does not come back for its answer by itself. */
function wakeTrigger(core: Core, { kind, asker }: Card): void {
  if (kind === 'request' && asker.startsWith(TRIGGER_SUBJECT)) workOnDeliveries(core);
}

export const inboxHandlers: Handlers<typeof INBOX_METHODS> = {
  inbox({ approvals, store }, { all }, caller) {
    const pending = approvals.pending();
    const cards = all ? store.cards.latest(LATEST_CARDS).toReversed() : pending;
    return {
      items: cards
        .filter((card) => [OWNER, card.asker].includes(caller.id))
        .map((card) => viewFor(caller, card)),
    };
  },

  'inbox.watch': (core, { version }, caller) => watchInbox(core, version, caller.signal),

  async approve(core, answer, caller) {
    const { card, rules, result } = await approveCard(core, answer, caller);
    wakeTrigger(core, card);
    return { card: viewFor(caller, card), rules, result };
  },

  deny(core, { id, note }, caller) {
    const { store, approvals } = core;
    const told = note && redact(note, viewForOthers(store)).slice(0, LIMITS.summaryCharacters).toWellFormed();
    const card = approvals.send(
      pendingCard(core, id).id,
      { type: 'DENY' },
      { ...decidedBy(caller), note: told },
    );
    if (card.kind === 'knock') refuseKnock(core, card);
    wakeTrigger(core, card);
    return { card: viewOfCard(card) };
  },

  progress: (core) => ({
    vault: core.library.root,
    documents: core.store.documents.indexed().length,
    shared: visibleAt(core, 'friend').length,
    bonds: core.store.peers.bondedIds().length,
  }),

  away: (core, { peek }) => summariseAway(core, { isPeek: peek ?? false }),
};
