// A file size limit of zero makes every write of a process fail, and needs no root.
import { execFile } from 'node:child_process';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { lookUpNotes, saveNotes } from '../notes.js';
import { childrenOf, until } from '../world.js';
import { caughtUp } from './index.js';

/** Long enough for the watcher and the node's housekeeping to run into it. */
const FULL_MS = 1200;

const limit = (pid, bytes) => promisify(execFile)('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);
const family = (pid) => [pid, ...childrenOf(pid).flatMap(family)];

/** The disk fills amid the acts, and notes are saved meanwhile. A hit is a write refused for want of room. */
export async function fillDisk({ world, plan, round, amidActs }) {
  const node = world[plan.node];
  const writers = await Promise.all(['core', 'vault'].map((role) => node.pidOf(role)));
  await amidActs();
  await Promise.all(writers.map((pid) => limit(pid, 0)));
  let refusal;
  try {
    saveNotes(world, round);
    await world.whileAsking(sleep(FULL_MS));
    const rule = { effect: 'deny', kind: 'command', pattern: `full-${round}` };
    refusal = await node.call('rules.add', rule).catch(({ code }) => code);
    world.seen.healths.push(await node.call('health'));
  } finally {
    // A process that began meanwhile has inherited the limit, and may have ended since.
    await Promise.allSettled(family(writers[0]).map((pid) => limit(pid, 'unlimited')));
  }
  await world.whileAsking(caughtUp(world));
  await world.answersAgain();
  await lookUpNotes(world);
  await until('health once there is room', async () => (await node.call('health')).health === 'ok');
  return refusal === 'disk-full';
}
