import { setTimeout as sleep } from 'node:timers/promises';
import { ACTS, noteResult } from './acts.js';
import { gatherEvidence, violationsIn } from './checks.js';
import { until } from './world.js';

/** Revoked peers that stay connected and ask again after each round. The audit speaks for the older ones. */
const GUESTS_KEPT = 2;

/** Every request of Bob's must reach an outcome, and every delivery must have its turn. */
async function settle({ alice, bob, seen }, requests) {
  async function clearInbox() {
    for (const { id } of (await alice.call('inbox')).items) await alice.call('deny', { id });
  }
  for (const request of requests) {
    await until(`request ${request} to end`, async () => {
      await clearInbox();
      // A request that ended in an error has its outcome too.
      const result = await bob
        .call('wait', { request, timeout: 0 })
        .catch((error) => ({ outcome: error.code }));
      noteResult(seen, result);
      return result.outcome !== 'queued' && result.outcome !== 'pending';
    });
  }
  await until('the deliveries to run', async () => {
    const { deliveries } = await alice.call('triggers.deliveries', { name: 'notes' });
    return deliveries.every(({ outcome }) => outcome !== 'waiting');
  });
  await clearInbox();
}

/** Throws if a check fails. Resolves with the number of acts that were under way at the kill. */
export async function playRound(world, round, { node, role, acts, killAtStep, killDelayMs }) {
  const { alice, bob, seen, guests } = world;
  const pid = await world[node].pidOf(role);
  const moment = Promise.withResolvers();
  const retries = [];
  let [steps, underWay] = [0, acts.length];
  function step(work) {
    if (++steps === killAtStep) moment.resolve();
    return work;
  }
  const play = (act, slot) =>
    ACTS[act]({ ...world, step, slot, mark: `r${round}s${slot}`, afterwards: (retry) => retries.push(retry) })
      // The kill may cut any act short. What it was told until then still counts.
      .catch(() => {})
      .finally(() => underWay--);
  const work = Promise.all(acts.map(play));

  await Promise.race([moment.promise, work]);
  await sleep(killDelayMs);
  process.kill(pid, 'SIGKILL');
  const interrupted = underWay;
  await world.recover(world[node], role, pid);
  await work;
  await until('an answer after the kill', async () => {
    const reply = await world.carol.ask(`Where is the rowing boat? (${round})`);
    return reply?.outcome === 'answered';
  });
  for (const retry of retries) await retry();
  // From Bob's own list, which also has the requests that he stored but never acknowledged.
  const open = (await bob.call('requests')).requests.filter(({ outcome }) => /queued|pending/.test(outcome));
  await settle(
    { alice, bob, seen },
    open.map(({ request }) => request),
  );

  const violations = violationsIn(await gatherEvidence(world));
  if (violations.length > 0) throw new Error(violations.join('\n'));
  await Promise.all(guests.splice(0, guests.length - GUESTS_KEPT).map((guest) => guest.stop()));
  return interrupted;
}
