import { setTimeout as sleep } from 'node:timers/promises';
import { DAY } from '../../../src/protocol/time.ts';
import { noteResult } from '../acts.js';
import { lookUpNotes, saveNotes } from '../notes.js';
import { setClock, until } from '../world.js';
import { caughtUp } from './index.js';

/** Long enough for the watcher and the node's housekeeping to see it. */
const WRONG_MS = 1200;
const JUMPS = [2, 5, 30, -2, -5, -30];

/**
 * One node's clock is days off for a while, amid the acts, with a request of Bob's waiting for its card and notes
 * being saved. A hit is an audit record of that time.
 */
export async function jumpClock({ world, plan, round, amidActs }) {
  const { alice, bob, seen } = world;
  const [node, days] = [world[plan.node], JUMPS[plan.dice % JUMPS.length]];
  const question = `Is the sauna hot? (clock ${round})`;
  const { request } = await bob.call('quote', { peer: 'alice', path: 'shared/cabin.md', question });
  const outcomeNow = () => bob.call('wait', { request, timeout: 0 }).catch(({ code }) => ({ outcome: code }));
  await until('the card', async () => (await outcomeNow()).outcome === 'pending');
  await amidActs();
  setClock(node, days);
  saveNotes(world, round);
  await world.whileAsking(sleep(WRONG_MS));
  await outcomeNow();
  await node.call('rules.add', { effect: 'deny', kind: 'command', pattern: `clock-${round}` });
  const [{ time }] = await node.audit({ last: 1 });
  setClock(node, 0);

  await world.whileAsking(caughtUp(world));
  await world.answersAgain();
  await lookUpNotes(world);
  const card = (await alice.call('inbox')).items.find(({ call }) => call?.input.question === question);
  if (card) await alice.call('approve', { id: card.id });
  const result = await until("Bob's request to end", async () => {
    const now = await outcomeNow();
    return !/queued|pending/.test(now.outcome) && now;
  });
  noteResult(seen, result);
  seen.resumed.push({ what: `Bob's request, after ${days} days`, outcome: result.outcome });
  return Math.abs(Date.parse(time) - Date.now()) > DAY;
}
