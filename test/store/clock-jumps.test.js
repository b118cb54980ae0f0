import { expect, onTestFinished, test, vi } from 'vitest';
import { DAY } from '../../src/protocol/time.ts';
import { followClock, pruneFinished } from '../../src/store/clock-jumps.ts';
import { openStore } from '../../src/store/store.ts';

test('a request that ended while the clock was behind is kept for its full time', () => {
  const [store, trueNow] = [openStore(':memory:'), Date.now];
  const clock = vi.spyOn(Date, 'now');
  onTestFinished(() => clock.mockRestore());
  const shift = (days) => clock.mockImplementation(() => trueNow() + days * DAY);

  shift(-40);
  followClock(store);
  const request = { id: 'one', peer: 'bob', author: 'owner', message: {}, reply: null, delivery: null };
  store.outbox.save({ ...request, state: 'done', created: Date.now(), attempts: 1, nextAttempt: null });
  shift(0);
  pruneFinished(store, Date.now());
  expect(store.outbox.get('one')).toBeDefined();

  store.facts.set('clockLeaptAt', Date.now() - 31 * DAY);
  pruneFinished(store, Date.now());
  expect(store.outbox.get('one')).toBeUndefined();
});
