import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { runMachine } from '../../src/machines/run.ts';
import { triggerMachine } from '../../src/machines/trigger.ts';
import { cardsOf, codeOf } from '../features/access/support.js';
import { addWorkspace, inCopy, runOn, settled, waitingCard } from '../features/agents/runs/support.js';
import { TestNode } from '../support/node.js';
import { upInProcess, watchTransitions } from '../support/transitions.js';
import { SECRET } from '../features/triggers/support.js';

const PUBLISH = ['ask', { toolCallId: 'publish', kind: 'execute', rawInput: { command: 'npm publish' } }];
const { notTaken } = watchTransitions();

let node, workspace, crashed;

const start = async (agent, ...steps) =>
  (await node.call('run', { agent, workspace, prompt: JSON.stringify(steps) })).id;
const send = (id, ...steps) => node.call('runs.send', { id, text: JSON.stringify(steps) });
const stop = async (id) => (await node.call('runs.stop', { id })).state;
const stateOf = async (id) => (await runOn(node, id)).state;
const reaches = (id, state) => expect.poll(() => stateOf(id)).toBe(state);

async function resume(id, ...steps) {
  await send(id, ...steps);
  return settled(node, id);
}

// Only a node in a process of its own can crash. The one that is watched starts from what it left.
beforeAll(async () => {
  node = await TestNode.start();
  workspace = await addWorkspace(node, 'shop');
  copyFileSync(
    join(import.meta.dirname, '../features/agents/runs/scripted-agent.js'),
    join(workspace, 'scripted.mjs'),
  );
  writeFileSync(join(workspace, 'mute.mjs'), 'process.stdin.resume();');
  writeFileSync(join(workspace, 'broken.mjs'), '');
  for (const name of ['scripted', 'mute', 'broken'])
    await node.call('agents.add', { name, command: `node ${workspace}/${name}.mjs` });
  crashed = { working: await start('scripted', PUBLISH), idle: await start('scripted') };
  await Promise.all([waitingCard(node, crashed.working), settled(node, crashed.idle)]);
  crashed.starting = await start('mute');
  await node.down('SIGKILL');
  await upInProcess(node);
});
afterAll(() => node?.remove());

test('a crash interrupts the runs that were busy, withdraws their cards and warns of each', async () => {
  const { starting, working, idle } = crashed;
  expect(await Promise.all([starting, working, idle].map(stateOf))).toEqual([
    'interrupted',
    'interrupted',
    'ended',
  ]);
  const cards = await cardsOf(node);
  const isWarnedOf = (id) => cards.some(({ summary }) => summary.startsWith(`Run ${id} `));
  expect([starting, working, idle].map(isWarnedOf)).toEqual([true, true, false]);
  expect(cards.filter(({ asker }) => asker === `agent:${working}`)).toMatchObject([{ state: 'void' }]);
  expect([await stop(starting), await stop(idle)]).toEqual(['interrupted', 'stopped']);
});

test('a run is stopped or fails as it starts', async () => {
  expect(await stop(await start('mute'))).toBe('stopped');
  await reaches(await start('broken'), 'failed');
});

test('a run goes on after each kind of end, and each end is on record', async () => {
  const id = crashed.working;
  expect((await resume(id, ['exitOn', 'exit'])).state).toBe('idle');
  writeFileSync(inCopy(node, id, 'exit'), '');
  await reaches(id, 'ended');
  expect((await resume(id, ['exitOn', 'exit'], ['hang'])).state).toBe('failed');
  expect((await resume(id)).state).toBe('idle');
  expect(await stop(id)).toBe('stopped');
  expect((await resume(id)).state).toBe('idle');
  await send(id, PUBLISH);
  const card = await waitingCard(node, id);
  expect((await node.call('runs.stop', { id })).cards).not.toContainEqual(card);
  const ends = (await node.audit()).filter(({ intent, asked }) => intent === 'run.end' && asked.run === id);
  expect(ends.map(({ responseType }) => responseType)).toEqual([
    'interrupted',
    'ended',
    'failed',
    'stopped',
    'stopped',
  ]);
});

test('a failure stops the children, and so does a stop after it', async () => {
  const parent = await start('scripted', ['nuncio', 'run', 'scripted', '--workspace', workspace, 'Hello']);
  const { cards } = await settled(node, parent);
  const child = (await node.call('approve', { id: cards[0].id })).result.id;
  await settled(node, child);
  await send(parent, ['exitOn', '.'], ['hang']);
  await reaches(child, 'stopped');
  expect((await resume(child)).state).toBe('idle');
  expect([await stop(parent), await stateOf(child)]).toEqual(['failed', 'stopped']);
});

test('a trigger goes through its life, and its work is checked whenever the owner enables or edits it', async () => {
  const agent = await node.connectAsAgent();
  const name = 'review';
  const definition = { name, source: 'github', agent: 'scripted', workspace, prompt: 'Look', replace: true };
  const steps = {
    agentEdits: () => agent.call('triggers.add', definition),
    ownerEdits: () => node.call('triggers.add', definition),
    enable: () => node.call('triggers.enable', { name }),
    pause: () => node.call('triggers.pause', { name }),
    secret: () => node.call('triggers.secret', { name, secret: SECRET }),
  };
  const story = `agentEdits:draft enable:needs-secret enable:needs-secret ownerEdits:needs-secret agentEdits:draft
    enable:needs-secret pause:paused enable:needs-secret secret:active enable:active ownerEdits:active pause:paused
    agentEdits:draft enable:active agentEdits:draft enable:active pause:paused enable:active`;
  for (const [step, state] of story.split(/\s+/).map((each) => each.split(':'))) {
    const result = await steps[step]();
    expect((result.trigger ?? result).state, step).toBe(state);
  }
  await node.call('workspaces.remove', { path: workspace });
  expect([await codeOf(steps.enable()), await codeOf(steps.ownerEdits())]).toEqual(['denied', 'denied']);
});

test('the node has taken every transition of the two machines', () => {
  expect(notTaken(runMachine, triggerMachine)).toEqual([]);
});
