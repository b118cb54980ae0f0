import { afterAll, beforeAll, expect, test } from 'vitest';
import { cardFrom, cardOn, codeOf, failureOf } from '../access/support.js';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { draftOf, install } from './support.js';

const KEY = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
const DICE = 'export default () => Math.random().toString(36).slice(2, 8);';
let alice, bob, agent;
const task = (tool, input = {}) => bob.call('task', { peer: 'alice', tool, input });
const wait = ({ request }, client = bob) => client.call('wait', { request, timeout: 100 });
const pending = async () => (await alice.call('inbox')).items;
const rule = (effect, kind, pattern) => alice.call('rules.add', { effect, kind, pattern });

beforeAll(async () => {
  const files = {
    'open/sauna.md': `The sauna heats in an hour. The sauna token is ${KEY} for now.`,
    'open/asked.md': 'The sauna cost a fortune.',
    'open/long.md': Array.from(
      { length: 30 },
      (_, n) => `Ferry number ${n} leaves from the north pier.`,
    ).join(' '),
    'diary.md': 'The sauna hides the safe.',
  };
  const labels = { open: 'friends', 'diary.md': 'private' };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels, settings: { 'limits.disclosureCharacters': 400 } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  agent = await alice.connectAsAgent();
});
afterAll(() => removeAll(alice, bob));

test('an agent drafts and disables, and only the owner enables what the card showed', async () => {
  await agent.call('tools.add', draftOf('dice', 'export default () => 4;'));
  for (const name of ['dice', 'missing']) expect(await task(name)).toMatchObject({ outcome: 'not-found' });
  expect(await pending()).toEqual([]);
  const stale = await cardFrom(agent.call('tools.enable', { name: 'dice' }));
  expect((await cardOn(alice, stale)).shows[0].text).toContain('() => 4');
  await agent.call('tools.add', draftOf('dice', DICE));
  expect(await codeOf(alice.call('approve', { id: stale }))).toBe('target-changed');
  await alice.call('approve', { id: await cardFrom(agent.call('tools.enable', { name: 'dice' })) });
  expect((await agent.call('tools.add', draftOf('dice', DICE))).tool.isEnabled).toBe(true);
  expect((await agent.call('tools.add', draftOf('dice', `${DICE}\n`))).tool.isEnabled).toBe(false);
  expect(await codeOf(alice.call('tools.enable', { name: 'dice', hash: '0'.repeat(12) }))).toBe(
    'target-changed',
  );
  await alice.call('tools.enable', { name: 'dice' });
});

test('an approved task runs once, and a retry gets the same outcome', async () => {
  const asked = await agent.call('task', { peer: 'self', tool: 'dice', input: { sides: 6 } });
  expect(asked.outcome).toBe('pending');
  expect((await cardOn(alice, asked.request)).shows[1]).toEqual({ title: 'Input', text: '{"sides":6}' });
  await alice.call('approve', { id: asked.request });
  const first = await wait(asked, agent);
  expect(first).toMatchObject({ outcome: 'answered', output: expect.any(String) });
  expect((await wait(asked, agent)).output).toBe(first.output);
});

test('a change to the tool voids its card, and "always" covers only that tool', async () => {
  await install(alice, 'other', DICE);
  const stale = await task('other');
  await install(alice, 'other', 'export default () => 1;');
  expect(await codeOf(alice.call('approve', { id: (await pending())[0].id }))).toBe('target-changed');
  expect(await codeOf(wait(stale))).toBe('target-changed');

  const asked = await task('dice');
  await alice.call('approve', { id: (await pending())[0].id, always: true });
  expect(await wait(asked)).toMatchObject({ outcome: 'answered' });
  expect(await task('dice')).toMatchObject({ outcome: 'answered' });
  expect(await task('other')).toMatchObject({ outcome: 'pending' });
  await rule('deny', 'task.submit', 'other');
  expect(await task('other')).toMatchObject({ outcome: 'denied' });
  expect(await codeOf(rule('deny', 'task.submit', 'mistyped'))).toBe('not-found');
  await rule('allow', 'task.submit', '.');
});

test('a tool is given only what its caller may be told, redacted and charged', async () => {
  const capabilities = { vault: [{ name: 'notes', query: '{topic}', passages: 8 }] };
  await install(alice, 'shout', 'export default (_, { vault }) => [...JSON.stringify(vault)].join("|");', {
    capabilities,
  });
  await rule('ask', 'summary.read', 'open/asked.md');
  const given = async (call) => (await call).output.replaceAll('|', '');
  const text = await given(task('shout', { topic: 'sauna' }));
  expect(text).toContain('heats in an hour');
  for (const withheld of [KEY, 'fortune', 'safe']) expect(text).not.toContain(withheld);
  expect(
    await given(alice.call('task', { peer: 'self', tool: 'shout', input: { topic: 'sauna' } })),
  ).toContain('safe');
  // Bob's node retries an earlier, pending task at a time of its own.
  expect(
    (await alice.audit()).findLast(({ asked, actor }) => asked?.tool === 'shout' && actor === 'peer'),
  ).toMatchObject({
    intent: 'task.submit',
    resources: ['open/sauna.md'],
    responseType: 'task',
  });

  await install(alice, 'thrower', 'export default () => { throw new Error("marmalade"); };', {
    capabilities,
  });
  const failure = await failureOf(task('thrower', { topic: 'ferry' }));
  expect(failure).toMatchObject({ code: 'tool-failed', message: expect.not.stringContaining('marmalade') });
  expect(
    (await failureOf(alice.call('task', { peer: 'self', tool: 'thrower', input: {} }))).message,
  ).toContain('marmalade');
  const { told, allowance } = (await alice.call('disclosures')).disclosures.find(
    ({ path }) => path === 'open/long.md',
  );
  expect((await alice.audit()).findLast(({ intent }) => intent === 'task.charge')).toMatchObject({
    peer: expect.any(String),
    resources: ['open/long.md'],
    sensitivity: 'friends',
    asked: { tool: 'thrower' },
  });
  expect(told).toBeGreaterThan(0);
  expect(told).toBeLessThanOrEqual(allowance);
});

test("a secret in a tool's output is redacted", async () => {
  await install(
    alice,
    'leaky',
    `export default () => ({ note: "Use ${KEY}", password: "hunter2!x", count: 3 });`,
  );
  const { output } = await task('leaky');
  expect(output.count).toBe(3);
  expect(JSON.stringify(output)).not.toMatch(/ghp_|hunter2/);
});
