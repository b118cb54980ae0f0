import { connect } from 'node:net';
import { jsonSchema } from '@json-schema-tools/meta-schema';
import { openrpcDocument } from '@open-rpc/meta-schema';
import Ajv from 'ajv';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { deriveOwnerKey } from '../../../src/identity/passphrase.ts';
import { RPC_LINE_BYTES } from '../../../src/protocol/limits.ts';
import { PASSPHRASE, TestNode } from '../../support/node.js';
import { codeOf, filesHolding } from './support.js';

let alice, ownerKey;

async function keyFrom(passphrase) {
  const { salt } = await (await alice.connectAsAgent()).call('session.salt', {});
  return deriveOwnerKey(passphrase, salt);
}

beforeAll(async () => {
  alice = await TestNode.start();
  ownerKey = await keyFrom(PASSPHRASE);
});
afterAll(() => alice.remove());

const request = (id, method, params) => ({ jsonrpc: '2.0', id, method, params });
const open = async (key) => (await alice.connectAsAgent()).call('session.open', { ownerKey: key });

/** Sends the lines in one write, and returns every line that comes back. */
async function exchange(...lines) {
  const socket = connect(alice.home.controlSocket).setEncoding('utf8');
  let received = '';
  socket.on('data', (text) => (received += text)).on('error', () => {});
  socket.end(lines.map((line) => `${typeof line === 'string' ? line : JSON.stringify(line)}\n`).join(''));
  await new Promise((resolve) => socket.on('close', resolve));
  return received
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line));
}

test('a connection can lower its role, but not raise it or claim another run', async () => {
  const client = await alice.connectAsOwner();
  expect(await client.call('peers.list', {})).toEqual({ peers: [] });
  expect(await client.call('session.lower', { run: 'aaaaaaaa' })).toEqual({ role: 'agent:aaaaaaaa' });
  expect(await codeOf(client.call('peers.list', {}))).toBe('owner-only');
  expect(await codeOf(client.call('session.open', { ownerKey }))).toBe('owner-only');
  expect(await client.call('session.lower', {})).toEqual({ role: 'agent:aaaaaaaa' });
  for (const each of [client, await alice.connectAsAgent()])
    expect(await codeOf(each.call('session.lower', { run: 'bbbbbbbb' }))).toBe('denied');
});

test('a lowering sent straight behind the opening holds', async () => {
  const client = await alice.connectAsAgent();
  const calls = [request(1, 'session.open', { ownerKey }), request(2, 'session.lower', { run: 'aaaaaaaa' })];
  expect((await exchange(...calls)).find(({ id }) => id === 2)).toMatchObject({
    result: { role: 'agent:aaaaaaaa' },
  });
  await Promise.all([client.call('session.open', { ownerKey }), client.call('session.lower', {})]);
  expect(await codeOf(client.call('peers.list', {}))).toBe('owner-only');
});

test('a batch is answered in order, and a notification acts without an answer', async () => {
  const batch = [
    request('a', 'status'),
    request(undefined, 'pause'),
    request(2, 'status'),
    request(3, 'constructor'),
    7,
  ];
  expect(await exchange(batch, request(undefined, 'status'), [request(undefined, 'status')])).toMatchObject([
    [
      { id: 'a', result: { isPaused: false } },
      { id: 2, result: { isPaused: true } },
      { id: 3, error: { code: -32_601 } },
      { id: null, error: { code: -32_600 } },
    ],
  ]);
});

test.each([
  ['{"jsonrpc":', -32_700],
  ['[]', -32_600],
  ['null', -32_600],
  ['{"jsonrpc":"1.0","id":1,"method":"status"}', -32_600],
  ['{"jsonrpc":"2.0","id":1,"method":"status","params":[1]}', -32_602],
])('%s gets error %i, and the connection goes on', async (line, code) => {
  const responses = await exchange(line, request('next', 'status'));
  expect(responses.find(({ id }) => id !== 'next').error.code).toBe(code);
  expect(responses.find(({ id }) => id === 'next').result.id).toBe(alice.id);
});

test('an oversized line is refused, and the node goes on', async () => {
  const client = await alice.connectAsAgent();
  expect(await codeOf(client.call('status', { padding: 'x'.repeat(RPC_LINE_BYTES + 100_000) }))).toBe(
    'frame-too-large',
  );
  expect((await alice.call('status')).id).toBe(alice.id);
});

test('"schema" is valid OpenRPC, and is what the node serves', async () => {
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
  // The meta-schema refers to this one both with and without its closing slash.
  ajv.addSchema([jsonSchema, { ...jsonSchema, $id: jsonSchema.$id.replace(/\/$/, '') }]);
  const validate = ajv.compile(openrpcDocument);
  const { json } = await alice.cli(['schema', '--json'], { as: 'agent' });
  validate(json);
  expect(validate.errors).toBeNull();
  expect(validate({ ...json, methods: [{ name: 'without params' }] })).toBe(false);
  expect(await alice.call('rpc.discover')).toEqual(json);
});

test('"shell" runs piped commands in its role, past a bad line, until "exit"', async () => {
  const input = `# A comment\r\nask self What's this\r\nnuncio config set name "Alice B"\r\nexit\r\nconfig set name Late\r\n`;
  expect((await alice.cli(['shell'], { input, as: 'agent' })).status).toBe(4);
  expect((await alice.call('status')).name).toBe('alice');
  expect(await alice.cli(['shell'], { input })).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('quotation mark'),
  });
  expect((await alice.call('status')).name).toBe('Alice B');
});

test('wrong passphrases wait, while the owner gets in', async () => {
  let answered = 0;
  const guesses = Array.from({ length: 30 }, (_, index) =>
    codeOf(open(Buffer.alloc(32, index).toString('base64url'))).finally(() => (answered += 1)),
  );
  await expect
    .poll(async () => (await alice.call('away', { peek: true })).wrongPassphrases, { timeout: 30_000 })
    .toBe(guesses.length);
  expect(await open(ownerKey)).toEqual({ role: 'owner' });
  expect(answered).toBeLessThan(guesses.length);
  expect(await Promise.race(guesses)).toBe('wrong-passphrase');
});

test('a new passphrase ends the old one and its sessions', async () => {
  const passphrase = 'a wholly different phrase';
  await alice.call('passphrase.change', { passphrase });
  expect(await codeOf(alice.call('peers.list'))).toBe('wrong-passphrase');
  expect(await open(await keyFrom(passphrase))).toEqual({ role: 'owner' });
  expect(await codeOf(open(ownerKey))).toBe('wrong-passphrase');
  expect(filesHolding(alice.home.root, passphrase)).toEqual([]);
});
