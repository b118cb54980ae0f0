import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { RUN_LIMITS } from '../../../../src/protocol/runs.ts';
import { cardFrom, cardOn, cardsOf, codeOf, filesHolding } from '../../access/support.js';
import { TestNode } from '../../../support/node.js';
import {
  addScriptedAgent,
  addWorkspace,
  eventually,
  inCopy,
  runOn,
  settled,
  waitingCard,
} from './support.js';

const CREDENTIAL = 'plain words that look harmless';
const PUBLISH = { toolCallId: 'publish', kind: 'execute', rawInput: { command: 'npm publish' } };

let node, workspace;

beforeAll(async () => {
  node = await TestNode.start();
  workspace = await addWorkspace(node, 'shop');
  await addScriptedAgent(node, { credentialVariable: 'SCRIPTED_KEY', credentialIn: 'sandbox' });
  await node.call('agents.credential', { name: 'scripted', credential: CREDENTIAL });
});
afterEach(async () => {
  for (const { id } of (await node.call('runs.list')).runs) await node.call('runs.stop', { id });
});
afterAll(() => node?.remove());

const order = (...steps) => ({ agent: 'scripted', workspace, prompt: JSON.stringify(steps) });
const start = async (...steps) => (await node.call('run', order(...steps))).id;
const stateOf = async (id) => (await runOn(node, id)).state;

/** What a command of the run's own printed, inside its sandbox. */
async function within(id, ...words) {
  await node.call('runs.send', { id, text: JSON.stringify([['nuncio', ...words]]) });
  return JSON.parse((await settled(node, id)).said.at(-1));
}

async function childOf(id) {
  await within(id, 'run', 'scripted', '--workspace', workspace, 'Hello');
  const [card] = (await runOn(node, id)).cards;
  return (await node.call('approve', { id: card.id })).result.id;
}

test('the command line follows a run, and shows its text inertly', async () => {
  const words = ['run', 'scripted', '--workspace', 'shop', JSON.stringify([['say', 'Done\u001B[2J']])];
  const { status, stdout } = await node.cli(words, { cwd: node.folder });
  expect(stdout).toContain('│ Done\\u001b[2J');
  expect(status).toBe(0);
  const { json } = await node.cli([...words, '--json'], { cwd: node.folder });
  expect(json).toMatchObject({ state: 'idle', workspace });
  expect((await node.cli(['runs'])).stdout).toContain(json.id);
});

test('a request with only an id is judged by the earlier update, and text does not answer it', async () => {
  const id = await start(['announce', PUBLISH], ['ask', { toolCallId: 'publish' }]);
  const card = await waitingCard(node, id);
  expect(card.summary).toContain('npm publish');
  await node.call('runs.send', { id, text: 'yes' });
  expect(await cardOn(node, card.id)).toMatchObject({ state: 'pending', asker: `agent:${id}` });
  await node.call('approve', { id: card.id, always: true });
  expect((await settled(node, id)).said).toEqual(['allow_once', 'yes']);
  for (const { id: rule, kind } of (await node.call('rules.list')).rules)
    if (kind === 'command') await node.call('rules.remove', { id: rule });
});

test('a large write is judged, and one past the limit is refused without ending the run', async () => {
  const id = await start(
    ['askToWrite', join(workspace, 'big.txt'), 1_100_000],
    ['askToWrite', join(workspace, 'big.txt'), 4_100_000],
  );
  const { said, entries } = await settled(node, id);
  expect(said).toEqual(['allow_once', 'reject_once']);
  expect(entries.find(({ kind }) => kind === 'refusal').text).toContain('smaller pieces');
});

test('a read passes, a command that claims to be one asks, and no file method is offered', async () => {
  const read = { toolCallId: 'read', kind: 'read', locations: [{ path: join(workspace, 'agent.mjs') }] };
  const id = await start(
    ['ask', read],
    ['ask', { ...read, rawInput: { command: 'rm -r .' } }],
    ['request', 'fs/read_text_file', read.locations[0]],
  );
  await node.call('deny', { id: (await waitingCard(node, id)).id });
  expect((await settled(node, id)).said).toEqual(['allow_once', 'reject_once-32601']);
});

test('a stopped run writes no file afterwards, and its cards are withdrawn', async () => {
  const waitThenWrite = (name) => `touch ${name}.ready; until [ -e go ]; do sleep 0.02; done; touch ${name}`;
  const stopped = await start(['child', waitThenWrite('stopped')], ['ask', PUBLISH]);
  const left = await start(['child', waitThenWrite('left')], ['hang']);
  const card = await waitingCard(node, stopped);
  await eventually(
    () => existsSync(inCopy(node, stopped, 'stopped.ready')) && existsSync(inCopy(node, left, 'left.ready')),
  );
  expect(await node.call('runs.stop', { id: stopped })).toMatchObject({ state: 'stopped' });
  for (const id of [stopped, left]) writeFileSync(inCopy(node, id, 'go'), '');
  await eventually(() => existsSync(inCopy(node, left, 'left')));
  await setTimeout(200);
  expect(existsSync(inCopy(node, stopped, 'stopped'))).toBe(false);
  expect(await cardOn(node, card.id)).toMatchObject({ state: 'void' });
});

test('a run cannot approve a card, raise its role or claim another run', async () => {
  const [other, id] = [await start(['ask', PUBLISH]), await start()];
  const card = await waitingCard(node, other);
  const refusal = async (...words) => (await within(id, ...words)).error.code;
  expect(await refusal('approve', card.id)).toMatch(/^(owner-only|approval-required)$/);
  expect(await refusal('call', 'session.salt', '{}')).toBe('owner-only');
  expect(await refusal('call', 'session.lower', JSON.stringify({ run: other }))).toBe('denied');
  expect(await refusal('runs', 'stop', other)).toBe('not-found');
  expect(await refusal('runs', 'send', other, 'Hello')).toBe('not-found');
  expect(await refusal('runs', 'follow', other)).toBe('not-found');
  expect(await within(id, 'runs')).toEqual({ runs: [] });
  expect(await cardOn(node, card.id)).toMatchObject({ state: 'pending' });
});

test('what a run starts needs a card, keeps its workspace, is bounded in depth and stops with it', async () => {
  const parent = await start();
  await within(parent, 'run', 'scripted', '--workspace', await addWorkspace(node, 'other'), 'Hello');
  expect(await codeOf(node.call('approve', { id: (await runOn(node, parent)).cards[0].id }))).toBe('denied');
  node.withStore(({ runs }) => runs.save({ ...runs.get(parent), triggerName: 'review' }));
  const child = await childOf(parent);
  const grandchild = await childOf(child);
  expect(await runOn(node, grandchild)).toMatchObject({ parent: child, triggerName: 'review' });
  expect(await codeOf(childOf(grandchild))).toBe('denied');
  expect((await within(parent, 'runs')).runs.map(({ id }) => id)).toEqual([grandchild, child]);
  await node.call('runs.stop', { id: parent });
  expect([await stateOf(child), await stateOf(grandchild)]).toEqual(['stopped', 'stopped']);
});

test('an agent continues its own run, but not once the owner has stopped it', async () => {
  const agent = await node.connectAsAgent();
  const { id } = (await node.call('approve', { id: await cardFrom(agent.call('run', order())) })).result;
  await agent.call('runs.send', { id, text: 'More' });
  expect((await settled(node, id)).said).toEqual(['More']);
  await node.call('runs.stop', { id });
  expect(await codeOf(agent.call('runs.send', { id, text: 'More' }))).toBe('owner-only');
});

test('a run whose process has gone continues by loading its session', async () => {
  const id = await start(['report'], ['exitOn', 'exit']);
  await settled(node, id);
  writeFileSync(inCopy(node, id, 'exit'), '');
  await eventually(async () => (await stateOf(id)) === 'ended');
  await node.call('runs.send', { id, text: '[["report"]]' });
  const [first, second] = (await settled(node, id)).said.map((text) => JSON.parse(text));
  expect(first.mcpServers).toMatchObject([{ name: 'nuncio', args: ['mcp'] }]);
  expect(second).toEqual({ clientCapabilities: {}, loaded: 'one' });
});

test("the MCP server that a run is given reaches the node in the run's role", async () => {
  const { said, note } = await settled(node, await start(['mcp', 'runs_list']));
  expect(JSON.parse(JSON.parse(said[0] ?? note).result.content[0].text)).toEqual({ runs: [] });
});

test('no secret is stored, even one that spans chunks', async () => {
  const halves = ['ghp_a1B2c3D4e5F6', 'a1B2c3D4e5F6'.repeat(2)];
  const id = await start(['say', halves[0]], ['say', `${halves[1]} `], ['sayKey']);
  const [said] = (await settled(node, id)).said;
  expect(said).toMatch(/^\[[^\]]+\] I was given \[[^\]]+\] today\.$/);
  expect(filesHolding(node.home.root, halves.join(''))).toEqual([]);
});

test('an endless line fails its run alone', async () => {
  const id = await start(['longLine', RUN_LIMITS.lineCharacters + 100_000], ['hang']);
  expect(await settled(node, id)).toMatchObject({ state: 'failed', note: expect.stringContaining('limit') });
  expect((await settled(node, await start(['say', 'Fine']))).said).toEqual(['Fine']);
});

test('runs at once are bounded, and a pause stops them all and refuses new ones', async () => {
  const ids = await Promise.all(Array.from({ length: RUN_LIMITS.atOnce }, () => start(['hang'])));
  expect(await codeOf(start())).toBe('busy');
  await node.call('pause');
  for (const id of ids) expect((await settled(node, id)).state).toBe('stopped');
  expect(await codeOf(start())).toBe('paused');
  await node.call('resume');
  expect((await settled(node, await start())).state).toBe('idle');
});

test('removing a workspace stops its runs and refuses new ones', async () => {
  const id = await start(['hang']);
  await node.call('workspaces.remove', { path: workspace });
  expect((await settled(node, id)).state).toBe('stopped');
  expect(await codeOf(start())).toBe('denied');
  await node.call('workspaces.add', { path: workspace });
});

test.each([
  ['SIGTERM', 'stopped', 0],
  ['SIGKILL', 'interrupted', 1],
])('after %s a run is %s, and is not started again', async (signal, state, notices) => {
  const id = await start(['ask', PUBLISH]);
  await waitingCard(node, id);
  await node.restart(signal);
  expect(await runOn(node, id)).toMatchObject({ state, cards: [] });
  const told = (await cardsOf(node)).filter(({ kind, summary }) => kind === 'notice' && summary.includes(id));
  expect(told).toHaveLength(notices);
});
