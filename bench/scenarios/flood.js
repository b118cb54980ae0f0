import { fork } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { STRANGER_RECORDS_PER_HOUR } from '../../src/gate/floods.ts';
import { LIMITS } from '../../src/protocol/limits.ts';
import { upCountingJobs } from '../../test/support/flood.js';
import { bond, TestNode } from '../../test/support/node.js';
import { RAISED } from '../friends.js';
import { loadCorpus } from '../corpus.js';
import { median } from '../measure.js';

const FLOOD = { keys: 1000, keysPerSecond: 50 };
const LONGEST_FLOOD_MS = 60_000;
const QUIET_MS = 3000;
const PAUSE_MS = 20;
/** What the Core and the Diplomat may grow by, together. */
const GROWTH_MEGABYTES = 200;

/** The resident memory of a process and its children, since a confined one runs below its sandbox. */
function megabytesOf(pid, withChildren) {
  const read = (file) => readFileSync(`/proc/${pid}/${file}`, 'utf8');
  const children = withChildren ? read(`task/${pid}/children`).split(' ').filter(Boolean) : [];
  const own = Number(/VmRSS:\s*(\d+)/.exec(read('status'))[1]) / 1000;
  return children.reduce((sum, child) => sum + megabytesOf(child, true), own);
}

function within(label, value, cap) {
  if (value > cap) throw new Error(`${label}: ${value}, over the cap of ${cap}`);
  return { [label]: `${value} (cap ${cap})` };
}

async function messageFrom(child) {
  const [message] = await Promise.race([once(child, 'message'), once(child, 'exit').then(() => [])]);
  if (!message) throw new Error('the flood failed, or ran out of time');
  return message;
}

/** A friend keeps asking while fresh keys flood the node. */
export async function flood({ dataFolder, cleanup }) {
  const { files, questions } = loadCorpus(dataFolder);
  const create = async (options) => cleanup.adopt(await TestNode.create(options), (node) => node.remove());
  const alice = await create({ files, labels: { '.': 'friends' }, settings: RAISED });
  const jobsSoFar = await upCountingJobs(alice);
  const bob = await (await create({ name: 'bob' })).up();
  await bond(alice, bob);
  const [core, diplomat] = [await alice.pidOf('core'), await alice.pidOf('diplomat')];
  const megabytes = () => megabytesOf(core, false) + megabytesOf(diplomat, true);

  // Always the same question, so that each takes the same number of jobs.
  const [question] = questions;
  async function askUntil(ending) {
    const ended = new AbortController();
    const stop = () => ended.abort();
    ending.then(stop, stop);
    const [latencies, jobsBefore] = [[], jobsSoFar()];
    let peak = 0;
    while (!ended.signal.aborted) {
      const sent = performance.now();
      const { outcome } = await bob.ask(alice, question);
      if (outcome !== 'answered') throw new Error(`a question of the friend's ended as ${outcome}`);
      latencies.push(performance.now() - sent);
      peak = Math.max(peak, megabytes());
      await sleep(PAUSE_MS);
    }
    return { asked: latencies.length, medianMs: median(latencies), jobs: jobsSoFar() - jobsBefore, peak };
  }

  const strangers = fork(join(import.meta.dirname, 'flood-strangers.js'), { timeout: LONGEST_FLOOD_MS });
  cleanup.defer(() => strangers.kill());
  await messageFrom(strangers);
  await askUntil(sleep(QUIET_MS));
  const quiet = await askUntil(sleep(QUIET_MS));
  const jobsEach = quiet.jobs / quiet.asked;
  if (!Number.isInteger(jobsEach) || jobsEach < 1) throw new Error(`a quiet question took ${jobsEach} jobs`);

  strangers.send({ ...FLOOD, target: { id: alice.id, address: alice.address, question } });
  const report = messageFrom(strangers);
  const flooded = await askUntil(report);
  const { endings, seconds } = await report;
  const { waitingCards } = await alice.call('status');
  if (waitingCards === 0) throw new Error('no solved knock raised a card');
  const records = (await alice.audit()).filter(({ actor }) => actor === 'stranger');
  const refilled = Math.ceil((STRANGER_RECORDS_PER_HOUR * seconds) / 3600);
  const full = records.filter(({ kind }) => kind !== 'flood').length;
  const ratio = (flooded.medianMs / quiet.medianMs).toFixed(2);
  return {
    input: `${FLOOD.keys} fresh keys, offered at ${FLOOD.keysPerSecond} a second, in ${seconds.toFixed(1)} s`,
    rows: {
      Strangers: Object.entries(endings)
        .map(([ending, count]) => `${count} ${ending}`)
        .join(', '),
      ...within('Jobs for strangers', flooded.jobs - jobsEach * flooded.asked, 0),
      ...within('Cards', waitingCards, LIMITS.knockCards.unreferred),
      ...within('Audit records', full, STRANGER_RECORDS_PER_HOUR + refilled),
      ...within('Memory growth, MB', Math.round(flooded.peak - quiet.peak), GROWTH_MEGABYTES),
      "Friend's questions": `${flooded.asked}, all answered`,
      "Friend's median": `${flooded.medianMs.toFixed(2)} ms; quiet ${quiet.medianMs.toFixed(2)} ms; ratio ${ratio}`,
    },
  };
}
