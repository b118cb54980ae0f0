// The real Core and the workers' real handlers in one process, over generated vaults and questions.
import { existsSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { createBrainHandlers } from '../../src/confined/brain/handlers.ts';
import { createVaultHandlers } from '../../src/confined/vault/handlers.ts';
import { openCore } from '../../src/core/open.ts';
import { issueInvite } from '../../src/features/peers/invitations.ts';
import { savePeer } from '../../src/features/peers/profiles.ts';
import { receive } from '../../src/features/peers/reception.ts';
import { Meaning } from '../../src/features/sharing/meaning.ts';
import { ModelTurns } from '../../src/features/sharing/writing-model.ts';
import { OWNER } from '../../src/gate/principal.ts';
import { newId } from '../../src/system/random-id.ts';
import { SEEDED } from '../policy/arbitraries.js';
import { TestNode } from '../support/node.js';
import { newSender, replyIn, summaryRead } from '../support/signing-peer.js';

const MARKER = 'zanzibarquoll';
const words = fc
  .array(fc.constantFrom('ferry', 'garden', 'piano', 'harbour', 'lantern', 'orchard'), {
    minLength: 1,
    maxLength: 3,
  })
  .map((chosen) => chosen.join(' '));

let node, core, close;
let jobs = [];
let vaults = 0;

const label = (path, sensitivity) => core.store.labels.set(path, sensitivity, 'owner');
const deny = (pattern, subject) =>
  core.store.rules.add(
    { effect: 'deny', kind: 'read', pattern, subject, expires: null, overrides: [] },
    'owner',
  );
const marked = (topic) => `# ${topic} ${MARKER}\n\nThe ${topic} is kept at ${MARKER}.\n`;
const withFrontMatter = (lines) => (topic) => `---\n${lines}\n---\n${marked(topic)}`;
const withComment = (open, end) => (topic) => `The ${topic} is old. ${open}${marked(topic)}${end}\n`;

/** The ways to hide the marker. Where a part of a shared note hides it, the name is plain. */
const HIDINGS = {
  'a label': { hide: ({ path }) => label(path, 'private') },
  "its folder's label": { hide: ({ folder }) => label(folder, 'private') },
  "the level's ceiling": { hide: ({ folder }) => label(folder, 'trusted') },
  "the peer's own ceiling": { hide: ({ folder, ceiling }) => label(folder, ceiling ? 'friends' : 'trusted') },
  'a rule for the peer': { hide: ({ path, peer }) => deny(path, peer.id) },
  'a rule for all': { hide: ({ folder }) => deny(folder, null) },
  'front matter': { text: withFrontMatter('sensitivity: private') },
  'broken front matter': { text: withFrontMatter('tags: [open') },
  'a comment in front matter': {
    name: 'plain',
    text: (topic) => `---\ntags: old # ${MARKER}\n---\nThe ${topic} is old.\n`,
  },
  'an HTML comment': { name: 'plain', text: withComment('<!-- ', ' -->') },
  'a %% comment': { name: 'plain', text: withComment('%% ', ' %%') },
  'an unclosed comment': { name: 'plain', text: withComment('%% ', '') },
};

const scenes = fc.record({
  shared: fc.array(words, { minLength: 1, maxLength: 3 }),
  hidden: fc.array(fc.record({ how: fc.constantFrom(...Object.keys(HIDINGS)), topic: words }), {
    minLength: 1,
    maxLength: 5,
  }),
  questions: fc.array(words, { maxLength: 2 }),
  ceiling: fc.constantFrom(null, 'public'),
});

async function send(peer, message) {
  return replyIn(await receive(core, { transport: peer.transport }, peer.sign(node.id, message)));
}

/** Replaces the vault's notes, and returns a new friend and the path of every note. */
async function stage({ shared, hidden, ceiling }) {
  rmSync(join(node.vault, `vault-${vaults}`), { recursive: true, force: true });
  await core.documents.refresh();
  const root = `vault-${++vaults}`;
  const peer = newSender(`friend ${vaults}`);
  await send(peer, peer.joinWith(issueInvite(core, 'friend').invite));
  savePeer(core, { ...core.store.peers.get(peer.id), ceiling });
  label(root, 'public');
  for (const [index, topic] of shared.entries())
    node.write(`${root}/open-${index}.md`, `The ${topic} opens on day ${vaults}.\n`);
  const paths = hidden.map(({ how, topic }, index) => {
    const { name = MARKER, text = marked, hide } = HIDINGS[how];
    const folder = `${root}/${index}`;
    const path = `${folder}/${topic} ${name}.md`;
    node.write(path, `${text(topic)}\nNote ${vaults}.${index}\n`);
    hide?.({ path, folder, peer, ceiling });
    return path;
  });
  await core.documents.refresh();
  return { peer, paths };
}

beforeAll(async () => {
  node = await TestNode.create();
  ({ core, close } = openCore(node.home));
  const vaultHandlers = createVaultHandlers({ vault: node.vault, index: node.home.index });
  const brainHandlers = createBrainHandlers();
  const vault = { call: async (kind, input) => vaultHandlers[kind](input) };
  const brain = { call: async (kind, input) => (jobs.push(input), brainHandlers[kind](input)) };
  core.running = {
    processes: { vault },
    meaning: new Meaning(core, vault, brain),
    modelTurns: new ModelTurns(core.store, brain),
  };
  core.documents.attach(vault);
});
afterAll(async () => {
  core.documents.detach();
  close();
  await node.remove();
});

test('a hidden marker is in no reply, Brain job or log', async () => {
  let answered = 0;
  const property = fc.asyncProperty(scenes, async (scene) => {
    const { peer, paths } = await stage(scene);
    // The owner's question shows that the marker can be found, and leaves behind whatever is cached.
    jobs = [];
    await core.conversations.serve(OWNER, { message: summaryRead(`${scene.hidden[0].topic} ${MARKER}`) });
    expect(JSON.stringify(jobs)).toContain(MARKER);

    jobs = [];
    const request = (intent, body) => send(peer, { intent, body: { request: newId(8), ...body } });
    const replies = [await request('metadata.read')];
    for (const question of [...scene.questions, scene.shared[0], ...scene.hidden.map(({ topic }) => topic)])
      replies.push(await request('summary.read', { question }));
    for (const path of paths.filter((each) => each.includes(MARKER))) {
      expect(await request('snippet.read', { path, question: 'kept' })).toEqual({ outcome: 'not-found' });
      expect(await request('file.read', { path })).toEqual({ outcome: 'not-found' });
    }
    expect(await request('summary.read', { question: MARKER })).toEqual({ outcome: 'not-found' });
    if (replies.some(({ content }) => content?.answer)) answered++;

    const log = existsSync(node.home.log) ? readFileSync(node.home.log, 'utf8') : '';
    expect(JSON.stringify({ replies, jobs, log })).not.toContain(MARKER);
  });
  await fc.assert(property, { ...SEEDED, numRuns: 30, endOnFailure: true });
  expect(answered).toBeGreaterThan(20);
});
