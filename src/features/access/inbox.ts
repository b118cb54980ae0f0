import { hash } from 'node:crypto';
import { once } from 'node:events';
import { type AnswerNeeds, approveCard, denyCard } from '../../actors/approvals.ts';
import type { Caller, Handlers } from '../../gate/call.ts';
import { viewOfCard } from '../../gate/cards.ts';
import type { Parts } from '../../gate/parts.ts';
import { OWNER } from '../../gate/principal.ts';
import { viewForOthers } from '../../gate/standing.ts';
import { redact } from '../../policy/redaction.ts';
import type { CardView } from '../../protocol/cards.ts';
import type { Output, Input } from '../../protocol/catalog/catalog.ts';
import type { INBOX_METHODS } from '../../protocol/catalog/inbox.ts';
import type { Targets } from '../../protocol/catalog/method.ts';
import { asLocalError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { SECOND } from '../../protocol/time.ts';
import type { Card } from '../../store/cards.ts';
import { visibleAt } from '../sharing/methods.ts';
import { summariseAway } from './away.ts';

const LONGEST_WAIT_MS = 25 * SECOND;

function present({ approvals }: Parts): Output<'inbox.watch'> {
  const items = approvals.pending().map(viewOfCard);
  return { items, version: hash('sha256', JSON.stringify(items.map(({ id, repeats }) => [id, repeats]))) };
}

export async function watchInbox(
  core: Parts,
  seen: string | undefined,
  signal: AbortSignal,
): Promise<Output<'inbox.watch'>> {
  const inbox = present(core);
  if (inbox.version !== seen) return inbox;
  const patience = Math.min(LONGEST_WAIT_MS, ...inbox.items.map((card) => card.deadline - Date.now()));
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), patience).unref();
  await once(core.events, 'card', { signal: AbortSignal.any([signal, late.signal]) }).catch(() => {});
  clearTimeout(timer);
  return signal.aborted ? inbox : present(core);
}

type Needs = Parts & AnswerNeeds;

const LATEST_CARDS = 100;

/** What a card shows the owner may be the very thing that the agent asked to see, and "always" repeats the owner's rules. */
function viewFor(caller: Caller, card: Card): CardView {
  return caller.kind === 'owner' ? viewOfCard(card) : { ...viewOfCard(card), shows: [], always: [] };
}

/** The one exception to "only the owner approves": with `approve.from_cli`, once, and never where a trigger is behind it. */
export function isOwnToolCall({ store }: Needs, answer: Input<'approve'>, caller: Caller): boolean {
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

const noteAsTold = ({ store }: Needs, note: string): string =>
  redact(note, viewForOthers(store)).slice(0, LIMITS.summaryCharacters).toWellFormed();

export const inboxHandlers: Handlers<Needs, typeof INBOX_METHODS> = {
  inbox({ approvals, store }, { all }, caller) {
    const pending = approvals.pending();
    const cards = all ? store.cards.latest(LATEST_CARDS).toReversed() : pending;
    return {
      items: cards
        .filter((card) => [OWNER.id, card.asker].includes(caller.id))
        .map((card) => viewFor(caller, card)),
    };
  },

  'inbox.watch': (core, { version }, caller) => watchInbox(core, version, caller.signal),

  async approve(core, answer, caller) {
    const { card, rules, result } = await approveCard(core, answer, caller);
    return { card: viewFor(caller, card), rules, result };
  },

  async 'inbox.approve'(_core, { ids }, caller) {
    const outcomes = [];
    for (const id of new Set(ids)) {
      try {
        const { result } = (await caller.dispatch(caller, 'approve', { id })) as Output<'approve'>;
        outcomes.push({ id, result });
      } catch (thrown) {
        const { code, message, hint } = asLocalError(thrown);
        outcomes.push({ id, error: { code, message, hint } });
      }
    }
    return { outcomes };
  },

  'inbox.redact': (core, { text, isNote }) => ({
    sent: isNote ? noteAsTold(core, text) : redact(text, viewForOthers(core.store)),
  }),

  deny(core, { id, note }, caller) {
    const card = denyCard(core, id, note && noteAsTold(core, note), caller);
    return { card: viewOfCard(card) };
  },

  progress: (core) => ({
    vault: core.documents.root,
    documents: core.store.documents.indexed().length,
    shared: visibleAt(core, 'friend').documents.length,
    bonds: core.store.peers.bondedIds().length,
  }),

  away: (core, { peek }) => summariseAway(core, { isPeek: peek ?? false }),
};

export const inboxTargets = {
  card: ({ approvals }, { id }: { id: string }) => {
    const card = approvals.get(id);
    return { shown: card ? `Card ${id} is ${card.state}: ${card.summary}` : `There is no card ${id}.` };
  },
} satisfies Targets<Needs>;
