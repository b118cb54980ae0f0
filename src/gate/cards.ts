import { hash } from 'node:crypto';
import { advance } from '../machines/advance.ts';
import { approvalMachine, type ApprovalEvent } from '../machines/approval.ts';
import type { CardView } from '../protocol/cards.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Card } from '../store/cards.ts';
import { followClock } from '../store/clock-jumps.ts';
import type { Store } from '../store/store.ts';
import { newId } from '../system/random-id.ts';
import { type Events, heardOf, isOver, type Patience } from './events.ts';
import { nameOf } from './standing.ts';

type Essential = 'kind' | 'asker' | 'summary' | 'call' | 'reason' | 'fingerprint';
export type CardDraft = Pick<Card, Essential> &
  Partial<
    Pick<
      Card,
      'shows' | 'marks' | 'always' | 'offersAllowance' | 'needs' | 'needsPassphrase' | 'held' | 'deadline'
    >
  >;

const NODE = 'node';

export function viewOfCard({
  fingerprint: _fingerprint,
  mergeKey: _mergeKey,
  held: _held,
  ...view
}: Card): CardView {
  return view;
}

/** Why a card cannot be answered any more. */
export function closedCardError(card: Card): NuncioError {
  if (card.state === 'expired') return new NuncioError('expired', `Card ${card.id} expired, not run.`);
  if (card.state === 'changed')
    return new NuncioError('target-changed', undefined, 'If it is still wanted, it must be asked for again.');
  if (card.state === 'void')
    return new NuncioError('already-decided', `Card ${card.id} is void: ${card.note}`);
  const answer = card.state === 'denied' ? 'denied' : 'approved';
  const when = new Date(card.decidedAt ?? card.created).toISOString();
  return new NuncioError('already-decided', `Card ${card.id} was ${answer} by ${card.decidedBy} at ${when}.`);
}

/** The needs-you queue. Each card is an approval machine, rebuilt from its row for each event. */
export class Approvals {
  readonly #store: Store;
  readonly #events: Events;

  constructor(store: Store, events: Events) {
    this.#store = store;
    this.#events = events;
  }

  /** The same question from the same asker joins the card that is already waiting. */
  raise(draft: CardDraft): Card {
    const store = this.#store;
    const mergeKey = hash('sha256', JSON.stringify([draft.kind, draft.call, draft.fingerprint]));
    this.expireOverdue();
    const waiting = store.cards.openHeadsFor(draft.asker).filter((card) => card.state === 'pending');
    const sameId = waiting.find((card) => card.mergeKey === mergeKey)?.id;
    const same = sameId && store.cards.get(sameId);
    if (same) return this.#save({ ...same, repeats: same.repeats + 1 });
    if (waiting.length >= LIMITS.cardsPerAsker) throw new NuncioError('too-many-cards');
    const created = Date.now();
    const blank = {
      shows: [],
      always: [],
      offersAllowance: false,
      needs: [],
      held: null,
      deadline: created + LIMITS.cardLifetimeMs,
    };
    const askerName = nameOf(store, draft.asker);
    return this.#save({
      ...blank,
      ...draft,
      id: newId(4),
      state: 'pending',
      askerName,
      mergeKey,
      created,
      repeats: 0,
    });
  }

  /** Tells the owner something. Answering the card only clears it. Past the cap, the audit alone has it. */
  notify(summary: string, reason: string): void {
    const { audit, cards } = this.#store;
    audit.note('notice', { asked: { summary, reason } });
    if (cards.openFor(NODE).length >= LIMITS.cardsPerAsker) return;
    this.raise({
      kind: 'notice',
      asker: NODE,
      summary,
      reason,
      call: { method: 'notice', input: { summary } },
      fingerprint: '',
    });
  }

  /** The card as it stands now: a deadline counts whether or not the node was running when it passed. */
  get(id: string): Card | undefined {
    followClock(this.#store);
    const card = this.#store.cards.get(id);
    const isOverdue =
      card && (card.state === 'pending' || card.state === 'approved') && card.deadline <= Date.now();
    return isOverdue ? this.send(card.id, { type: 'DEADLINE' }) : card;
  }

  pending(): Card[] {
    this.expireOverdue();
    return this.#store.cards.inState('pending');
  }

  countPending(): number {
    this.expireOverdue();
    return this.#store.cards.countPending();
  }

  /** Throws where the machine does not take the event, which is what makes an approval count once. */
  send(
    id: string,
    event: ApprovalEvent,
    changes: Partial<Card> = {},
    effects: Record<string, () => void> = {},
  ): Card {
    const card = this.#store.cards.get(id)!;
    return this.#store.database.transaction(() => {
      const state = advance(approvalMachine, card.state, event, {
        'record why it closed': (responseType) =>
          this.#store.audit.note('card.close', {
            peer: this.#store.peers.get(card.asker)?.id,
            decision: 'deny',
            rule: `card:${id}`,
            responseType,
          }),
        'warn the owner': () =>
          this.notify(
            `Check whether this happened: ${card.summary}`,
            `The node stopped while it ran card ${id}. It was not tried again.`,
          ),
        ...effects,
      });
      if (!state) throw closedCardError(card);
      return this.#save({ ...card, ...changes, state });
    });
  }

  /** Uses up an approval whose effect is in the caller's own transaction. */
  spend(id: string): Card {
    this.send(id, { type: 'START' });
    return this.send(id, { type: 'FINISH' });
  }

  /** The card once it has an outcome, or as it stands when patience runs out. */
  async outcomeOf(id: string, patience: Patience): Promise<Card> {
    for (;;) {
      const card = this.get(id)!;
      if ((card.state !== 'pending' && card.state !== 'running') || isOver(patience)) return card;
      await heardOf(this.#events, 'card', id, {
        ...patience,
        until: Math.min(patience.until, card.deadline),
      });
    }
  }

  withdraw(card: Card, why: string): void {
    this.send(card.id, { type: 'WITHDRAW' }, { note: why });
  }

  withdrawAll(asker: string, why: string, except?: Card['kind']): void {
    for (const card of this.#store.cards.openFor(asker)) if (card.kind !== except) this.withdraw(card, why);
  }

  expireOverdue(): void {
    followClock(this.#store);
    for (const card of this.#store.cards.overdue(Date.now())) this.send(card.id, { type: 'DEADLINE' });
  }

  /** After a crash, an effect that had begun may or may not have happened. It is reported, never repeated. */
  recoverInterrupted(): void {
    for (const card of this.#store.cards.inState('running')) this.send(card.id, { type: 'RESTARTED' });
  }

  #save(card: Card): Card {
    this.#store.cards.save(card);
    // Listeners hear of it once the surrounding transaction is over, and read the row for themselves.
    setImmediate(() => this.#events.emit('card', card.id));
    return card;
  }
}
