import type { Draft } from '../policy/draft.ts';
import { NuncioError } from '../protocol/errors.ts';
import type { Operation } from '../protocol/terms.ts';
import type { Card } from '../store/cards.ts';
import type { Core } from './core.ts';
import { review } from './exit-gate.ts';
import type { HeldReply } from './request-card.ts';
import { decideNow, standingOf } from './standing.ts';
import { type HeldTask, requireUnchangedTask } from './task-card.ts';

export type OwnersAnswer =
  | { type: 'APPROVED'; draft: Draft }
  | { type: 'WAITING' | 'EXPIRED' | 'NOTHING' | 'REFUSED' };

function isStillVisible({ store }: Core, askerId: string, operation: Operation, draft: Draft): boolean {
  const asker = standingOf(store, askerId);
  const reading = operation === 'task.submit' ? 'summary.read' : operation;
  return draft.uses.every((use) => {
    const document = store.documents.get(use.document);
    return (
      document && document.state !== 'gone' && decideNow(store, asker, reading, document).verdict !== 'deny'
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

/** The same for a task, whose tool runs only after the approval, and once: its card is `running` on disk first. */
export function startOrAnswerTask(core: Core, card: Card): OwnersAnswer | { type: 'STARTED' } {
  if (card.state === 'running') return { type: 'WAITING' };
  if (card.state === 'changed') throw new NuncioError('target-changed');
  if (card.state === 'failed' || card.state === 'unknown')
    throw new NuncioError((card.held as HeldTask).error ?? 'tool-crashed');
  if (card.state !== 'approved') return ownersAnswer(core, card);
  requireUnchangedTask(core, card);
  core.approvals.send(card.id, { type: 'START' });
  return { type: 'STARTED' };
}
