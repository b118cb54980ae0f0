import { setTimeout as sleep } from 'node:timers/promises';
import { TestNode } from '../../test/support/node.js';
import { newSender } from '../../test/support/signing-peer.js';
import { loadAbstracts, loadCorpus } from '../corpus.js';
import { byRole, sum, usageOfNode } from '../usage.js';

const BONDS = 10_000;
/** Long enough for the Vault's parser to end, and for V8 to shrink an idle heap. */
const IDLE_MS = 20_000;
const IDLE_CPU_SECONDS = 0.5;
const MOST_WAITS = 8;

function addBonds(store) {
  store.database.transaction(() => {
    for (let count = 0; count < BONDS; count++) {
      const name = `peer-${count}`;
      const { id, profile, transport } = newSender(name);
      const bond = {
        state: 'bonded',
        level: 'friend',
        ceiling: null,
        since: Date.now(),
        lastSeen: Date.now(),
      };
      store.peers.save({ id, name, profile, transport, ...bond });
    }
  });
}

/** A node greets its bonds and reads its vault when it starts, so it is not idle at once. */
async function whenIdle(node) {
  await node.up();
  let usage = await usageOfNode(node);
  for (let waits = 0; waits < MOST_WAITS; waits++) {
    const before = sum(usage, 'cpuSeconds');
    await sleep(IDLE_MS);
    usage = await usageOfNode(node);
    if (sum(usage, 'cpuSeconds') - before > IDLE_CPU_SECONDS) continue;
    await node.down();
    return usage;
  }
  throw new Error('the node did not become idle');
}

const shown = (usage, figure) => `${sum(usage, figure).toFixed(0)} MB (${byRole(usage, figure)})`;

/** Other processes of the same Node share its pages, and make the PSS look smaller. */
export async function memory({ dataFolder, cleanup }) {
  const { name, files } = loadCorpus(dataFolder);
  const create = async (files) =>
    cleanup.adopt(await TestNode.create({ files, settings: { 'workers.rest': true } }), (each) =>
      each.remove(),
    );
  const abstracts = loadAbstracts(dataFolder).files;
  const large = await whenIdle(await create(abstracts));
  const node = await create(files);
  const fresh = await whenIdle(node);
  const alone = await whenIdle(node);
  node.withStore(addBonds);
  const bonded = await whenIdle(node);
  const added = (figure) => (sum(bonded, figure) - sum(alone, figure)).toFixed(0);
  return {
    input: `${name}; all processes of one node, idle for ${IDLE_MS / 1000} s`,
    rows: {
      'PSS, first start': shown(fresh, 'proportional'),
      'PSS, later start': shown(alone, 'proportional'),
      [`PSS, first start, ${Object.keys(abstracts).length} notes`]: shown(large, 'proportional'),
      [`PSS, ${BONDS} bonds`]: shown(bonded, 'proportional'),
      'The bonds add': `${added('proportional')} MB of PSS, ${added('anonymous')} MB anonymous`,
    },
  };
}
