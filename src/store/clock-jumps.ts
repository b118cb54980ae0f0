import { clockJumpMs } from '../system/clock.ts';
import type { Store } from './store.ts';

/** Moves open deadlines along with a clock that has been set, so that each card and request keeps the time it had left. */
export function followClock({ database, facts, cards, outbox, knocks }: Store): void {
  const [followed, started, jumpedMs] = [facts.get('clockFollowed'), performance.timeOrigin, clockJumpMs()];
  const byMs = jumpedMs - (followed?.started === started ? followed.jumpedMs : 0);
  if (byMs === 0) return;
  database.transaction(() => {
    for (const card of [...cards.inState('pending'), ...cards.inState('approved')])
      cards.save({ ...card, created: card.created + byMs, deadline: card.deadline + byMs });
    outbox.postpone(Math.max(0, byMs), Date.now());
    for (const knock of knocks.pending()) knocks.save({ ...knock, until: knock.until + Math.max(0, byMs) });
    facts.set('clockFollowed', { started, jumpedMs });
  });
}
