import { afterAll, beforeAll, expect, test } from 'vitest';
import { LIMITS } from '../../../src/protocol/limits.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { cardFrom, cardOn, codeOf, failureOf } from './support.js';

let alice, bob, agent;

beforeAll(async () => {
  const files = {
    'open/hours.md': 'The bakery opens at seven.',
    'club/password.md': 'The club password is marzipan.',
    'diary/affair.md': 'The safe is behind the painting.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { open: 'public', club: 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  agent = await alice.connectAsAgent();
});
afterAll(() => removeAll(alice, bob));

async function agentOfRun(run) {
  const client = await alice.connectAsOwner();
  await client.call('session.lower', { run });
  return client;
}

test('an agent reads nothing above "public", by any method that is open to it', async () => {
  await bob.ask(alice, 'What is the club password?');
  await alice.call('rules.add', { effect: 'deny', kind: 'file.read', pattern: 'diary/affair.md' });
  const id = await cardFrom(agent.call('label', { path: 'diary', sensitivity: 'public' }));
  expect(JSON.stringify(await cardOn(alice, id))).toContain('affair');
  const ask = (question) => agent.call('ask', { peer: 'self', question });
  expect(await ask('When does the bakery open?')).toMatchObject({ answer: 'The bakery opens at seven.' });
  const seen = [await ask('What is the club password?'), await ask('Where is the safe?')];
  seen.push(await agent.call('list', { peer: 'self' }), await agent.call('inbox', { all: true }));
  seen.push(await agent.call('wait', { request: id, timeout: 0 }));
  for (const method of ['status', 'vault.status', 'rules.list', 'audit.list'])
    seen.push(await agent.call(method, {}));
  expect(JSON.stringify(seen)).not.toMatch(/marzipan|painting|affair|password\.md|"bob"/);
  expect(await codeOf(agent.call('ask', { peer: 'self', as: 'bob', question: 'Club?' }))).toBe('owner-only');
  const { code, message, hint } = await failureOf(agent.call('revoke', { peer: 'nobody' }));
  expect([code, `${message} ${hint}`]).toEqual(['unknown-peer', expect.not.stringContaining('bob')]);
});

test("an agent's card does not show it the owner's rules", async () => {
  const { rule } = await alice.call('rules.add', {
    effect: 'ask',
    kind: 'read',
    pattern: 'open',
    peer: 'agent',
  });
  const { request } = await agent.call('ask', { peer: 'self', question: 'When does the bakery open?' });
  expect((await cardOn(alice, request)).always).toHaveLength(1);
  expect((await agent.call('inbox', {})).items.find(({ id }) => id === request)).toMatchObject({
    shows: [],
    always: [],
  });
  await alice.call('rules.remove', { id: rule.id });
});

test('each asker has its own cards, records and cap', async () => {
  const run = await agentOfRun('aaaaaaaa');
  const raise = (client, value) => client.call('config.set', { key: 'limits.requestsPerMinute', value });
  const ids = [];
  for (let value = 1; value <= LIMITS.cardsPerAsker; value++) ids.push(await cardFrom(raise(run, value)));
  expect(await codeOf(raise(run, 999))).toBe('too-many-cards');
  expect(await cardFrom(raise(run, 1))).toBe(ids[0]);
  expect(ids).not.toContain(await cardFrom(raise(agent, 1)));
  expect((await run.call('inbox', {})).items.map(({ id }) => id)).toEqual(ids);
  expect(new Set((await run.call('audit.list', {})).records.map(({ actor }) => actor))).toEqual(
    new Set(['agent:aaaaaaaa']),
  );
  expect(await codeOf(agent.call('wait', { request: ids[0], timeout: 0 }))).toBe('not-found');
});

test('an invite is approved once, by the owner only, and is not shown to the agent', async () => {
  const { status, stdout, stderr } = await alice.cli(['invite', '--json'], { as: 'agent' });
  expect(status).toBe(4);
  const [, id] = /card (\w+)/.exec(stdout + stderr);
  expect(await codeOf(agent.call('approve', { id }))).toBe('owner-only');
  for (const standing of [{ always: true }, { for: '1h' }])
    expect(await codeOf(alice.call('approve', { id, ...standing }))).toBe('invalid-input');
  const { invite } = (await alice.call('approve', { id })).result;
  const seen = [
    await agent.call('wait', { request: id }),
    await agent.call('inbox', { all: true }),
    await agent.call('audit.list', {}),
  ];
  expect(seen[0].outcome).toBe('done');
  expect(JSON.stringify(seen)).not.toContain(invite);
});

test.each([
  [
    'setting',
    'config.set',
    { key: 'limits.disclosurePercent', value: 90 },
    () => alice.call('config.set', { key: 'limits.disclosurePercent', value: 10 }),
  ],
  [
    'peer',
    'peers.set',
    { peer: 'bob', level: 'friend' },
    () => alice.call('peers.set', { peer: 'bob', level: 'trusted' }),
  ],
  [
    "rule's peer",
    'rules.add',
    { effect: 'allow', kind: 'budget', pattern: 'club', peer: 'bob', for: '1h' },
    () => alice.call('peers.set', { peer: 'bob', level: 'trusted' }),
  ],
  [
    'file under a label',
    'label',
    { path: 'club', sensitivity: 'public' },
    () => alice.write('club/password.md', 'It is now nougat.'),
  ],
  [
    'set of files under a label',
    'label',
    { path: 'diary', sensitivity: 'friends' },
    () => alice.write('diary/new.md', 'Not on the card.'),
  ],
  ['pause', 'resume', {}, () => alice.call('pause')],
])('a changed %s fails the approval, and asking again works', async (_what, method, input, change) => {
  const stale = await cardFrom(agent.call(method, input));
  await change();
  expect(await codeOf(alice.call('approve', { id: stale }))).toBe('target-changed');
  expect(await codeOf(agent.call('wait', { request: stale }))).toBe('target-changed');
  await alice.indexed();
  const id = await cardFrom(agent.call(method, input));
  expect((await alice.call('approve', { id })).card.state).toBe('done');
});

test('an agent may add a deny or an ask and tighten a label, but undo neither', async () => {
  for (const effect of ['deny', 'ask']) {
    const { rule } = await agent.call('rules.add', { effect, kind: 'read', pattern: 'diary' });
    expect(rule).toMatchObject({ effect, author: 'agent' });
    const id = await cardFrom(agent.call('rules.remove', { id: rule.id }));
    await alice.call('rules.remove', { id: rule.id });
    expect(await codeOf(alice.call('approve', { id }))).toBe('target-changed');
  }
  await agent.call('label', { path: 'open', sensitivity: 'private' });
  await cardFrom(agent.call('label', { path: 'open', sensitivity: 'public' }));
  expect((await alice.indexed()).files.find(({ path }) => path === 'open/hours.md').sensitivity).toBe(
    'private',
  );
});

test.each([
  ['config.set', { key: 'limits.requestPerMinute', value: 5 }, 'limits.requestPerMinute'],
  ['rules.add', { effect: 'deny', kind: 'read', pattern: 'club', pear: 'bob' }, 'pear'],
])('a misspelt key in %s is named', async (method, input, key) => {
  for (const client of [alice, agent])
    expect(await failureOf(client.call(method, input))).toMatchObject({
      code: 'invalid-input',
      message: expect.stringContaining(key),
    });
});
