import { mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { setTimeout as sleep } from 'node:timers/promises';
import { failureOf } from '../../test/features/access/support.js';
import { activate, fromGitHub, pullRequest } from '../../test/features/triggers/support.js';
import { bond, TestNode } from '../../test/support/node.js';
import { plainNotes, plainSentence } from '../corpus.js';
import { RAISED } from '../friends.js';
import { longestHold, startProbed, timed } from '../measure.js';
import { codeOf } from './acts/furnish.js';

const [NOTES, MOVED, RULES, LISTINGS] = [15_000, 5000, 990, 1500];
const ALL = { path: '.', sensitivity: 'public' };

const times = (length, make) => Array.from({ length }, (_, at) => make(at));

function largePayload() {
  const commit = (at) => ({
    id: String(at).padStart(40, '0'),
    message: times(8, plainSentence).join(' '),
    author: { name: 'Carol', email: 'carol@example.com' },
    modified: times(300, (file) => `packages/part-${file}/src/file-${at}.ts`),
  });
  return JSON.stringify(pullRequest('Large', { commits: times(2000, commit) }));
}

/** Each act, in the order in which they are done. A pair's first function is not measured. */
function actsOn(node, bob, agent) {
  const workspace = join(node.folder, 'project');
  const decide = (actions) => agent.call('toolcall.decide', { agent: 'claude', cwd: workspace, actions });
  const command = (parts) => decide([{ type: 'command', text: parts.join(' && ') }]);
  const preview = () => node.call('review.change', { change: { method: 'label', input: ALL } });
  async function deliver(body, type) {
    await fromGitHub(node, 'large', body, { type });
    const latest = async () => (await node.call('triggers.deliveries', { last: 1 })).deliveries[0];
    while ((await latest()).outcome === 'waiting') await sleep(50);
  }
  const request = { jsonrpc: '2.0', id: 1, method: 'vault.status' };
  const send = (lines) => text(connect(node.home.controlSocket).end(lines));
  const pending = async () => (await node.call('inbox')).items.at(0).id;
  return {
    'A first question': () => bob.ask(node, plainSentence()),
    'The tree': () => node.call('vault.tree', { open: [{ path: '.', limit: 100 }] }),
    'vault status': () => node.call('vault.status'),
    'A rescan': () => node.indexed(),
    'The matrix': () => node.call('review.matrix'),
    'Previewing a label on all': preview,
    "An agent's card for that label": () => failureOf(agent.call('label', ALL)),
    'Approving it': [pending, (id) => node.call('approve', { id })],
    'Opening all': () => node.call('label', { ...ALL, open: true }),
    'Removing the label': () => node.call('unlabel', { path: '.' }),
    'Labelling all': () => node.call('label', { ...ALL, sensitivity: 'friends' }),
    'A rule on all': () => node.call('rules.add', { effect: 'ask', kind: 'snippet.read', pattern: '.' }),
    [`Moving ${MOVED} private notes`]() {
      renameSync(join(node.vault, 'diary'), join(node.vault, 'f2/diary'));
      return node.indexed();
    },
    'A batch of 100 calls': () => send(`${JSON.stringify(times(100, () => request))}\n`),
    '100 calls sent at once': () => send(`${JSON.stringify(request)}\n`.repeat(100)),
    'A command of 900 parts': [
      async () => {
        mkdirSync(workspace);
        await node.cli(['setup', 'claude', '--starter-rules'], { cwd: workspace });
      },
      () => command(times(900, (at) => `cat src/part${at}.js`)),
    ],
    'The same, with a card': () => command(times(900, (at) => `frobnicate src/part${at}.js`)),
    'A call with 1,000 files': () => decide(times(1000, (at) => ({ type: 'read', path: `src/${at}.js` }))),
    'A card for a write of 3 MB': [
      () => writeFileSync(join(node.folder, 'outside.js'), codeOf(30_000, 'old')),
      () => decide([{ type: 'write', path: '../outside.js', content: codeOf(90_000, 'fresh') }]),
    ],
    'The inbox with those cards': () => node.call('inbox'),
    'A webhook of 24 MB': [() => activate(node, 'large').then(largePayload), deliver],
    'The same, as a form': [
      () =>
        `payload=${encodeURIComponent(largePayload().replace(/,"commits".*/, ',"a":"') + 'a b:c '.repeat(2e6))}%22}`,
      (body) => deliver(body, 'application/x-www-form-urlencoded'),
    ],
    [`audit --last, of ${LISTINGS} listings`]: [
      async () => {
        for (let at = 0; at < LISTINGS; at++) await bob.call('list', { peer: node.name });
      },
      () => node.call('audit.list', { last: LISTINGS }),
    ],
    [`The preview, under ${RULES} rules`]: [
      async () => {
        for (let at = 0; at < RULES; at++)
          await agent.call('rules.add', {
            effect: 'deny',
            kind: 'read',
            pattern: `f${1 + Math.floor(at / 100)}/n${100 + at}.md`,
          });
      },
      preview,
    ],
    'A backup, with its check': () => node.call('backups.schedule', { folder: join(node.folder, 'backups') }),
  };
}

/** How long one caller can keep the Core from all others, with inputs at or near the limits. */
export async function holds({ cleanup, row = '' }) {
  const create = async (options) => cleanup.adopt(await TestNode.create(options), (node) => node.remove());
  const bob = await (await create({ name: 'bob' })).up();
  const node = await create({
    files: { ...plainNotes(NOTES), ...plainNotes(MOVED, 'diary/') },
    labels: { '.': 'friends', diary: 'private', f0: 'trusted' },
    settings: { ...RAISED, 'webhooks.listen': '127.0.0.1:0' },
  });
  await bond(await node.up(), bob);
  await node.down();
  const rows = { 'Its start': `${await longestHold(await startProbed(node))} ms` };
  const agent = cleanup.adopt(await node.connectAsAgent(), (client) => client.close());
  for (const [name, steps] of Object.entries(actsOn(node, bob, agent))) {
    if (!new RegExp(row).test(name)) continue;
    const [act, prepare] = [steps].flat().toReversed();
    const given = await prepare?.();
    await sleep(300).then(() => longestHold(node));
    const { ms } = await timed(async () => void (await act(given)));
    rows[name] = `${await sleep(100).then(() => longestHold(node))} ms, of ${ms.toFixed(0)} in all`;
  }
  return { input: `the longest turn of the Core's event loop, among ${NOTES + MOVED} generated notes`, rows };
}
