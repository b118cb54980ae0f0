import { renameSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob;

beforeAll(async () => {
  const files = {
    'kitchen/bread.md': 'The sourdough rests overnight.',
    'kitchen/drafts/jam.md': 'The gooseberry jam needs more sugar.',
    'money/loan.md': 'The mortgage ends in 2041.',
  };
  const labels = { kitchen: 'friends', money: 'trusted' };
  [alice, bob] = await Promise.all([TestNode.start({ files, labels }), TestNode.start({ name: 'bob' })]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

const outcomeOf = async (question) => (await bob.ask(alice, question)).outcome;
const addRule = async (effect, kind, pattern, more) =>
  (await alice.call('rules.add', { effect, kind, pattern, ...more })).rule;

test('a deny on a folder hides it, check says why, and it follows the folder through a rename', async () => {
  expect(await outcomeOf('gooseberry jam')).toBe('answered');
  const rule = await addRule('deny', 'read', './kitchen/drafts/', { peer: 'bob' });
  expect([await outcomeOf('gooseberry jam'), await outcomeOf('sourdough')]).toEqual([
    'not-found',
    'answered',
  ]);
  expect(
    await alice.call('check.peer', { peer: 'bob', operation: 'summary.read', path: 'kitchen/drafts/jam.md' }),
  ).toMatchObject({
    decision: 'deny',
    rules: [rule.id],
    reasons: [`Rule ${rule.id}: bob may not read “kitchen/drafts”.`],
  });
  renameSync(join(alice.vault, 'kitchen/drafts'), join(alice.vault, 'kitchen/ideas'));
  await alice.indexed();
  expect((await bob.call('list', { peer: 'alice' })).documents).toEqual([{ path: 'kitchen/bread.md' }]);
});

test('a rule has an author, counts its hits, and stops at its expiry or removal', async () => {
  const rule = await addRule('deny', 'summary.read', '.');
  expect([await outcomeOf('sourdough'), await outcomeOf('sourdough')]).toEqual(['denied', 'denied']);
  expect((await alice.call('rules.list')).rules.at(-1)).toMatchObject({
    id: rule.id,
    author: 'owner',
    hits: 2,
  });
  await alice.call('rules.remove', { id: rule.id });
  await expect(alice.call('rules.remove', { id: rule.id })).rejects.toMatchObject({ code: 'not-found' });
  const brief = await addRule('deny', 'summary.read', '.', { for: '1s' });
  await expect.poll(() => outcomeOf('sourdough'), { timeout: 30_000 }).toBe('answered');
  expect((await alice.call('rules.list')).rules.map(({ id }) => id)).not.toContain(brief.id);
});

test('a rule on a mistyped path, or outside the vault, is refused', async () => {
  await expect(addRule('deny', 'read', 'kitchen/*')).rejects.toMatchObject({ code: 'not-found' });
  await expect(addRule('deny', 'read', '../kitchen')).rejects.toMatchObject({ code: 'invalid-path' });
});

test('an assertion must be true, and then refuses each change that would break it', async () => {
  const broken = { code: 'assertion-broken' };
  await expect(alice.call('assertions.add', { peer: 'bob', path: 'kitchen' })).rejects.toMatchObject(broken);
  const { assertion } = await alice.call('assertions.add', { peer: 'bob', path: 'money' });
  await expect(alice.call('label', { path: 'money/loan.md', sensitivity: 'friends' })).rejects.toMatchObject(
    broken,
  );
  await expect(
    alice.call('peers.set', { peer: 'bob', level: 'friend', ceiling: 'private' }),
  ).rejects.toMatchObject(broken);
  await addRule('deny', 'read', 'money', { for: '1h' });
  await expect(alice.call('peers.set', { peer: 'bob', level: 'trusted' })).rejects.toMatchObject(broken);
  expect((await alice.call('peers.list')).peers).toMatchObject([{ level: 'friend', ceiling: null }]);

  const lasting = await addRule('deny', 'read', 'money');
  await alice.call('peers.set', { peer: 'bob', level: 'trusted' });
  await expect(alice.call('rules.remove', { id: lasting.id })).rejects.toMatchObject(broken);
  await alice.call('assertions.remove', { id: assertion.id });
  expect(await alice.call('rules.remove', { id: lasting.id })).toEqual({});
});

test('an assertion holds against a change that could not be refused, such as an invite at a higher level', async () => {
  alice.write('will/heirs.md', 'The clock goes to Imogen.');
  await alice.indexed();
  await alice.call('peers.set', { peer: 'bob', level: 'friend' });
  await alice.call('label', { path: 'will', sensitivity: 'trusted' });
  const { assertion } = await alice.call('assertions.add', { peer: 'bob', path: 'will' });
  await bond(alice, bob, 'trusted');
  expect(await outcomeOf('Who gets the clock?')).toBe('not-found');
  await alice.call('assertions.remove', { id: assertion.id });
  expect(await outcomeOf('Who gets the clock?')).toBe('answered');
});
