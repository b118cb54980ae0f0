import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { newId } from '../../../src/system/random-id.ts';
import { cardFrom, cardOn, codeOf, freeze } from '../access/support.js';
import { signingFriend } from '../../support/signing-peer.js';
import { activate, fromGitHub, logOf, outcomesOf, pullRequest, startListening } from '../triggers/support.js';
import { draftOf, install } from './support.js';

const FOUR = 'export default () => 4;';
const RAN = { outcome: 'answered', content: { output: 4 } };
let alice, bob, agent;

beforeAll(async () => {
  alice = await startListening();
  bob = await signingFriend('bob', alice);
  agent = await alice.connectAsAgent();
});
afterAll(() => Promise.all([bob?.stop(), alice?.remove()]));

async function newTool() {
  const name = `tool-${newId(4)}`;
  await install(alice, name, FOUR);
  return name;
}

/** Returns the function that sends Bob's request. Each call is a retry of the same one. */
function task(tool) {
  const body = { request: newId(8), tool, input: {} };
  return () => bob.send({ intent: 'task.submit', body });
}

const callOwn = (client, tool) => client.call('task', { peer: 'self', tool, input: {} });
const rule = async (effect, pattern, peer) =>
  (await alice.call('rules.add', { effect, kind: 'task.submit', pattern, peer })).rule;
const cardFor = async (tool) =>
  (await alice.call('inbox')).items.find(({ kind, call }) => kind === 'request' && call.input.tool === tool);
const listed = async (name) => (await alice.call('tools.list')).tools.find((tool) => tool.name === name);

async function held(tool) {
  const retry = task(tool);
  expect(await retry()).toMatchObject({ outcome: 'pending' });
  return { retry, id: (await cardFor(tool)).id };
}

describe.each(['tools.disable', 'tools.remove'])('after %s', (method) => {
  const retire = (name) => alice.call(method, { name });

  test('the tool is "not found" to everyone, with no card, and other tools still run', async () => {
    const [name, other] = [await newTool(), await newTool()];
    for (const tool of [name, other]) await rule('allow', tool, 'bob');
    const earlier = task(name);
    expect(await earlier()).toMatchObject(RAN);
    await retire(name);
    for (const send of [earlier, task(name), task('never-there')])
      expect(await send()).toEqual({ outcome: 'not-found' });
    for (const client of [agent, alice]) expect((await callOwn(client, name)).outcome).toBe('not-found');
    expect(await cardFor(name)).toBeUndefined();
    expect(await task(other)()).toMatchObject(RAN);
    expect(await codeOf(retire('never-there'))).toBe('not-found');
  });

  test('a waiting card cannot be approved', async () => {
    const name = await newTool();
    const { retry, id } = await held(name);
    await retire(name);
    expect(await codeOf(alice.call('approve', { id, always: true }))).toBe('target-changed');
    expect(await retry()).toMatchObject({ outcome: 'error', code: 'target-changed' });
    await install(alice, name, FOUR);
    expect(await task(name)()).toMatchObject({ outcome: 'pending' });
  });

  test('an approved card runs nothing but the very tool that it showed, once that is back', async () => {
    const name = await newTool();
    const { retry, id } = await held(name);
    await alice.call('approve', { id });
    await retire(name);
    expect(await retry()).toMatchObject({ outcome: 'error', code: 'target-changed' });
    await install(alice, name, 'export default () => 5;');
    expect(await retry()).toMatchObject({ outcome: 'error', code: 'target-changed' });
    await install(alice, name, FOUR);
    expect(await retry()).toMatchObject(RAN);
    await retire(name);
    expect(await retry()).toMatchObject({ outcome: 'error', code: 'target-changed' });
  });

  test('the output of a call that was under way does not leave', async () => {
    const name = await newTool();
    const { retry, id } = await held(name);
    await alice.call('approve', { id });
    const thaw = freeze(await alice.pidOf('tools'));
    const reply = retry();
    try {
      await expect.poll(() => cardOn(alice, id)).toMatchObject({ state: 'running' });
      await retire(name);
    } finally {
      thaw();
    }
    expect(await reply).toEqual({ outcome: 'not-found' });
  });

  test("a trigger's delivery fails and the owner is told, and a replay runs once the tool is back", async () => {
    const name = await newTool();
    await activate(alice, name, { tool: name });
    await fromGitHub(alice, name, pullRequest('One'));
    expect(await outcomesOf(alice, name)).toEqual(['ran']);
    await retire(name);
    await fromGitHub(alice, name, pullRequest('Two'));
    const failed = (await logOf(alice, name)).at(-1);
    expect((await alice.call('inbox')).items).toContainEqual(
      expect.objectContaining({
        summary: `The trigger ${name} could not do its work.`,
        reason: expect.stringContaining('not-found'),
      }),
    );
    await install(alice, name, FOUR);
    await alice.call('triggers.replay', { delivery: String(failed.number) });
    if (method === 'tools.remove') {
      // The trigger's grant went with the tool.
      await expect.poll(() => cardFor(name)).toMatchObject({ asker: `trigger:${name}` });
      await alice.call('approve', { id: (await cardFor(name)).id });
    }
    expect(await outcomesOf(alice, name)).toEqual(['ran', 'failed', 'ran']);
  });
});

test('an agent disables at once, and the rules hold again when the owner enables', async () => {
  const name = await newTool();
  await rule('allow', name, 'bob');
  await agent.call('tools.disable', { name });
  expect((await agent.call('tools.add', draftOf(name, FOUR))).tool.isEnabled).toBe(false);
  expect(await task(name)()).toEqual({ outcome: 'not-found' });
  await alice.call('tools.enable', { name });
  expect(await task(name)()).toMatchObject(RAN);
});

test('an agent removes only through a card, which is bound to the code that it showed', async () => {
  const name = await newTool();
  const stale = await cardFrom(agent.call('tools.remove', { name }));
  await install(alice, name, 'export default () => 5;');
  expect(await codeOf(alice.call('approve', { id: stale }))).toBe('target-changed');
  const id = await cardFrom(agent.call('tools.remove', { name }));
  expect(await listed(name)).toMatchObject({ isEnabled: true });
  await alice.call('approve', { id });
  expect(await listed(name)).toBeUndefined();
  expect(await codeOf(alice.call('tools.show', { name }))).toBe('not-found');
});

test("a new tool under a removed one's name gets its restrictions, but not its grants", async () => {
  const name = await newTool();
  await alice.call('approve', { id: (await held(name)).id, always: true });
  await rule('deny', name, 'agent');
  expect(await task(name)()).toMatchObject(RAN);
  await alice.call('tools.remove', { name });
  await install(alice, name, 'export default () => "something else";');
  expect(await task(name)()).toMatchObject({ outcome: 'pending' });
  expect((await callOwn(agent, name)).outcome).toBe('denied');
});
