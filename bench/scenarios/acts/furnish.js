import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { isBusy } from '../../../src/protocol/runs.ts';
import { addScriptedAgent, runOn } from '../../../test/features/agents/runs/support.js';
import { install } from '../../../test/features/tools/support.js';
import { activate, fromGitHub, pullRequest } from '../../../test/features/triggers/support.js';
import { bond, TestNode } from '../../../test/support/node.js';
import { newSender, signingPeer } from '../../../test/support/signing-peer.js';
import { startProbed } from '../../measure.js';

/** What a node in daily use has. Each peer asks 20 questions, and each trigger raises two cards. */
export const USUAL = {
  notes: 500,
  peers: 10,
  guests: 5,
  'rules for peers': 15,
  'rules for agents': 15,
  'tool calls': 20,
  'files in a folder': 20,
  runs: 10,
  tools: 5,
  triggers: 5,
  deliveries: 100,
  'lines in a diff or a write': 400,
  'paragraphs in a long note': 20,
};
const NOTES_IN_A_FOLDER = 50;

const times = (length, make) => Array.from({ length }, (_, index) => make(index));
export const codeOf = (lines, name) =>
  times(lines, (line) => `export const ${name}${line} = ${line};\n`).join('');
export const questionOn = (text) => `${text.split('\n\n')[1].split(' ').slice(2, 9).join(' ')}?`;

function writeRows({ peers, rules, runs }, has, { friends, guests, workspace }) {
  const now = Date.now();
  for (const [index, { id, profile, transport }] of [...friends, ...guests].entries()) {
    const level = index % 4 === 3 ? 'trusted' : 'friend';
    const guestKey = index < friends.length ? null : id;
    const seen = { since: now, lastSeen: now };
    peers.save({
      id,
      name: profile.name,
      state: 'bonded',
      level,
      ceiling: null,
      profile,
      transport,
      guestKey,
      ...seen,
    });
  }
  const add = (effect, kind, pattern, subject) =>
    rules.add({ effect, kind, pattern, subject, expires: null, overrides: [] }, 'owner');
  times(has['rules for peers'], (at) =>
    add(
      at % 2 ? 'deny' : 'allow',
      at % 2 ? 'read' : 'snippet.read',
      pathOf(at * 31 + 7),
      at % 3 ? friends[at % friends.length].id : null,
    ),
  );
  times(has['rules for agents'], (at) =>
    at % 3
      ? add('allow', 'command', `make target${at}`, 'agent')
      : add('deny', 'path', `**/private-${at}/**`, 'agent'),
  );
  times(has.runs, (at) => {
    const id = `old${at}`;
    const by = { agent: 'scripted', author: 'owner', triggerName: null, parent: null };
    runs.save({ id, ...by, workspace, state: 'stopped', created: now, details: { changed: now } });
    times(has.runs * (at === 0 ? 5 : 0) + 5, (entry) => runs.append(id, 'text', codeOf(8, `said${entry}`)));
  });
}

const pathOf = (note) => `topic-${Math.floor(note / NOTES_IN_A_FOLDER)}/note-${note}.md`;

/** A node that has `scale` times the usual of everything, and a friend with a node of his own. */
export async function furnish({ name, scale, texts, bob, cleanup }) {
  const has = Object.fromEntries(Object.entries(USUAL).map(([what, usual]) => [what, usual * scale]));
  const backwards = (text) => text.split(/\s+/).slice(1).toReversed().join(' ');
  const long = `# Long\n\n${texts.slice(0, has['paragraphs in a long note']).map(backwards).join('\n\n')}\n`;
  const node = await TestNode.create({
    name,
    files: { ...Object.fromEntries(times(has.notes, (at) => [pathOf(at), texts[at]])), 'long.md': long },
    labels: {
      '.': 'friends',
      ...Object.fromEntries(
        times(scale * 2, (at) => [`topic-${at * 5 + 4}`, at % 2 ? 'trusted' : 'private']),
      ),
    },
    settings: { 'guests.listen': '127.0.0.1:0', 'webhooks.listen': '127.0.0.1:0' },
  });
  cleanup.defer(() => node.remove());
  const workspace = join(node.folder, 'project');
  const lines = has['lines in a diff or a write'];
  mkdirSync(workspace);
  for (const file of ['big.js', '.env']) writeFileSync(join(workspace, file), codeOf(lines, 'old'));
  times(has['files in a folder'], (at) => writeFileSync(join(workspace, `file${at}.js`), codeOf(5, 'old')));
  const friends = await Promise.all(times(has.peers, (at) => signingPeer(`peer${at}`, node)));
  const guests = times(has.guests, (at) => newSender(`guest${at}`));
  node.withStore((store) =>
    store.database.transaction(() => writeRows(store, has, { friends, guests, workspace })),
  );
  await startProbed(node);
  await bond(node, bob);

  const waiting = friends.entries();
  async function visit() {
    for (const [index, friend] of waiting) {
      await friend.list();
      for (let at = 0; at < 20; at++) await friend.ask(questionOn(texts[(index * 20 + at) * 2]));
      await friend.stop();
    }
  }
  await Promise.all(times(10, visit));
  for (let at = 0; at < has.tools; at++) await install(node, `tool${at}`, 'export default (input) => input;');
  for (let at = 0; at < has.triggers; at++)
    await activate(node, `hook${at}`, { note: '{{pull_request.title}}', action: ['opened'] });
  for (let round = 0; round < has.deliveries / has.triggers; round++) {
    const payload = pullRequest(`Change ${round}`, { action: round < 2 ? 'opened' : 'closed' });
    await Promise.all(times(has.triggers, (at) => fromGitHub(node, `hook${at}`, payload)));
  }

  const { command: hook } = (
    await node.cli(['setup', 'claude', '--starter-rules', '--json'], { cwd: workspace })
  ).json;
  const agent = await node.connectAsAgent();
  const decide = (action) =>
    agent.call('toolcall.decide', { agent: 'claude', cwd: workspace, actions: [action] });
  for (let at = 0; at < has['tool calls']; at++)
    await decide({ type: 'command', text: `cat src/part${at}.js | wc -l && make target1` });
  await decide({ type: 'write', path: '../outside.js', content: codeOf(lines, 'fresh') });
  agent.close();
  await addScriptedAgent(node);
  const script = `for n in $(seq ${lines / 40}); do seq 40 | sed "s/.*/export const part$n& = &;/" > part$n.js; done`;
  const { id: run } = await node.call('run', {
    agent: 'scripted',
    workspace,
    prompt: JSON.stringify([['sh', script]]),
  });
  while (isBusy((await runOn(node, run)).state)) await setTimeout(50);
  return { node, bob, workspace, hook, run, lines, long, texts };
}
