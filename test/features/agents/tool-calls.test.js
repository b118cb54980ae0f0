import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { principalOf } from '../../../src/gate/principal.ts';
import { decideTask, standingOf } from '../../../src/gate/standing.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';

const [RUN, TRIGGERED] = ['aaaaaaaa', 'bbbbbbbb'];
let alice, bob, agent, workspace;

beforeAll(async () => {
  [alice, bob] = await Promise.all([TestNode.start(), TestNode.start({ name: 'bob' })]);
  await bond(bob, alice);
  workspace = join(alice.folder, 'project');
  mkdirSync(workspace);
  await alice.call('workspaces.add', { path: workspace });
  alice.withStore(({ runs }) => {
    const run = {
      agent: 'test',
      workspace,
      author: 'owner',
      parent: null,
      state: 'working',
      created: Date.now(),
      details: {},
    };
    runs.save({ ...run, id: RUN, triggerName: null });
    runs.save({ ...run, id: TRIGGERED, triggerName: 'review' });
  });
  agent = await alice.connectAsAgent();
});
afterAll(() => removeAll(alice, bob));

const command = (text) => ({ type: 'command', text });
const decide = (action, { as = agent, waitSeconds = 0 } = {}) =>
  as.call('toolcall.decide', { agent: 'test', cwd: workspace, actions: [action], waitSeconds });
const cardNamed = async (id) =>
  (await alice.call('inbox', { all: true })).items.find((card) => card.id === id);

async function connectAsRun(run) {
  const client = await alice.connectAsOwner();
  await client.call('session.lower', { run });
  return client;
}

test('a workspace may not overlap the home or the vault, nor hold the whole home folder', async () => {
  for (const path of [alice.folder, alice.vault, alice.home.run, homedir()]) {
    await expect(alice.call('workspaces.add', { path })).rejects.toMatchObject({ code: 'denied' });
  }
  expect((await alice.call('workspaces.list')).workspaces).toEqual([{ path: workspace, guard: 'cards' }]);
});

test('an edit is allowed, the vault is denied, and both are audited without their secrets', async () => {
  const key = `ghp_${'a1B2c3D4e5F6'.repeat(3)}`;
  expect((await decide({ type: 'write', path: 'a.ts', content: 'x' })).decision).toBe('allow');
  expect((await decide(command(`TOKEN=${key} ls ${alice.vault}`))).decision).toBe('deny');
  const records = (await alice.audit()).filter(({ intent }) => intent === 'toolcall');
  expect(records.map(({ decision }) => decision)).toEqual(['allow', 'deny']);
  expect(JSON.stringify(records)).not.toContain(key);
});

test('a waiting call goes on when the owner approves, and hears the note when they deny', async () => {
  for (const [answer, expected] of [
    ['approve', { decision: 'allow' }],
    ['deny', { decision: 'deny', reason: expect.stringContaining('Not today') }],
  ]) {
    const { card } = await decide(command('make deploy'));
    const waiting = decide(command('make deploy'), { waitSeconds: 60 });
    await decide(command('ls /nonexistent-barrier')).then((other) => alice.call('deny', { id: other.card }));
    await alice.call(answer, { id: card, ...(answer === 'deny' && { note: 'Not today.' }) });
    expect(await waiting).toMatchObject(expected);
  }
});

test('an approval that comes late covers one identical retry', async () => {
  const { card, decision } = await decide(command('make release'));
  expect(decision).toBe('pending');
  await alice.call('approve', { id: card });
  expect((await decide(command('make release now'))).decision).toBe('pending');
  const retries = await Promise.all([decide(command('make release')), decide(command('make release'))]);
  expect(retries.map((retry) => retry.decision)).toEqual(['allow', 'pending']);
});

test("a write's card shows the diff to the owner alone, and fails if the file or its link has changed", async () => {
  const write = { type: 'write', path: '.env', content: 'PORT=2\n' };
  writeFileSync(join(workspace, '.env'), 'PORT=1\n');
  const { card } = await decide(write);
  expect((await cardNamed(card)).shows[0].text).toContain('-PORT=1\n+PORT=2');
  expect(JSON.stringify(await agent.call('inbox', {}))).not.toContain('PORT=1');
  writeFileSync(join(workspace, '.env'), 'PORT=10\n');
  await expect(alice.call('approve', { id: card })).rejects.toMatchObject({ code: 'target-changed' });

  const second = await decide(write);
  await alice.call('approve', { id: second.card });
  rmSync(join(workspace, '.env'));
  symlinkSync(join(alice.folder, 'passphrase'), join(workspace, '.env'));
  expect((await decide(write)).decision).toBe('pending');
});

test("a run that a trigger started has none of the owner's allows, only its trigger's", async () => {
  const [plain, triggered] = [await connectAsRun(RUN), await connectAsRun(TRIGGERED)];
  await alice.call('rules.add', { effect: 'allow', kind: 'command', pattern: 'npm test' });
  expect((await decide(command('npm test'), { as: plain })).decision).toBe('allow');
  const { card } = await decide(command('npm test'), { as: triggered });
  expect((await alice.call('approve', { id: card, always: true })).rules).toMatchObject([
    { subject: 'trigger:review' },
  ]);
  for (let calls = 0; calls < 2; calls += 1)
    expect((await decide(command('npm test'), { as: triggered })).decision).toBe('allow');
  await agent.call('rules.add', { effect: 'deny', kind: 'command', pattern: 'npm test' });
  expect((await decide(command('npm test'), { as: triggered })).decision).toBe('deny');
});

test("a trigger's grant is not the agents', nor their allow for a tool the trigger's", async () => {
  const triggered = await connectAsRun(TRIGGERED);
  const { card } = await decide(command('cargo test'), { as: triggered });
  await alice.call('approve', { id: card, always: true });
  expect((await decide(command('cargo test a'), { as: triggered })).decision).toBe('allow');
  expect((await decide(command('cargo test a'))).decision).toBe('pending');

  await alice.call('rules.add', { effect: 'allow', kind: 'task.submit', pattern: '.', peer: 'agent' });
  const verdictFor = (asker) =>
    alice.withStore((store) => decideTask(store, standingOf(store, principalOf(asker)), 'any').verdict);
  expect([`agent:${RUN}`, `agent:${TRIGGERED}`].map(verdictFor)).toEqual(['allow', 'approval-required']);
});

test('approve.from_cli lets an agent approve its own tool calls once, and nothing else', async () => {
  const [plain, triggered] = [await connectAsRun(RUN), await connectAsRun(TRIGGERED)];
  const refused = { code: 'owner-only' };
  const own = (await decide(command('make own'), { as: plain })).card;
  await expect(plain.call('approve', { id: own })).rejects.toMatchObject(refused);

  await alice.call('config.set', { key: 'approve.from_cli', value: true });
  const supervised = (await decide(command('make own'), { as: triggered })).card;
  const { card: invite } = await plain.call('invite', {}).catch((error) => error);
  await expect(triggered.call('approve', { id: supervised })).rejects.toMatchObject(refused);
  await expect(agent.call('approve', { id: own })).rejects.toMatchObject(refused);
  await expect(plain.call('approve', { id: invite })).rejects.toMatchObject(refused);
  await expect(plain.call('approve', { id: own, always: true })).rejects.toMatchObject(refused);
  expect((await plain.call('approve', { id: own })).card).toMatchObject({ decidedBy: `agent:${RUN}` });
  expect((await decide(command('make own'), { as: plain })).decision).toBe('allow');
});

test("an agent's question to a peer needs an approval or a rule", async () => {
  const ask = () => agent.call('ask', { peer: 'bob', question: 'Any news?' });
  const { code, card } = await ask().catch((error) => error);
  expect(code).toBe('approval-required');
  await alice.call('approve', { id: card, always: true });
  expect((await ask()).outcome).toBe('not-found');
  await agent.call('rules.add', { effect: 'deny', kind: 'question', pattern: '*' });
  await expect(ask()).rejects.toMatchObject({ code: 'denied' });
});

test('check explains and changes nothing, and a pause denies even an edit', async () => {
  const before = await alice.audit();
  const checked = await alice.cli(['check', 'command', 'npm test', '--cwd', workspace, '--json'], {
    as: 'agent',
  });
  expect(checked).toMatchObject({ status: 0, json: { decision: 'deny', rules: [expect.any(String)] } });
  expect(await alice.audit()).toEqual(before);
  await agent.call('pause', {});
  expect((await decide({ type: 'write', path: 'a.ts' })).decision).toBe('deny');
  await alice.call('resume');
  expect((await decide({ type: 'write', path: 'a.ts' })).decision).toBe('allow');
});
