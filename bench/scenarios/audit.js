import { setTimeout as sleep } from 'node:timers/promises';
import { launchBrowser, openConsole } from '../../test/support/browser.js';
import { TestNode } from '../../test/support/node.js';
import { signingFriend } from '../../test/support/signing-peer.js';
import { RAISED } from '../friends.js';
import { longestHold, median, startProbed, timed } from '../measure.js';
import { usageOf } from '../usage.js';
import { daysAgo, fillAudit, NOTES } from './audit-records.js';

const ROUNDS = 41;
const WATCH_MS = 10_000;
const ASK_EVERY_MS = 200;

const page = (filter) => ['audit.list', { last: 50, ...filter }];
const READS = {
  'No filter': page({}),
  'A peer': page({ peer: 'ann' }),
  'A rare peer': page({ peer: 'rare' }),
  'A silent peer': page({ peer: 'silent' }),
  'A folder': page({ document: 'f1' }),
  'A rare document': page({ document: 'seldom/note.md' }),
  'No such folder': page({ document: 'absent' }),
  'Peer and folder': page({ peer: 'ann', document: 'f0' }),
  'Two that never meet': page({ peer: 'ann', document: 'f1' }),
  'Old dates': page({ since: daysAgo(290), until: daysAgo(280) }),
  'Dates before all': page({ until: daysAgo(400) }),
  'All three': page({ peer: 'ben', document: 'f1', since: daysAgo(140), until: daysAgo(120) }),
  'First 1,000 of a peer': ['audit.list', { peer: 'ann', since: daysAgo(200) }],
  Away: ['away', { peek: true }],
};

const HOLDERS = {
  verify: ['audit.verify'],
  export: ['audit.list', { after: 1000 }],
  'last 10,000': ['audit.list', { last: 10_000 }],
  preview: [
    'review.change',
    { change: { method: 'rules.add', input: { effect: 'deny', kind: 'read', pattern: 'f1' } } },
  ],
  unanswered: ['unanswered'],
  archive: ['audit.archive', { keep: 900_000 }],
  told: ['told', { peer: 'ann' }],
  'told, rare': ['told', { peer: 'rare' }],
};

/** Its vault has the notes that the records name. */
const createNode = () =>
  TestNode.create({
    files: Object.fromEntries(NOTES.map((path, at) => [path, `Meeting ${at} is in room ${at * 7}.`])),
    labels: { '.': 'friends' },
    settings: { ...RAISED, 'limits.auditRecords': 2_000_000 },
  });

/** Resolves once the node has indexed its audit, with the longest hold of its start. */
async function startIndexed(node) {
  const hold = await longestHold(await startProbed(node));
  const sql = `select (select max(sequence) from audit) - through < 100 as isDone from audit_indexed`;
  while (!node.withStore(({ database }) => database.get(sql).isDone)) await sleep(500);
  return hold;
}

async function readsOf(nodes) {
  const rows = {};
  for (const [name, call] of Object.entries(READS)) {
    const times = nodes.map(() => []);
    for (let round = 0; round < ROUNDS; round++)
      for (const [at, node] of nodes.entries()) times[at].push((await timed(() => node.call(...call))).ms);
    const [few, many] = times.map(median);
    rows[name] = `${few.toFixed(2)} and ${many.toFixed(2)} ms; ratio ${(many / few).toFixed(2)}`;
  }
  return rows;
}

async function holdsOf(node) {
  const rows = {};
  for (const [name, call] of Object.entries(HOLDERS)) {
    await longestHold(node);
    const { ms } = await timed(() => node.call(...call));
    rows[`Hold: ${name}`] = `${await longestHold(node)} ms, of ${ms.toFixed(0)} in all`;
  }
  return rows;
}

/** The Core's share of a core while a friend keeps asking: with no console, and what each page adds to that. */
async function consoleCostOf(node, cleanup) {
  const friend = cleanup.adopt(await signingFriend('fay', node), (peer) => peer.stop());
  const browser = cleanup.adopt(await launchBrowser(), (each) => each.close());
  const pid = await node.pidOf('core');
  async function share() {
    const [before, began] = [usageOf(pid).cpuSeconds, performance.now()];
    for (let at = 0; at < WATCH_MS / ASK_EVERY_MS; at++)
      await Promise.all([friend.ask(`Where is meeting ${at}?`), sleep(ASK_EVERY_MS)]);
    return (100_000 * (usageOf(pid).cpuSeconds - before)) / (performance.now() - began);
  }
  await share();
  const shares = {};
  for (const name of ['home', 'audit', 'peers', 'policy']) {
    const { page: tab, context } = await openConsole(browser, node, { hash: `/${name}` });
    await tab.locator('h1').waitFor();
    await sleep(2000);
    shares[name] = await share();
    await context.close();
  }
  const alone = await share();
  const added = Object.entries(shares).map(([name, each]) => `${name} ${(each - alone).toFixed(1)}`);
  return { 'Console, % of a core': `${alone.toFixed(1)} without; added by ${added.join(', ')}` };
}

export async function audit({ cleanup }) {
  const nodes = [];
  for (const records of [10_000, 1_000_000]) {
    nodes.push(cleanup.adopt(await createNode(), (node) => node.remove()));
    fillAudit(nodes.at(-1).home, records);
  }
  const [few, many] = nodes;
  const starts = [await startIndexed(few), await startIndexed(many)];
  return {
    input: 'generated audits of 10,000 and 1,000,000 records',
    rows: {
      'Hold: start': `${starts[1]} ms, and ${starts[0]} on the small audit`,
      'Hold: indexing': `${await longestHold(many)} ms`,
      ...(await readsOf(nodes)),
      ...(await consoleCostOf(many, cleanup)),
      ...(await holdsOf(many)),
    },
  };
}
