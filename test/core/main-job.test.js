import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../support/node.js';

let alice, bob;

beforeAll(async () => {
  const files = {
    'trips/ferry.md':
      '# Ferry\n\nThe ferry to the island leaves at 07:15.\nThe booking password is kelp-harbour-9.\n',
    'diary.md': 'The ferry company offered me a job in Bergen.\n',
  };
  [alice, bob] = await Promise.all([TestNode.start({ files }), TestNode.start({ name: 'bob' })]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

test('a friend gets nothing until a folder is labelled, then a cited answer that the owner can read back', async () => {
  const question = 'When does the ferry leave?';
  expect(await bob.ask(alice, question)).toMatchObject({ outcome: 'not-found', sources: [] });

  await alice.call('label', { path: 'trips', sensitivity: 'friends' });
  const reply = await bob.ask(alice, question);
  expect(reply.answer).toContain('07:15');
  expect(reply.answer).not.toContain('Bergen');
  expect(reply.sources).toEqual([{ path: 'trips/ferry.md', line: 3 }]);

  expect((await alice.audit({ peer: 'bob' })).at(-1)).toMatchObject({
    peer: bob.id,
    intent: 'summary.read',
    decision: 'allow',
    resources: ['trips/ferry.md'],
    sensitivity: 'friends',
    responseType: 'summary',
    asked: { question },
    left: { content: { answer: reply.answer } },
    states: ['deciding', 'allow', 'retrieving', 'answering', 'disclosing', 'answered'],
  });
});

test('a secret is kept from a friend and from the audit, but not from the owner', async () => {
  const question = 'What is the booking password?';
  expect((await bob.ask(alice, question)).answer).toContain('[redacted]');
  expect((await alice.ask('self', question)).answer).toContain('kelp-harbour-9');
  expect(JSON.stringify(await alice.audit())).not.toContain('kelp-harbour-9');
});
