import { expect, test } from 'vitest';
import { Admission, HandshakeBudget } from '../../../src/confined/diplomat/admission.ts';
import { DIPLOMAT_LIMITS } from '../../../src/confined/diplomat/limits.ts';

const { strangerHandshakes, strangerHandshakesPerHost, handshakeWindowMs } = DIPLOMAT_LIMITS;
const at = (host) => `/ip4/127.1.0.${host}/tcp/4000`;

function newBudget() {
  const admission = new Admission(DIPLOMAT_LIMITS);
  admission.configure(['friend'], 60);
  const budget = new HandshakeBudget(admission, DIPLOMAT_LIMITS);
  const allowedOf = (addressOf, now = 0) =>
    Array.from({ length: 200 }, (_, number) => budget.allows(addressOf(number), now)).filter(Boolean).length;
  return { admission, budget, allowedOf };
}

test("strangers' handshakes share a budget that refills, and the rest are counted", () => {
  const { admission, allowedOf } = newBudget();
  expect(allowedOf(at)).toBe(strangerHandshakes);
  expect(admission.takeDropped()).toEqual([{ code: 'busy', count: 200 - strangerHandshakes }]);
  expect(allowedOf(at, handshakeWindowMs)).toBe(strangerHandshakes);
});

test('one host cannot spend the whole budget', () => {
  const { budget, allowedOf } = newBudget();
  expect(allowedOf(() => at(1))).toBe(strangerHandshakesPerHost);
  expect(budget.allows(at(2), 0)).toBe(true);
});

test('a friend gets past a spent budget, directly or through a relay, until it is revoked', () => {
  const { admission, budget, allowedOf } = newBudget();
  const relayed = (caller) => `${at(250)}/p2p/relay/p2p-circuit/p2p/${caller}`;
  admission.noteHost({ transport: 'friend', address: at(250) });
  allowedOf(at);
  const tries = () => [at(250), relayed('friend'), relayed('other')].map((each) => budget.allows(each, 0));
  expect(tries()).toEqual([true, true, false]);
  admission.setBonded('friend', false);
  expect(tries()).toEqual([false, false, false]);
});

test('stalled strangers cannot fill every place for a handshake', () => {
  const { handshakeMs, handshakesInFlight } = DIPLOMAT_LIMITS;
  const { allowedOf } = newBudget();
  expect(allowedOf(at) + allowedOf(at, handshakeMs)).toBeLessThan(handshakesInFlight);
});
