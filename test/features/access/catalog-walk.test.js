import { readFileSync } from 'node:fs';
import Ajv from 'ajv';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { z } from 'zod';
import { TARGETS } from '../../../src/core/tables.ts';
import { METHODS } from '../../../src/protocol/catalog/catalog.ts';
import { jsonSchemaOf } from '../../../src/protocol/catalog/open-rpc.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { sampleInput, secretFor } from './sample-input.js';
import { cardFrom, cardOn, failureOf, filesHolding } from './support.js';

/** Adding a name here opens a method to every program that runs as the owner's user. */
const OPEN_TO_AGENTS = {
  allowed: [
    'audit.list',
    'check.command',
    'check.read',
    'check.write',
    'file.chunk',
    'file.claim',
    'file.written',
    'health',
    'inbox',
    'models',
    'pause',
    'rpc.discover',
    'rules.list',
    'runs.diff',
    'runs.follow',
    'runs.list',
    'runs.send',
    'runs.stop',
    'status',
    'toolcall.decide',
    'tools.add',
    'tools.disable',
    'tools.list',
    'tools.show',
    'triggers.add',
    'triggers.list',
    'triggers.pause',
    'vault.status',
    'wait',
  ],
  conditional: ['ask', 'get', 'label', 'list', 'pass', 'quote', 'rules.add', 'task'],
};
/** These read something that only their own tests set up. */
const CHECKED_ELSEWHERE = [
  'runs.diff',
  'runs.follow',
  'file.chunk',
  'file.claim',
  'file.written',
  'triggers.test',
  'forges.try',
];
const RECORDS_OF_ASKING = /^(audit|checkpoints$|cards$)/;
/** The node sums up those records on a timer. */
const isNoDigest = ({ key }) => key !== 'awayCounts';

let alice, bob, agent, real;

beforeAll(async () => {
  const files = {
    'diary/may.md': 'The safe is behind the painting.',
    'taxes/due.md': 'Taxes are due in May.',
  };
  [alice, bob] = await Promise.all([TestNode.start({ files }), TestNode.start({ name: 'bob' })]);
  await bond(alice, bob);
  agent = await alice.connectAsAgent();
  const { rule } = await alice.call('rules.add', { effect: 'deny', kind: 'read', pattern: 'taxes' });
  const { assertion } = await alice.call('assertions.add', { peer: 'bob', path: 'taxes' });
  const manifest = { name: 'checklist', description: 'Nothing.', input: {}, output: {} };
  await alice.call('tools.add', { manifest, code: 'export default () => 1;' });
  await alice.call('triggers.add', { name: 'reviews', source: 'github', note: 'New.' });
  const delivery = {
    id: 'one',
    trigger: 'reviews',
    event: 'push',
    subject: null,
    outcome: 'inactive',
    reason: '',
  };
  alice.withStore(({ deliveries }) => deliveries.add(delivery));
  // Things that exist on the node, keyed as sampleInput says. A conditional method needs values that loosen.
  real = {
    peer: 'bob',
    path: 'diary/may.md',
    pattern: 'diary',
    effect: 'allow',
    sensitivity: 'public',
    operation: 'summary.read',
    'backup out': '/nonexistent/backup',
    'forges.add workspace': '/nonexistent/shop',
    'forges.remove workspace': '/nonexistent/shop',
    'forges.try workspace': '/nonexistent/shop',
    'agents.try name': 'qwen',
    'agents.try workspace': '/nonexistent/shop',
    'triggers.try name': 'reviews',
    'get out': '/nonexistent/copy.md',
    'workspace path': bob.vault,
    cwd: bob.vault,
    'setup.undo file': '/nonexistent/settings.json',
    'config.set value': 120,
    delivery: 'one',
    'refer to': 'bob',
    'review.record sequence': 1,
    'review.change change': { method: 'label', input: { path: 'diary', sensitivity: 'friends' } },
    'rule id': rule.id,
    'assertion id': assertion.id,
    'card id': await cardFrom(agent.call('invite', { level: 'trusted' })),
  };
  real['approve id'] = real['wait request'] = real['card id'];
  real['wait timeout'] = 0;
  real['invites.cancel id'] = (await alice.call('invite')).id;
});
afterAll(() => removeAll(alice, bob));

async function everything() {
  const tables = alice.withStore(({ database }) =>
    database
      .all("select name from sqlite_schema where type = 'table'")
      .filter(({ name }) => !RECORDS_OF_ASKING.test(name))
      .map(({ name }) => [name, database.all(`select * from "${name}"`).filter(isNoDigest)]),
  );
  const { processes } = await alice.call('status');
  return { ...Object.fromEntries(tables), key: readFileSync(alice.home.key, 'utf8'), processes };
}

const namesWhere = (access) =>
  METHODS.flatMap(([name, { agents }]) => (agents === access ? name : [])).toSorted();

test('only the listed methods are open to agents', () => {
  expect({ allowed: namesWhere('allowed'), conditional: namesWhere('conditional') }).toEqual(OPEN_TO_AGENTS);
});

test('a method for which no input can be made says what to add', () => {
  const method = { input: z.strictObject({ code: z.string().regex(/^\d{6}$/) }) };
  expect(() => sampleInput('pair', method, {})).toThrow('Add "pair code"');
  expect(sampleInput('pair', method, { 'pair code': '123456' })).toEqual({ code: '123456' });
});

test.each(METHODS.filter(([, { agents }]) => agents !== 'allowed'))(
  '%s from an agent takes no effect',
  async (name, method) => {
    const input = sampleInput(name, method, real);
    const before = await everything();
    const { code, card, message } = await failureOf(agent.call(name, input));
    const advice = `${JSON.stringify(input)}: ${message} If the input is at fault, add "${name} FIELD" to the real values.`;
    expect(code, advice).toBe(method.agents === 'refused' ? 'owner-only' : 'approval-required');
    expect(await everything()).toEqual(before);
    expect(await cardOn(alice, real['card id'])).toMatchObject({ state: 'pending' });
    for (const field of method.secrets ?? [])
      expect(filesHolding(alice.home.root, secretFor(name, field))).toEqual([]);
    if (method.agents === 'refused') return;
    expect(Object.keys(TARGETS)).toContain(method.target);
    expect(await cardOn(alice, card)).toMatchObject({
      state: 'pending',
      asker: 'agent',
      call: { method: name },
      needs: method.secrets ?? [],
    });
    // Keeps the agent under its cap, however long the catalog grows.
    await alice.call('deny', { id: card });
  },
);

test('a key pasted into a question is not kept on its card', async () => {
  const key = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  await cardFrom(agent.call('ask', { peer: 'bob', question: `Does the token ${key} suit marmalade?` }));
  expect(filesHolding(alice.home.root, key)).toEqual([]);
  expect(filesHolding(alice.home.root, 'suit marmalade')).not.toEqual([]);
});

test.each([
  ['down', {}, 'stop the node'],
  [
    'config.set',
    { key: 'notify.desktop', value: true },
    'change a setting: setting "Desktop notifications", value true',
  ],
  ['tokens.revoke', { name: '--a' }, 'end a token, and the connections that it opened: name "--a"'],
])('the card for %s is titled in words, and holds the exact call', async (method, input, words) => {
  const id = await cardFrom(agent.call(method, input));
  expect(await cardOn(alice, id)).toMatchObject({
    summary: `An agent wants to ${words}`,
    call: { method, input },
  });
  await alice.call('deny', { id });
});

test('an agent that would change the vault is told at once what the owner must do', async () => {
  expect(await failureOf(agent.call('config.set', { key: 'vault', value: bob.vault }))).toMatchObject({
    code: 'owner-only',
    hint: expect.stringContaining('nuncio config set vault'),
  });
  await alice.call('deny', { id: await cardFrom(agent.call('config.set', { key: 'name', value: 'al' })) });
});

async function callCheckingOutput(name) {
  const method = Object.fromEntries(METHODS)[name];
  const output = await alice.call(name, sampleInput(name, method, real));
  const validate = new Ajv({ strict: false, validateFormats: false }).compile(
    jsonSchemaOf(method.output, 'output'),
  );
  validate(output);
  expect(validate.errors, name).toBeNull();
}

test.each(
  METHODS.flatMap(([name, { isRead, target }]) =>
    isRead && !target && !CHECKED_ELSEWHERE.includes(name) ? name : [],
  ),
)('the output of %s matches its schema', callCheckingOutput);

test.each([
  'config.set',
  'invite',
  'invites.cancel',
  'label',
  'rules.add',
  'assertions.remove',
  'rules.remove',
  'peers.set',
  'approve',
  'pause',
  'resume',
  'revoke',
  'passphrase.change',
])('%s from the owner shows in the same comparison, and its output matches its schema', async (name) => {
  real['approve secrets'] = {};
  const before = await everything();
  await callCheckingOutput(name);
  if (name === 'passphrase.change') expect(readFileSync(alice.home.key, 'utf8')).not.toBe(before.key);
  else expect(await everything()).not.toEqual(before);
});
