import { afterAll, beforeAll, expect, test } from 'vitest';
import { FairTurns } from '../../../src/features/sharing/meaning.ts';
import { principalOf } from '../../../src/gate/principal.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';

const QUESTION = 'What day do they pick up the trash?';
let alice, bob;

beforeAll(async () => {
  const files = {
    'house.md': 'The rubbish is collected on Tuesday mornings.',
    'diary.md': 'I saw the doctor on Monday.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { 'house.md': 'friends' }, meaning: true }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
}, 900_000);
afterAll(() => removeAll(alice, bob));

test('a friend is answered by meaning, from shared notes only', async () => {
  expect(await alice.call('vault.progress')).toMatchObject({ waiting: 0, unembedded: 0 });
  expect((await bob.cli(['ask', 'alice', QUESTION, '--json'])).json).toMatchObject({
    answer: 'The rubbish is collected on Tuesday mornings.',
    foundBy: 'meaning',
  });
  expect(await bob.ask(alice, 'When did I see the doctor?')).toMatchObject({ outcome: 'not-found' });
  expect(await alice.ask('self', 'When did I see the doctor?')).toMatchObject({
    sources: [{ path: 'diary.md' }],
  });
});

test('embeddings outlast a kill, and keywords answer when the owner chooses them', async () => {
  await alice.restart('SIGKILL');
  expect(await alice.ask('self', QUESTION)).toMatchObject({ foundBy: 'meaning' });
  await alice.call('config.set', { key: 'search.by', value: 'keywords' });
  expect(await alice.ask('self', QUESTION)).toMatchObject({ outcome: 'not-found' });
  expect(await alice.ask('self', 'rubbish')).toMatchObject({ foundBy: 'keywords' });
});

test('one asker cannot keep the models from another, or from the owner', async () => {
  const [turns, served] = [new FairTurns(), []];
  const ask = (asker) => turns.take(principalOf(asker), async () => void served.push(asker));
  const flood = Array.from({ length: 17 }, () => ask('bob'));
  const [refused, ...others] = ['bob', 'carol', 'carol', 'owner'].map(ask);
  await expect(refused).rejects.toMatchObject({ code: 'busy' });
  await Promise.all([...flood, ...others]);
  expect(served.slice(0, 6)).toEqual(['bob', 'owner', 'carol', 'bob', 'carol', 'bob']);
});
