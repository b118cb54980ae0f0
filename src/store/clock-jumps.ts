import { DAY } from '../protocol/time.ts';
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
    if (byMs > DAY) facts.set('clockLeaptAt', Date.now());
    facts.set('clockFollowed', { started, jumpedMs });
  });
}

/** Longer than any card lives. The audit keeps what these rows were about. */
const KEEP_FINISHED_MS = 30 * DAY;

/** Rows from while the clock was behind look older than they are, so their time counts from when it was set right. */
export function pruneFinished(store: Store, now: number): void {
  followClock(store);
  if (Math.abs(Date.now() - (store.facts.get('clockLeaptAt') ?? 0)) < KEEP_FINISHED_MS) return;
  for (const table of [store.requests, store.outbox, store.knocks, store.cards, store.rules])
    table.prune(now - KEEP_FINISHED_MS);
}
