// A file size limit of zero makes every write of the Core fail, and needs no root.
import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import {
  addScriptedAgent,
  addWorkspace,
  eventually,
  inCopy,
  runOn,
} from '../features/agents/runs/support.js';
import { signingFriend, summaryRead } from '../support/signing-peer.js';
import { activate, fromGitHub, notesOf, pullRequest, startListening } from '../features/triggers/support.js';

let alice, carol, core;

async function whileFull(work) {
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${core}`, `--fsize=${bytes}:`]);
  limit(0);
  try {
    await work();
  } finally {
    limit('unlimited');
  }
  expect(await alice.pidOf('core')).toBe(core);
}

const quoting = { request: 'a'.repeat(16), path: 'shared/cabin.md', question: 'sauna' };
const quote = () => carol.send({ intent: 'snippet.read', body: quoting });

beforeAll(async () => {
  alice = await startListening();
  alice.write('shared/cabin.md', 'The sauna takes an hour to heat.');
  await alice.indexed();
  await alice.call('label', { path: 'shared', sensitivity: 'friends' });
  carol = await signingFriend('carol', alice);
  core = await alice.pidOf('core');
});
afterAll(() => Promise.all([carol?.stop(), alice?.remove()]));

test('nothing leaves and nothing is acknowledged until there is room', async () => {
  await activate(alice, 'notes');
  expect((await quote()).outcome).toBe('pending');
  const [card] = (await alice.call('inbox')).items;
  await alice.call('approve', { id: card.id });
  const question = summaryRead('How long does the sauna take?');
  const deliver = () => fromGitHub(alice, 'notes', pullRequest('Kept'), { id: 'one' });
  const addRule = () => alice.call('rules.add', { effect: 'deny', kind: 'command', pattern: 'rm' });

  await whileFull(async () => {
    const before = await alice.audit();
    expect(await Promise.all([carol.send(question), quote()])).toEqual([undefined, undefined]);
    expect(await deliver()).toMatch(/^503/);
    await expect(addRule()).rejects.toMatchObject({
      code: 'disk-full',
      hint: expect.stringContaining('Make room'),
    });
    await expect(alice.call('key.rotate')).rejects.toMatchObject({ code: 'disk-full' });
    expect(await alice.audit()).toEqual(before);
  });

  for (const { content } of [await carol.send(question), await quote()]) {
    expect(content.answer).toContain('an hour');
    expect((await alice.audit()).map(({ left }) => left?.content)).toContainEqual(content);
  }
  expect(await deliver()).toBe('202 accepted');
  expect(await notesOf(alice, 'notes')).toEqual(['Kept']);
  await addRule();
  expect((await alice.call('audit.verify')).records).toBeGreaterThan(0);
});

test('a note saved meanwhile is indexed once there is room', async () => {
  await whileFull(async () => {
    alice.write('shared/boat.md', 'The rowing boat is in the shed.');
    await alice.indexed().catch(() => {});
  });
  const ask = async () => (await carol.ask('Where is the rowing boat?')).content?.answer;
  expect(await eventually(ask)).toContain('shed');
});

test('a run that ends meanwhile is recorded as ended once there is room', async () => {
  const workspace = await addWorkspace(alice, 'shop');
  await addScriptedAgent(alice);
  const endOnCue = 'touch started; until [ -e cue ]; do sleep 0.1; done; kill $PPID';
  const prompt = JSON.stringify([['child', endOnCue], ['hang']]);
  const { id } = await alice.call('run', { agent: 'scripted', workspace, prompt });
  await eventually(() => existsSync(inCopy(alice, id, 'started')));

  await whileFull(async () => {
    writeFileSync(inCopy(alice, id, 'cue'), '');
    await eventually(() => !existsSync(join(alice.home.run, 'runs', id, 'control.sock')));
  });
  await eventually(async () => (await runOn(alice, id)).state !== 'working');
  expect((await runOn(alice, id)).state).toBe('failed');
});
