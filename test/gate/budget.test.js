import { cpSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../support/node.js';

/** Forty paragraphs of one sentence, each found by its own word. */
const report = (topic) =>
  Array.from({ length: 40 }, (_, index) => ({
    question: `${topic}${index}`,
    sentence: `The entry on ${topic}${index} was weighed, measured and written down with care by the keeper.`,
  }));
const textOf = (entries) => entries.map(({ sentence }) => sentence).join('\n\n');
const lengthOf = (sentences) => [...sentences].join('').length;
const [moths, ferns, tides] = ['moth', 'fern', 'tide'].map(report);

let alice, bob;

beforeAll(async () => {
  const files = {
    'a/one.md': textOf(moths),
    'b/two.md': textOf(ferns),
    'c/three.md': textOf(tides),
    'short.md': 'The quince is ripe.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { '.': 'friends' }, settings: { 'limits.disclosureCharacters': 400 } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

async function denyAllCards() {
  for (const { id } of (await alice.call('inbox')).items) await alice.call('deny', { id });
}

/** Asks until the budget holds a reply, and returns that request with its card. */
async function spend(entries) {
  for (const { question, sentence } of entries) {
    const result = await bob.ask(alice, question);
    if (result.outcome === 'pending')
      return { ...result, sentence, card: (await alice.call('inbox')).items.at(-1) };
  }
  throw new Error('the budget never held a reply');
}

test('a friend who asks about every sentence gets a quarter, across crashes, edits, renames and copies', async () => {
  const told = new Set();
  async function askEverything() {
    for (const { question } of moths) {
      const { answer, outcome } = await bob.ask(alice, question);
      if (outcome === 'pending') await denyAllCards();
      for (const { sentence } of moths) if (answer?.includes(sentence)) told.add(sentence);
    }
  }
  const at = (path) => join(alice.vault, path);
  await askEverything();
  const atFirst = told.size;
  await alice.restart('SIGKILL');
  const changes = [
    () => alice.write('a/one.md', textOf(moths.toReversed())),
    () => renameSync(at('a/one.md'), at('a/renamed.md')),
    () => cpSync(at('a/renamed.md'), at('a/copy.md')),
    () => rmSync(at('a/renamed.md')),
  ];
  for (const change of changes) {
    change();
    await alice.indexed();
    await askEverything();
  }
  expect(atFirst).toBeGreaterThan(5);
  expect(told.size).toBe(atFirst);
  expect(lengthOf(told)).toBeLessThanOrEqual(lengthOf(moths.map(({ sentence }) => sentence)) / 4);
});

test('a card holds the exact reply; releasing it gives that alone, and repeats are free', async () => {
  const held = await spend(ferns);
  expect(held.card).toMatchObject({
    reason: expect.stringContaining('budget for b/two.md'),
    offersAllowance: true,
  });
  await alice.call('approve', { id: held.card.id });
  const released = await bob.call('wait', { request: held.request });
  expect(released.answer).toBe(held.card.shows[0].text);
  expect(released.answer).toContain(held.sentence);
  expect((await bob.ask(alice, ferns[0].question)).outcome).toBe('answered');

  const next = await spend(ferns.slice(25));
  expect(next.sentence).toBe(ferns[25].sentence);
  await alice.call('approve', { id: next.card.id, allowance: true });
  expect((await bob.call('wait', { request: next.request })).outcome).toBe('answered');
  expect((await bob.ask(alice, ferns[26].question)).outcome).toBe('answered');
  expect((await spend(ferns.slice(27))).outcome).toBe('pending');
  await denyAllCards();
});

test('"always" lifts the budget for that peer and folder only', async () => {
  const held = await spend(tides);
  expect(held.card.always).toEqual([
    { effect: 'allow', kind: 'budget', pattern: 'c', subject: bob.id, overrides: [] },
  ]);
  await alice.call('approve', { id: held.card.id, always: true });
  for (const { question } of tides) expect((await bob.ask(alice, question)).outcome).toBe('answered');
  expect((await bob.ask(alice, moths.at(-1).question)).outcome).toBe('pending');
  const { disclosures } = await alice.call('disclosures', { peer: 'bob' });
  const whole = lengthOf(tides.map(({ sentence }) => sentence));
  expect(disclosures).toContainEqual({
    peer: 'bob',
    path: 'c/three.md',
    told: whole,
    characters: whole,
    allowance: null,
  });
});

test("a very short note can leave whole, and neither the owner's questions nor a preview are charged", async () => {
  const charged = async () =>
    (await alice.call('disclosures')).disclosures.filter(({ path }) => path === 'short.md');
  await alice.ask('self', 'quince');
  expect(await alice.call('ask', { peer: 'self', as: 'bob', question: 'quince' })).toMatchObject({
    outcome: 'answered',
    rules: ['default:friend'],
  });
  expect(await charged()).toEqual([]);
  expect((await bob.ask(alice, 'quince')).answer).toBe('The quince is ripe.');
  expect(await charged()).toMatchObject([{ told: 19, allowance: 400 }]);
  await alice.call('config.set', { key: 'limits.disclosureCharacters', value: 10 });
  expect(await charged()).toMatchObject([{ allowance: 10 }]);
});
