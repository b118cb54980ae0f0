import { statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cardFrom, cardOn, codeOf, filesHolding } from '../access/support.js';
import { activate, fromGitHub, notesOf, pullRequest, SECRET, startListening } from './support.js';

let node, agent;
beforeAll(async () => {
  node = await startListening();
  agent = await node.connectAsAgent();
});
afterAll(() => node?.remove());

const stateOf = async (name) =>
  (await node.call('triggers.list')).triggers.find((each) => each.name === name).state;
const draft = (name, note, more) => agent.call('triggers.add', { name, source: 'github', note, ...more });

test('an agent drafts and pauses, its edit returns to draft, and only the owner makes it active', async () => {
  const name = 'cycle';
  const send = (title) => fromGitHub(node, name, pullRequest(title));
  await draft(name, '{{pull_request.title}}');
  await cardFrom(agent.call('triggers.enable', { name }));
  await cardFrom(agent.call('triggers.secret', { name, secret: SECRET }));
  expect(await stateOf(name)).toBe('draft');
  await node.call('triggers.enable', { name });
  expect([await stateOf(name), await send('No secret')]).toEqual(['needs-secret', '401 rejected']);
  await node.call('triggers.secret', { name, secret: SECRET });
  expect([await stateOf(name), await send('Active')]).toEqual(['active', '202 accepted']);
  expect(await notesOf(node, name)).toEqual(['Active']);
  await agent.call('triggers.pause', { name });
  expect([await stateOf(name), await send('Paused')]).toEqual(['paused', '202 inactive']);
  await node.call('triggers.enable', { name });
  await draft(name, 'Edited', { replace: true });
  expect([await stateOf(name), await send('Draft')]).toEqual(['draft', '202 inactive']);
  expect(await notesOf(node, name)).toEqual(['Active']);
});

test('a trigger that changed after its card was raised is not enabled by it', async () => {
  await draft('swap', 'Harmless');
  const id = await cardFrom(agent.call('triggers.enable', { name: 'swap' }));
  await draft('swap', 'Something else');
  await codeOf(node.call('approve', { id }));
  expect([(await cardOn(node, id)).state, await stateOf('swap')]).toEqual(['changed', 'draft']);
  await node.call('approve', { id: await cardFrom(agent.call('triggers.enable', { name: 'swap' })) });
  expect(await stateOf('swap')).toBe('needs-secret');
});

test('the name of a live trigger is refused, unless the caller says to replace it', async () => {
  await activate(node, 'live', { note: 'As it was' });
  const add = (...flags) =>
    node.cli(['triggers', 'add', 'live', '--source', 'github', '--note', 'Replaced', ...flags]);
  expect(await codeOf(draft('live', 'Overwritten'))).toBe('invalid-input');
  expect((await add()).stderr).toContain('--replace');
  await fromGitHub(node, 'live', pullRequest('One'));
  expect(await notesOf(node, 'live')).toEqual(['As it was']);
  expect((await add('--replace')).status).toBe(0);
  await fromGitHub(node, 'live', pullRequest('Two'));
  expect(await notesOf(node, 'live')).toEqual(['As it was', 'Replaced']);
  await node.call('triggers.pause', { name: 'live' });
  expect(await codeOf(draft('live', 'Overwritten'))).toBe('invalid-input');
});

test('a secret is never read by the rules of another source', async () => {
  await activate(node, 'source');
  expect(
    await codeOf(
      agent.call('triggers.add', { name: 'source', source: 'standard', note: 'x', replace: true }),
    ),
  ).toBe('invalid-input');
  expect(await stateOf('source')).toBe('active');
});

test('the command line sets one up, and its secret is in one private file and no output', async () => {
  const secret = 'typed-into-standard-input';
  await node.call('config.set', { key: 'webhooks.publicUrl', value: 'https://hooks.example.org/' });
  const results = [
    await node.cli([
      'triggers',
      'add',
      'typed',
      '--source',
      'github',
      '--event',
      'pull_request',
      '--note',
      'New',
    ]),
    await node.cli(['triggers', 'secret', 'typed', '--json'], { input: `${secret}\r\n` }),
    await node.cli(['triggers', 'enable', 'typed']),
  ];
  expect(results.map(({ status }) => status)).toEqual([0, 0, 0]);
  expect(results[0].stdout).toMatch(
    /https:\/\/hooks\.example\.org\/typed\n.*triggers secret typed\n.*triggers enable typed/,
  );
  expect(await fromGitHub(node, 'typed', pullRequest('One'), { secret })).toBe('202 accepted');
  const shown = [
    results.map(({ stdout, stderr }) => stdout + stderr),
    await node.audit(),
    await node.call('triggers.list'),
    await node.call('triggers.deliveries'),
  ];
  expect(JSON.stringify(shown)).not.toContain(secret);
  const files = filesHolding(node.home.root, secret);
  expect(files.map(dirname)).toEqual([join(node.home.root, 'secrets')]);
  expect(statSync(files[0]).mode & 0o777).toBe(0o600);
});

test('the old secret holds during the overlap, and no longer', async () => {
  const name = 'rotate';
  const send = (secret) => fromGitHub(node, name, { secret: secret.length }, { secret, event: 'ping' });
  await activate(node, name, undefined, 'the first');
  await node.call('triggers.secret', { name, secret: 'the second', overlap: '1h' });
  expect([await send('the first'), await send('the second')]).toEqual(['202 connected', '202 connected']);
  node.withStore(({ triggers }) => triggers.save({ ...triggers.get(name), overlapUntil: Date.now() - 1 }));
  expect(await send('the first')).toBe('401 rejected');
  await node.call('triggers.secret', { name, secret: 'the third' });
  expect([await send('the second'), await send('the third')]).toEqual(['401 rejected', '202 connected']);
  await node.call('triggers.remove', { name });
  expect(
    ['the first', 'the second', 'the third'].flatMap((secret) =>
      filesHolding(join(node.home.root, 'secrets'), secret),
    ),
  ).toEqual([]);
});
