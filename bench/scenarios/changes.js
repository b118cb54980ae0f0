import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bond, TestNode } from '../../test/support/node.js';
import { plainNote, plainNotes } from '../corpus.js';
import { RAISED } from '../friends.js';
import { median, timed } from '../measure.js';

const [FEW, MANY, RULES, ROUNDS] = [200, 20_000, 990, 15];
const LABELS = { '.': 'friends', f0: 'private', f1: 'trusted' };

async function start(cleanup, bob, name, notes) {
  const created = await TestNode.create({ name, files: plainNotes(notes), labels: LABELS, settings: RAISED });
  const node = cleanup.adopt(created, () => created.remove());
  await bond(await node.up(), bob);
  return node;
}

/** Each change is followed by a friend's question, which must see it. */
function changesWith(bob) {
  // A question waits a second at most for a new note, which a parser that has to start may exceed.
  async function ask(node, question, outcome, tries = 1) {
    const reply = await bob.ask(node, question);
    if (reply.outcome === outcome) return;
    if (tries === 1) throw new Error(`"${question}" ended as ${reply.outcome}`);
    await sleep(200);
    await ask(node, question, outcome, tries - 1);
  }
  const path = (round) => `f2/saved${round}.md`;
  const question = (round) => `Where is the zither${round}?`;
  return {
    async 'Save a note'(node, round) {
      node.write(path(round), `The zither${round} is in the attic.\n\n${plainNote()}`);
      await ask(node, question(round), 'answered', 50);
    },
    async 'Set a label'(node, round) {
      await node.call('label', { path: path(round), sensitivity: 'trusted' });
      await ask(node, question(round), 'not-found');
    },
    async 'Add a rule'(node, round) {
      await node.call('rules.add', { effect: 'deny', kind: 'read', pattern: path(round) });
      await ask(node, question(round), 'not-found');
    },
    'A label alone': (node, round) =>
      node.call('label', { path: `f3/n${60 + round}.md`, sensitivity: 'trusted' }),
    'A listing': (node) => bob.call('list', { peer: node.name }),
  };
}

/** The nodes take turns, so that a busy moment falls on all alike. */
async function timeChanges(changes, nodes) {
  const times = Object.keys(changes).map(() => nodes.map(() => []));
  for (let round = 0; round < ROUNDS; round++)
    for (const [row, change] of Object.values(changes).entries())
      for (const [column, node] of nodes.entries())
        times[row][column].push((await timed(() => change(node, round))).ms);
  return Object.keys(changes).map((name, row) => [name, times[row].map(median)]);
}

async function timeSwap(node, notes) {
  const [folder, next] = [join(node.vault, 'swapped'), join(node.folder, 'next')];
  let ms;
  for (let time = 0; time < 2; time++) {
    mkdirSync(next);
    for (let at = 0; at < notes; at++) writeFileSync(join(next, `${time}-${notes}-${at}.md`), plainNote());
    rmSync(folder, { recursive: true, force: true });
    renameSync(next, folder);
    ({ ms } = await timed(() => node.indexed()));
  }
  rmSync(folder, { recursive: true });
  await node.indexed();
  return ms;
}

const beside = (base, other) =>
  `${base.toFixed(1)} and ${other.toFixed(1)} ms; ratio ${(other / base).toFixed(2)}`;

/** What one change costs in a small vault, in a large one, and under many rules. */
export async function changes({ cleanup }) {
  const bob = await cleanup.adopt(await TestNode.create({ name: 'bob' }), (node) => node.remove()).up();
  const [few, ruled] = [await start(cleanup, bob, 'few', FEW), await start(cleanup, bob, 'ruled', FEW)];
  const many = await start(cleanup, bob, 'many', MANY);
  const agent = await ruled.connectAsAgent();
  for (let at = 0; at < RULES; at++)
    await agent.call('rules.add', { effect: 'deny', kind: 'read', pattern: `f9/x${at}.md` });
  agent.close();
  const rows = {};
  for (const [name, [base, large, underRules]] of await timeChanges(changesWith(bob), [few, many, ruled]))
    rows[name] =
      `${FEW} and ${MANY} notes: ${beside(base, large)}. No rules and ${RULES}: ${beside(base, underRules)}`;
  rows['Swap a folder'] =
    `500 and 5000 notes: ${beside(await timeSwap(few, 500), await timeSwap(few, 5000))}`;
  return {
    input:
      'generated notes of 87 words with one line in common, under three labels; each change with the next question',
    rows,
  };
}
