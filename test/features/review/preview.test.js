import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob;

beforeAll(async () => {
  const files = {
    'recipes/bread.md': 'Sourdough bread bakes for forty minutes.',
    'recipes/jam.md': 'Plum jam sets overnight.',
    'garden/figs.md': 'Figs are pruned in February.',
    'garden/pond.md': 'The pond is dredged in October.',
    'garden/hedge.md': 'The hedge is clipped in June.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { '.': 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

const ASK = 'approval-required';
const preview = (method, input) => alice.call('review.change', { change: { method, input } });
const adding = async (effect, kind, pattern) => (await preview('rules.add', { effect, kind, pattern })).past;
const add = async (effect, kind, pattern) =>
  (await alice.call('rules.add', { effect, kind, pattern })).rule.id;
const outcomeOf = async (question) => (await bob.ask('alice', question)).outcome;

test('a file that never was there is found under no rule', async () => {
  await bob.call('quote', { peer: 'alice', path: 'recipes/nowhere.md', question: 'What is it?' });
  expect(await adding('deny', 'read', 'recipes')).toEqual([]);
});

test('a question that a rule held would be answered without it, and counts once however often it came', async () => {
  const id = await add('ask', 'read', 'recipes');
  const question = 'When does plum jam set?';
  const { request } = await bob.ask('alice', question);
  await alice.call('deny', { id: (await alice.call('inbox')).items[0].id });
  await bob.call('wait', { request });
  expect(await preview('rules.remove', { id })).toMatchObject({
    past: [{ before: ASK, after: 'allow' }],
    replayed: 2,
  });
  await alice.call('rules.remove', { id });
  expect(await outcomeOf(question)).toBe('answered');
});

test('a request is followed through the renaming of its note', async () => {
  await bob.ask('alice', 'When are figs pruned?');
  renameSync(join(alice.vault, 'garden/figs.md'), join(alice.vault, 'garden/fig-tree.md'));
  await alice.indexed();
  expect(await adding('deny', 'read', 'garden/fig-tree.md')).toMatchObject([
    { before: 'allow', after: 'deny' },
  ]);
});

test('a question that the budget held would be answered once that is lifted', async () => {
  await alice.call('config.set', { key: 'limits.disclosureCharacters', value: 5 });
  const question = 'When is the pond dredged?';
  expect(await outcomeOf(question)).toBe('pending');
  expect(await adding('allow', 'budget', 'garden')).toMatchObject([{ before: ASK, after: 'allow' }]);
  await add('allow', 'budget', '.');
  expect(await outcomeOf(question)).toBe('answered');
});

test('a listing that loses a note is shorter, and is not refused', async () => {
  await bob.call('list', { peer: 'alice' });
  expect(await adding('deny', 'read', 'garden/hedge.md')).toMatchObject([
    { before: 'allow', after: 'allow', documents: -1 },
  ]);
  await add('deny', 'read', 'garden/hedge.md');
  expect((await bob.call('list', { peer: 'alice' })).documents).toHaveLength(4);
});

test("an agent's fetch is replayed with its host, though the audit keeps no address", async () => {
  const input = { url: 'https://docs.example.org/a-private-page' };
  const call = {
    agent: 'test',
    cwd: bob.vault,
    actions: [{ type: 'tool', name: 'WebFetch', input }],
    waitSeconds: 0,
  };
  await alice.call('toolcall.decide', call);
  expect(await adding('allow', 'fetch', 'docs.example.org')).toMatchObject([{ before: ASK, after: 'allow' }]);
  expect(await adding('allow', 'fetch', 'example.com')).toEqual([]);
  expect(JSON.stringify(await alice.audit())).not.toContain('a-private-page');
});

test("an agent's question to a peer is replayed", async () => {
  const agent = await alice.connectAsAgent();
  await expect(agent.call('ask', { peer: 'bob', question: 'Any plums?' })).rejects.toMatchObject({
    code: ASK,
  });
  expect(await adding('allow', 'question', 'bob')).toMatchObject([{ before: ASK, after: 'allow' }]);
});

test('requests are not crowded out by other records', async () => {
  await Promise.all(Array.from({ length: 1000 }, () => alice.call('resume')));
  expect(await adding('deny', 'summary.read', 'garden/fig-tree.md')).toHaveLength(1);
});

test('a peer whom a rule singles out is not taken for the others of his level', async () => {
  const rule = { effect: 'deny', kind: 'read', pattern: 'recipes/jam.md', peer: 'bob' };
  const losers = async (method, input) =>
    (await preview(method, input)).access.flatMap(({ who, operation, count }) =>
      operation === 'summary.read' ? `${who} ${count}` : [],
    );
  expect(await losers('rules.add', rule)).toEqual(['bob 1']);
  await alice.call('rules.add', rule);
  expect(await losers('label', { path: 'recipes', sensitivity: 'trusted' })).toEqual([
    'bob 1',
    'a new friend 2',
  ]);
  const { askers, folders } = await alice.call('review.matrix', { folder: 'recipes' });
  const answers = (name) =>
    folders[0].cells[askers.indexOf(name)].find((read) => read.operation === 'summary.read');
  expect([answers('bob').allowed, answers('a new friend').allowed]).toEqual([1, 2]);
});
