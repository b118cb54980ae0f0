import { viewOfCard } from '../../actors/approvals.ts';
import { refuseKnock } from '../../actors/knock-card.ts';
import { OWNER } from '../../actors/standing.ts';
import { redact } from '../../policy/redaction.ts';
import type { INBOX_METHODS } from '../../protocol/catalog/inbox.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { approveCard, decidedBy, pendingCard } from '../answer-card.ts';
import { summariseAway } from '../away.ts';
import type { Handlers } from '../call.ts';

const LATEST_CARDS = 100;

export const inboxHandlers: Handlers<typeof INBOX_METHODS> = {
  inbox({ approvals, store }, { all }, caller) {
    const pending = approvals.pending();
    const cards = (all ? store.cards.latest(LATEST_CARDS).toReversed() : pending).map(viewOfCard);
    if (caller.id === OWNER) return { items: cards };
    // What a card shows the owner may be the very thing that the agent asked to see,
    // and its offer of "always" repeats the owner's rules.
    return {
      items: cards
        .filter((card) => card.asker === caller.id)
        .map((card) => ({ ...card, shows: [], always: [] })),
    };
  },

  async approve(core, answer, caller) {
    const { card, rules, result } = await approveCard(core, answer, caller);
    return { card: viewOfCard(card), rules, result };
  },

  async deny(core, { id, note }, caller) {
    const { store, approvals } = core;
    const view = store.settings.get('redact.contacts') ? 'redacted' : 'contacts';
    const told = note && redact(note, view).slice(0, LIMITS.summaryCharacters).toWellFormed();
    const card = approvals.send(
      pendingCard(core, id).id,
      { type: 'DENY' },
      { ...decidedBy(caller), note: told },
    );
    if (card.kind === 'knock') refuseKnock(core, card);
    return { card: viewOfCard(card) };
  },

  away: (core, { peek }) => summariseAway(core, { isPeek: peek ?? false }),
};
