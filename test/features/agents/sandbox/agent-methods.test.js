import { readdirSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestNode } from '../../../support/node.js';

const CREDENTIAL = 'plain words that no redaction would catch';
let node;

beforeAll(async () => {
  node = await TestNode.start();
});
afterAll(() => node.remove());

const listed = async (name) => (await node.call('agents.list')).agents.find((each) => each.name === name);

function filesHolding(text) {
  return readdirSync(node.home.root, { recursive: true })
    .map((path) => join(node.home.root, path))
    .filter(
      (path) => statSync(path, { throwIfNoEntry: false })?.isFile() && readFileSync(path).includes(text),
    );
}

test('a change to a preset keeps the rest of it, and removing brings it back', async () => {
  const shipped = await listed('qwen');
  await node.call('agents.add', { name: 'qwen', host: ['127.0.0.1:8080', 'Models.Example'], env: ['A=b=c'] });
  expect(await listed('qwen')).toEqual({
    ...shipped,
    credentialHost: null,
    hosts: ['127.0.0.1:8080', 'models.example:443'],
    variables: [...shipped.variables, 'A'],
  });
  await node.call('agents.remove', { name: 'qwen' });
  expect(await listed('qwen')).toEqual(shipped);
});

test('a credential is kept in one private file, never shown, and removed with its agent', async () => {
  const added = await node.cli([
    'agents',
    'add',
    'mine',
    '--command',
    'mine "two words"',
    '--credential-variable',
    'KEY',
    '--json',
  ]);
  expect(added.json).toMatchObject({ command: ['mine', 'two words'], hasCredential: false });
  const stored = await node.cli(['agents', 'credential', 'mine'], { input: `${CREDENTIAL}\r\n` });
  expect(stored.stdout).toContain('KEY (stored)');
  expect(JSON.stringify([stored.stdout, stored.stderr, await listed('mine')])).not.toContain(CREDENTIAL);
  const files = filesHolding(CREDENTIAL);
  expect(files.map((file) => [readFileSync(file, 'utf8'), statSync(file).mode & 0o777])).toEqual([
    [CREDENTIAL, 0o600],
  ]);
  await node.call('agents.remove', { name: 'mine' });
  expect(filesHolding(CREDENTIAL)).toEqual([]);
  await expect(node.call('agents.remove', { name: 'mine' })).rejects.toMatchObject({ code: 'not-found' });
});

test('a mount may not overlap the home or the vault', async () => {
  const link = join(node.folder, 'link');
  symlinkSync(node.vault, link);
  const add = (folder) => node.call('agents.add', { name: 'codex', mount: [folder] });
  for (const folder of [node.folder, node.home.root, node.home.run, node.vault, link, 'relative'])
    await expect(add(folder)).rejects.toMatchObject({ code: 'invalid-input' });
  expect((await add(import.meta.dirname)).mounts).toEqual([import.meta.dirname]);
});

test.each([
  { name: 'new' },
  { command: 'an "open quote' },
  { host: ['https://models.example/v1'] },
  { host: ['*.example'] },
  { host: ['models.example:70000'] },
  { host: ['localhost:8080'] },
  { env: ['ANTHROPIC_API_KEY=key'] },
])('%j is refused', async (input) => {
  await expect(node.call('agents.add', { name: 'claude', ...input })).rejects.toMatchObject({
    code: 'invalid-input',
  });
});

test('an agent can use none of these methods', async () => {
  const agent = await node.connectAsAgent();
  const name = 'claude';
  await expect(agent.call('agents.list', {})).rejects.toMatchObject({ code: 'owner-only' });
  const acts = { add: { name }, remove: { name }, credential: { name, credential: CREDENTIAL } };
  for (const [verb, input] of Object.entries(acts))
    await expect(agent.call(`agents.${verb}`, input)).rejects.toMatchObject({ code: 'approval-required' });
  agent.close();
  expect(filesHolding(CREDENTIAL)).toEqual([]);
});
