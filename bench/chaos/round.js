import { setTimeout as sleep } from 'node:timers/promises';
import { ACTS, noteResult } from './acts.js';
import { gatherEvidence, violationsIn } from './checks.js';
import { killApply } from './faults/apply.js';
import { jumpClock } from './faults/clock.js';
import { fillDisk } from './faults/disk.js';
import { killForGuest } from './faults/guest.js';
import { damageIndex, killIndexing } from './faults/index.js';
import { killMigration } from './faults/migration.js';
import { until } from './world.js';

/** Revoked peers that stay connected and ask again after each round. The audit speaks for the older ones. */
const GUESTS_KEPT = 2;

/** Each strikes once, waits until the node is well again, and resolves with whether it hit its moment. */
const FAULTS = {
  async kill({ world, plan, amidActs }) {
    const victim = await world.victim(plan);
    const underWay = await amidActs();
    await victim.kill();
    return underWay > 0;
  },
  indexing: killIndexing,
  guest: killForGuest,
  migration: killMigration,
  apply: killApply,
  disk: fillDisk,
  index: damageIndex,
  clock: jumpClock,
};

/** Every request of Bob's must reach an outcome, and every delivery must have its turn. */
async function settle({ alice, bob, seen }) {
  async function clearInbox() {
    for (const { id } of (await alice.call('inbox')).items) await alice.call('deny', { id });
  }
  // From Bob's own list, which also has the requests that he stored but never acknowledged.
  const open = (await bob.call('requests')).requests.filter(({ outcome }) => /queued|pending/.test(outcome));
  for (const { request } of open) {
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

/** Throws if a check fails. Resolves with whether the fault hit its moment. */
export async function playRound(world, round, plan) {
  const retries = [];
  let work;

  /** Begins the acts, and resolves at the plan's step with the number of them that are under way. */
  async function amidActs() {
    const moment = Promise.withResolvers();
    let [steps, underWay] = [0, plan.acts.length];
    function step(call) {
      if (++steps === plan.atStep) moment.resolve();
      return call;
    }
    const afterwards = (retry) => retries.push(retry);
    const play = (act, slot) =>
      ACTS[act]({ ...world, step, slot, mark: `r${round}s${slot}`, afterwards })
        // The fault may cut any act short. What it was told until then still counts.
        .catch(() => {})
        .finally(() => underWay--);
    work = Promise.all(plan.acts.map(play));
    await Promise.race([moment.promise, work]);
    await sleep(plan.delayMs);
    return underWay;
  }

  const isHit = await FAULTS[plan.fault]({ world, plan, round, amidActs });
  await work;
  await world.answersAgain();
  for (const retry of retries) await retry();
  await settle(world);

  const violations = violationsIn(await gatherEvidence(world));
  if (violations.length > 0) throw new Error(violations.join('\n'));
  await Promise.all(world.guests.splice(0, world.guests.length - GUESTS_KEPT).map((guest) => guest.stop()));
  return isHit;
}
