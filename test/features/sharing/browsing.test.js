import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../../support/node.js';

const NOTES = {
  'house/bins.md': ['Bin day is Tuesday.', 'When is bin day?'],
  'house/for ann@example.org.md': ['The boat is in the shed.', 'Where is the boat?'],
  'house/unlisted.md': ['The sauna takes an hour to heat.', 'How long does the sauna take?'],
  'house/listed only.md': ['The mower runs on petrol.', 'What does the mower run on?'],
  'house/asked.md': ['The chimney is swept in May.', 'When is the chimney swept?'],
  'house/door.md': ['The door code is 4821.', 'What is the door code?'],
  'diary.md': ['The party is on Friday.', 'When is the party?'],
};

let alice, bob, agent;

beforeAll(async () => {
  const files = Object.fromEntries(Object.entries(NOTES).map(([path, [text]]) => [path, text]));
  [alice, bob] = await Promise.all([
    TestNode.start({
      files: { ...files, 'house/plan.bin': 'x' },
      labels: { house: 'friends', 'house/door.md': 'private' },
    }),
    TestNode.start({ name: 'bob' }),
  ]);
  [agent] = await Promise.all([alice.connectAsAgent(), bond(alice, bob)]);
});
afterAll(() => removeAll(alice, bob));

const open = ['.', 'house'].map((path) => ({ path, limit: 100 }));
const rowAt = async (path) =>
  (await alice.call('vault.tree', { open })).rows.find((row) => row.path === path);

async function shownAs(operation, key) {
  const { rows } = await alice.call('vault.tree', { open, as: 'bob' });
  const has = ({ state, gets }) =>
    state !== 'folder' && gets.find((each) => each.operation === operation)[key] > 0;
  return rows
    .filter(has)
    .map(({ path }) => path)
    .toSorted();
}

test('the tree is for the owner alone', async () => {
  expect(await rowAt('house')).toMatchObject({ hasLabel: true, mix: { friends: 6, private: 1 } });
  await expect(agent.call('vault.tree', { open })).rejects.toMatchObject({ code: 'owner-only' });
});

test("view-as is what the friend's node is given", async () => {
  for (const [effect, kind, pattern] of [
    ['deny', 'metadata.read', 'house/unlisted.md'],
    ['deny', 'summary.read', 'house/listed only.md'],
    ['ask', 'summary.read', 'house/asked.md'],
  ])
    await alice.call('rules.add', { effect, kind, pattern, peer: 'bob' });
  const { documents } = await bob.call('list', { peer: 'alice' });
  expect(await shownAs('metadata.read', 'allowed')).toEqual(documents.map(({ path }) => path).toSorted());

  const replies = await Promise.all(Object.values(NOTES).map(([, question]) => bob.ask('alice', question)));
  const sources = replies.flatMap((reply) => reply.sources.map(({ path }) => path));
  expect(await shownAs('summary.read', 'allowed')).toEqual(sources.toSorted());
  expect(await shownAs('summary.read', 'asked')).toEqual(['house/asked.md']);
  expect(replies.filter(({ outcome }) => outcome === 'pending')).toHaveLength(1);

  expect(await shownAs('file.read', 'asked')).toContain('house/plan.bin');
  expect(
    await bob.call('get', { peer: 'alice', path: 'house/plan.bin', out: join(bob.folder, 'plan') }),
  ).toMatchObject({
    outcome: 'pending',
  });

  await alice.call('pause');
  expect(await shownAs('summary.read', 'allowed')).toEqual([]);
  await alice.call('resume');
});

test('a question that found nothing is listed until it is answered', async () => {
  await bob.ask('alice', 'when is the PARTY');
  const { questions } = await alice.call('unanswered');
  expect(questions[0]).toMatchObject({ question: 'when is the PARTY', times: 2, askers: [{ name: 'bob' }] });
  alice.write('house/party.md', 'The street party is in July.');
  await alice.indexed();
  await bob.ask('alice', 'When is the party?');
  expect((await alice.call('unanswered')).questions).toEqual(questions.slice(1));
  await expect(agent.call('unanswered')).rejects.toMatchObject({ code: 'owner-only' });
});

test("removing a label keeps assertions, needs the owner, and is bound to the folder's label", async () => {
  const path = 'house/door.md';
  const { assertion } = await alice.call('assertions.add', { peer: 'bob', path });
  await expect(alice.call('unlabel', { path })).rejects.toMatchObject({ code: 'assertion-broken' });
  await alice.call('assertions.remove', { id: assertion.id });

  await expect(agent.call('unlabel', { path })).rejects.toMatchObject({ code: 'approval-required' });
  const card = (await alice.call('inbox')).items.find(({ call }) => call.method === 'unlabel');
  expect(JSON.stringify(card.shows)).toContain('Without its label it would be friends.');
  await alice.call('label', { path: 'house', sensitivity: 'public' });
  await expect(alice.call('approve', { id: card.id })).rejects.toMatchObject({ code: 'target-changed' });
  expect(await rowAt(path)).toMatchObject({ sensitivity: 'private' });

  const { card: id } = await agent.call('unlabel', { path }).catch((error) => error);
  await alice.call('approve', { id });
  expect(await rowAt(path)).toMatchObject({ sensitivity: 'public', hasLabel: false });
  await alice.call('label', { path, sensitivity: 'private' });
});

test('a note whose label is removed does not become open with its folder', async () => {
  const path = 'house/door.md';
  await alice.call('label', { path: 'house', sensitivity: 'friends', open: true });
  expect((await alice.cli(['unlabel', path])).stdout).toContain(
    'has no label of its own now, and is friends',
  );
  alice.write(path, 'The front door code is 9377, since March.');
  await alice.indexed();
  const { outcome, answer } = await bob.ask('alice', 'What is the front door code?');
  expect([outcome, answer.includes('9377')]).toEqual(['answered', false]);
  await expect(alice.call('unlabel', { path })).rejects.toMatchObject({ code: 'not-found' });
});

test('a vault whose files have all gone is not just empty', async () => {
  expect((await alice.indexed()).absence).toBeUndefined();
  expect((await bob.indexed()).absence).toBeUndefined();
  for (const name of ['house', 'diary.md']) rmSync(join(alice.vault, name), { recursive: true });
  expect((await alice.indexed()).absence.message).toContain('are missing');
});
