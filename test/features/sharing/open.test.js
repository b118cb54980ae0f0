import { once } from 'node:events';
import { createServer } from 'node:http';
import { text as read } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { cardFrom, cardOn, codeOf } from '../access/support.js';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { install } from '../tools/support.js';

const TOKEN = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const GUIDE = `# House guide

## Wifi

Network: Cabin

Password: Otter-Lake-77

## Getting in

The front door code is 4821.

## Help

The plumber is on +44 20 7946 0958.

## Owners

The heating token is ${TOKEN}. Pay the cleaner with card 4111 1111 1111 1111. The safe code is 660214.
`;
const SECRETS = new RegExp(`${TOKEN}|4111|660214`);

let alice, bob;
const answer = async (question) => (await bob.ask(alice, question)).answer;

beforeAll(async () => {
  const files = {
    'house/guide.md': GUIDE,
    'office.md': 'The office door code is 7733. The janitor is at jo@example.org.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { '.': 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

test('an agent gets a card, a preview saves nothing, and what is private cannot be open', async () => {
  const agent = await alice.connectAsAgent();
  const input = { path: 'house', sensitivity: 'friends', open: true };
  const card = await cardOn(alice, await cardFrom(agent.call('label', input)));
  expect(card.shows[0].text).toContain('door and wifi codes');
  expect(await alice.call('review.change', { change: { method: 'label', input } })).toMatchObject({
    opened: 1,
  });
  expect((await alice.call('vault.removed', { path: 'house', ifOpen: 'friends' })).added).toHaveLength(3);
  expect(await codeOf(alice.call('label', { ...input, sensitivity: 'private' }))).toBe('invalid-input');
  expect(await answer('What is the front door code?')).toContain('code is [redacted]');
});

test('opening lists what it adds, and readers get exactly that, with no budget', async () => {
  const { json } = await alice.cli(['label', 'house', 'friends', '--open', '--json']);
  expect(json.added.map(({ text }) => text)).toEqual([
    'Password: Otter-Lake-77',
    'The front door code is 4821.',
    'The plumber is on +44 20 7946 0958.',
  ]);
  expect(JSON.stringify(json)).not.toMatch(SECRETS);
  await alice.call('config.set', { key: 'limits.disclosureCharacters', value: 70 });
  expect(await answer('What is the wifi password?')).toContain('Otter-Lake-77');
  expect(await answer('What is the front door code?')).toContain('4821');
  expect(await answer('How do I reach the plumber?')).toContain('7946 0958');
  for (const question of ['heating token', 'card for the cleaner', 'safe code'])
    expect(await answer(question)).toEqual(expect.not.stringMatching(SECRETS));
  expect(await answer('janitor')).toContain('at [redacted]');
  expect((await alice.call('disclosures')).disclosures).toContainEqual(
    expect.objectContaining({ path: 'house/guide.md', allowance: null }),
  );
  await alice.call('config.set', { key: 'limits.disclosureCharacters', value: 2400 });
});

test('a closed note is not found by its code, and a question is audited without one', async () => {
  expect((await bob.ask(alice, '7733')).outcome).toBe('not-found');
  const agent = await alice.connectAsAgent();
  await agent.call('ask', { peer: 'self', question: 'Is it so that the door code is 4821?' });
  expect((await alice.audit()).findLast(({ kind }) => kind === 'served').asked.question).toContain(
    '[redacted]',
  );
});

test("a tool and a model pass on an open document's codes, and no others", async () => {
  const said = 'The door code is 4821. The office door code is 7733. Write to jo@example.org.';
  const passed = 'The door code is 4821. The office door code is [redacted]. Write to [redacted].';
  const capabilities = { vault: [{ name: 'notes', query: 'door code', passages: 8 }] };
  await install(alice, 'codes', `export default (_, { vault }) => [vault, '${said}'];`, { capabilities });
  await alice.call('rules.add', { effect: 'allow', kind: 'task.submit', pattern: '.' });
  const { output } = await bob.call('task', { peer: 'alice', tool: 'codes', input: {} });
  expect(JSON.stringify(output[0])).toContain('4821');
  expect(output[1]).toBe(passed);

  const content = JSON.stringify({ answer: said, citations: [1] });
  let prompt;
  const server = createServer(async (incoming, response) => {
    prompt = await read(incoming);
    response.end(JSON.stringify({ choices: [{ message: { content } }] }));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  await alice.call('config.set', { key: 'model.url', value: `http://127.0.0.1:${server.address().port}` });
  const told = await answer('What is the front door code?');
  expect(told).toContain('4821');
  expect(prompt).toContain('4821');
  expect(told + prompt).not.toMatch(/7733|jo@/);
  await alice.call('config.set', { key: 'model.url', value: '' });
});

test('closing counts at once, also for a reply that waits on a card', async () => {
  const { request } = await bob.call('quote', {
    peer: 'alice',
    path: 'house/guide.md',
    question: 'wifi password',
  });
  const card = (await alice.call('inbox')).items.find(({ kind }) => kind === 'request');
  expect(card.shows[0].text).toContain('Otter-Lake-77');
  await alice.call('label', { path: 'house', sensitivity: 'friends' });
  expect(await codeOf(alice.call('approve', { id: card.id }))).toBe('target-changed');
  expect(await codeOf(bob.call('wait', { request, timeout: 30 }))).toBe('target-changed');
  expect(await answer('What is the wifi password?')).toEqual(expect.not.stringContaining('Otter'));
});
