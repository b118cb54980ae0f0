import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, LAUNCHER, removeAll, TestNode } from '../../support/node.js';

let alice, bob;
const client = new Client({ name: 'test', version: '1' });
const call = async (name, input = {}) =>
  (await client.callTool({ name, arguments: input })).structuredContent;

beforeAll(async () => {
  const files = { 'key.md': 'The spare key is under the blue pot.' };
  [alice, bob] = await Promise.all([
    TestNode.start(),
    TestNode.start({ name: 'bob', files, labels: { '.': 'public' } }),
  ]);
  await bond(bob, alice);
  const env = {
    PATH: process.env.PATH,
    NUNCIO_HOME: alice.home.root,
    NUNCIO_PASSPHRASE_FILE: alice.passphraseFile,
  };
  await client.connect(new StdioClientTransport({ command: process.execPath, args: [LAUNCHER, 'mcp'], env }));
});
afterAll(() => Promise.all([client.close(), removeAll(alice, bob)]));

test('it offers a guide, and only what an agent can use', async () => {
  const names = (await client.listTools()).tools.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(['ask', 'wait', 'rules_add']));
  for (const name of ['approve', 'passphrase_change', 'toolcall_decide']) expect(names).not.toContain(name);
  expect(client.getInstructions()).toContain('Never route around a refusal');
  expect((await call('approve', { id: 'x' })).error.code).toBe('unknown-method');
  expect((await call('ask')).error.code).toBe('invalid-input');
});

test('a question to a peer is a card, despite the passphrase file, and is answered once approved', async () => {
  const { outcome, card, next } = await call('ask', { peer: 'bob', question: 'Where is the spare key?' });
  expect({ outcome, next }).toEqual({ outcome: 'pending', next: expect.stringContaining('"wait"') });
  await alice.call('approve', { id: card });
  expect((await call('wait', { request: card, timeout: 50 })).answer).toContain('blue pot');
});

test('a call over the limit is told to send less', async () => {
  expect(await call('ask', { peer: 'self', question: 'a'.repeat(11e6) })).toMatchObject({
    error: { code: 'frame-too-large' },
    next: 'Send less in one call.',
  });
});

test('it outlives a restart of the node', async () => {
  await alice.down();
  expect(await call('status')).toMatchObject({
    error: { code: 'not-running' },
    next: expect.stringContaining('nuncio up'),
  });
  await alice.up();
  expect((await call('status')).id).toBe(alice.id);
});
