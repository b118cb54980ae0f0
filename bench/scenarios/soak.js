import { connect } from 'node:net';
import { join } from 'node:path';
import { json } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { TestNode } from '../../test/support/node.js';
import { signingFriend } from '../../test/support/signing-peer.js';
import { RAISED } from '../friends.js';
import { loadCorpus } from '../corpus.js';
import { sum, usageOfNode } from '../usage.js';

const STAGES = 5;
const IN_FLIGHT = 8;
const REST_MS = 3000;
/** A figure is level if it ends within this much of its highest in the first two stages. */
const LEEWAY = { share: 0.1, units: 5 };

async function sample(node, probe) {
  await sleep(REST_MS);
  const usage = await usageOfNode(node);
  const { heap, timers } = await json(connect(probe));
  const confined = Map.groupBy(
    usage.filter(({ role }) => role !== 'core' && role !== 'sandbox'),
    ({ role }) => `Memory, ${role}, MB`,
  );
  return {
    "Core's heap, MB": heap,
    "Core's timers": timers,
    'Sockets, all': sum(usage, 'sockets'),
    ...Object.fromEntries(Array.from(confined, ([label, each]) => [label, sum(each, 'anonymous')])),
  };
}

function trend(values) {
  const allowed = Math.max(...values.slice(0, 2)) * (1 + LEEWAY.share) + LEEWAY.units;
  const shown = values.map((value) => Number(value.toFixed(1))).join(', ');
  return `${shown}: ${values.at(-1) > allowed ? 'GROWING' : 'level'}`;
}

/** A friend asks, hangs up and calls again, and the node is measured at rest after each fifth of that. */
export async function soak({ dataFolder, counts: { requests, reconnects }, cleanup }) {
  if (reconnects < STAGES || requests < reconnects)
    throw new Error(`the soak needs at least ${STAGES} reconnects, and a request for each`);
  const { name, files, questions } = loadCorpus(dataFolder);
  const alice = await TestNode.create({ files, labels: { '.': 'friends' }, settings: RAISED });
  cleanup.defer(() => alice.remove());
  const probe = join(alice.folder, 'probe.sock');
  await alice.up({
    nodeOptions: ['--no-warnings', '--import', join(import.meta.dirname, 'soak-probe.js')],
    env: { SOAK_PROBE: probe },
  });
  const bob = cleanup.adopt(await signingFriend('bob', alice), (peer) => peer.stop());

  let [asked, answered] = [0, 0];
  async function askUpTo(count) {
    while (asked < count) {
      const reply = await bob.ask(questions[asked++ % questions.length]);
      if (reply?.outcome === 'answered') answered += 1;
      else if (reply?.outcome !== 'not-found') throw new Error(`a question got ${JSON.stringify(reply)}`);
    }
  }

  const samples = [];
  for (let call = 1; call <= reconnects; call++) {
    await bob.hangUp();
    await askUpTo(asked + 1);
    const count = Math.floor((requests * call) / reconnects);
    await Promise.all(Array.from({ length: IN_FLIGHT }, () => askUpTo(count)));
    if (call * STAGES >= reconnects * (samples.length + 1)) samples.push(await sample(alice, probe));
  }
  if (answered < asked / 2) throw new Error(`only ${answered} of ${asked} questions were answered`);
  // A new process would hide what the old one had piled up.
  const restarted = (await alice.call('status')).processes.find(({ restarts }) => restarts > 0);
  if (restarted) throw new Error(`the ${restarted.role} was restarted`);
  return {
    input: `${name}; ${asked} requests (${answered} answered) and ${reconnects} reconnects, in ${STAGES} stages`,
    rows: Object.fromEntries(
      Object.keys(samples[0]).map((label) => [label, trend(samples.map((each) => each[label]))]),
    ),
  };
}
