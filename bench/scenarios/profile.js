import { startEcho } from '../echo.js';
import { startFriends } from '../friends.js';
import { compare, drive, interleave, LATENCY, RATE, warmUp } from '../measure.js';
import { byRole, sum, usageOfNode } from '../usage.js';

const CALLS = { 32: 10_000, 1: 2000 };
const FIRST_CALLS = 100;
const LEAST_MS_SHOWN = 0.015;

/** Resolves to a function that gives each busy process's CPU time since then, for one call. */
async function spentOn(node, calls) {
  const before = await usageOfNode(node);
  return async () => {
    const usage = [
      ...(await usageOfNode(node)),
      ...before.map(({ role, cpuSeconds }) => ({ role, cpuSeconds: -cpuSeconds })),
    ];
    return Array.from(
      Map.groupBy(usage, ({ role }) => role),
      ([role, each]) => ({
        role,
        ms: (1000 * sum(each, 'cpuSeconds')) / calls,
      }),
    ).filter(({ ms }) => ms >= LEAST_MS_SHOWN);
  };
}

async function measure(call, inFlight, nodes) {
  await warmUp(call, inFlight);
  const calls = CALLS[inFlight];
  const meters = await Promise.all(nodes.map((node) => spentOn(node, calls)));
  const { perSecond, medianMs } = await drive(call, inFlight, { calls });
  const [answering, asking] = await Promise.all(meters.map((read) => read()));
  const speed = inFlight === 1 ? `${medianMs.toFixed(2)} ms` : `${perSecond.toFixed(0)}/s`;
  const shares = `answering: ${byRole(answering, 'ms', 2)}; asking: ${byRole(asking, 'ms', 2)}`;
  return `${speed}; CPU ${sum([...answering, ...asking], 'ms').toFixed(2)} ms (${shares})`;
}

/**
 * Where a question's time goes. A question that a rule denies is the floor: it is signed, carried and audited
 * like any other, but meets no queue, search or exit gate.
 */
export async function profile(context) {
  const { alice, bob, vault, inTurn } = await startFriends(context);
  const endingAs = (...outcomes) =>
    inTurn(async (question) => {
      const { outcome } = await bob.ask(alice, question);
      if (!outcomes.includes(outcome)) throw new Error(`a question ended as ${outcome}`);
    });
  const [served, denied] = [endingAs('answered', 'not-found'), endingAs('denied')];
  const echo = inTurn((await startEcho(context.cleanup)).byFetch);

  const first = await drive(served, 1, { calls: FIRST_CALLS });
  const rows = { [`The first ${FIRST_CALLS}`]: `${first.medianMs.toFixed(2)} ms` };
  for (const inFlight of [32, 1])
    rows[`Served, ${inFlight} at once`] = await measure(served, inFlight, [alice, bob]);
  await alice.call('rules.add', { effect: 'deny', kind: 'read', pattern: '.' });
  for (const inFlight of [32, 1]) {
    rows[`Denied, ${inFlight} at once`] = await measure(denied, inFlight, [alice, bob]);
    const rounds = await interleave(
      { [`Denied by turns, ${inFlight}`]: denied, [`Echo by turns, ${inFlight}`]: echo },
      inFlight,
    );
    Object.assign(rows, compare(rounds, inFlight === 1 ? LATENCY : RATE));
  }
  return { input: vault, rows };
}
