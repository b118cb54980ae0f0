import type { Draft } from '../policy/draft.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Card } from '../store/cards.ts';
import type { Core } from './core.ts';
import { review } from './exit-gate.ts';
import type { HeldReply } from './request-card.ts';
import { decideNow, standingOf } from './standing.ts';

export type OwnersAnswer =
  | { type: 'APPROVED'; draft: Draft }
  | { type: 'WAITING' | 'EXPIRED' | 'NOTHING' | 'REFUSED' };

function isStillVisible({ store }: Core, askerId: string, operation: Operation, draft: Draft): boolean {
  const asker = standingOf(store, askerId);
  return draft.uses.every((use) => {
    const document = store.documents.get(use.document);
    return (
      document && document.state !== 'gone' && decideNow(store, asker, operation, document).verdict !== 'deny'
    );
  });
}

/** What a request's card means for its asker now. Throws `target-changed`. */
export function ownersAnswer(core: Core, card: Card): OwnersAnswer {
  if (card.state === 'pending') return { type: 'WAITING' };
  if (card.state === 'expired' || card.deadline <= Date.now()) return { type: 'EXPIRED' };
  if (card.state !== 'changed' && card.state !== 'approved' && card.state !== 'done')
    return { type: 'REFUSED' };
  const { draft, operation } = card.held as HeldReply;
  // A document that was made private must look like one that was deleted, and both like one that never was.
  if (!draft || !isStillVisible(core, card.asker, operation, draft)) return { type: 'NOTHING' };
  if (card.state === 'changed' || !review(core, card.asker, operation, draft))
    throw new NuncioError('target-changed');
  return { type: 'APPROVED', draft };
}
