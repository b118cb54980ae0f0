import { hash } from 'node:crypto';
import { advance } from '../machines/advance.ts';
import { approvalMachine, type ApprovalEvent } from '../machines/approval.ts';
import type { CardView } from '../protocol/cards.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { Card } from '../store/cards.ts';
import { newId } from '../system/random-id.ts';
import type { Core } from './core.ts';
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
  readonly #core: Core;

  constructor(core: Core) {
    this.#core = core;
  }

  /** The same question from the same asker joins the card that is already waiting. */
  raise(draft: CardDraft): Card {
    const { store } = this.#core;
    const mergeKey = hash('sha256', JSON.stringify([draft.kind, draft.call, draft.fingerprint]));
    this.expireOverdue();
    const waiting = store.cards.openFor(draft.asker).filter((card) => card.state === 'pending');
    const same = waiting.find((card) => card.mergeKey === mergeKey);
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
    const { audit, cards } = this.#core.store;
    audit.append({
      kind: 'act',
      actor: NODE,
      intent: 'notice',
      decision: 'allow',
      asked: { summary, reason },
    });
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
    const card = this.#core.store.cards.get(id);
    const isOverdue =
      card && (card.state === 'pending' || card.state === 'approved') && card.deadline <= Date.now();
    return isOverdue ? this.#close(card, { type: 'DEADLINE' }) : card;
  }

  pending(): Card[] {
    this.expireOverdue();
    return this.#core.store.cards.inState('pending');
  }

  /** Throws where the machine does not take the event, which is what makes an approval count once. */
  send(id: string, event: ApprovalEvent, changes: Partial<Card> = {}): Card {
    const card = this.#core.store.cards.get(id)!;
    const state = advance(approvalMachine, card.state, event);
    if (!state) throw closedCardError(card);
    return this.#save({ ...card, ...changes, state });
  }

  withdraw(card: Card, why: string): void {
    this.#close(card, { type: 'WITHDRAW' }, why);
  }

  withdrawAll(asker: string, why: string): void {
    for (const card of this.#core.store.cards.openFor(asker)) this.withdraw(card, why);
  }

  expireOverdue(): void {
    for (const card of this.#core.store.cards.overdue(Date.now())) this.#close(card, { type: 'DEADLINE' });
  }

  /** After a crash, an effect that had begun may or may not have happened. It is reported, never repeated. */
  recoverInterrupted(): void {
    for (const card of this.#core.store.cards.inState('running')) {
      this.#close(card, { type: 'RESTARTED' });
      this.notify(
        `Check whether this happened: ${card.summary}`,
        `The node stopped while it ran card ${card.id}. It was not tried again.`,
      );
    }
  }

  #close(card: Card, event: ApprovalEvent, note?: string): Card {
    const { store } = this.#core;
    return store.database.transaction(() => {
      const closed = this.send(card.id, event, note ? { note } : {});
      const peer = store.peers.get(card.asker)?.id;
      store.audit.append({
        kind: 'act',
        actor: NODE,
        peer,
        intent: 'card.close',
        decision: 'deny',
        rule: `card:${card.id}`,
        responseType: closed.state,
      });
      return closed;
    });
  }

  #save(card: Card): Card {
    this.#core.store.cards.save(card);
    // Listeners hear of it once the surrounding transaction is over, and read the row for themselves.
    setImmediate(() => this.#core.events.emit('card', card.id));
    return card;
  }
}
