import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { cardFrom, codeOf, filesHolding } from '../../features/access/support.js';
import { TestNode } from '../../support/node.js';

const PUBLIC = { host: 'desk.example', origin: 'https://desk.example' };
let alice, agent, token;

/** Not fetch, which cannot set Host. */
async function open(path, { body, as, ...headers } = {}) {
  const outgoing = request(alice.status.consoleUrl + path, {
    method: body === undefined ? 'GET' : 'POST',
    headers: { ...(as && { authorization: `Bearer ${as}` }), ...headers },
    agent: false,
  });
  outgoing.on('error', () => {}).end(typeof body === 'object' ? JSON.stringify(body) : body);
  return (await once(outgoing, 'response'))[0];
}
const send = async (path, options) => JSON.parse(await text(await open(path, options)));
const login = async (headers) => send('/login', { body: { ownerKey: await alice.ownerKey }, ...headers });

async function outcome(method, options, params = {}) {
  const { error } = await send('/rpc', { body: { jsonrpc: '2.0', id: 1, method, params }, ...options });
  return error ? (error.data ?? error).code : 'ok';
}

beforeAll(async () => {
  alice = await TestNode.start({ files: { 'note.md': 'Bread needs time.' } });
  agent = await alice.connectAsAgent();
  ({ token } = await login());
});
afterAll(() => alice?.remove());

test('the page comes from localhost with a strict policy and no CORS', async () => {
  expect(alice.status.consoleUrl).toMatch(/^http:\/\/localhost:\d+$/);
  const { statusCode, headers } = (await open('/')).resume();
  expect(statusCode).toBe(200);
  expect(headers['content-security-policy']).toMatch(/default-src 'none'.*frame-ancestors 'none'/);
  expect(headers['content-security-policy']).not.toContain('unsafe');
  expect(headers).toMatchObject({ 'x-content-type-options': 'nosniff', 'referrer-policy': 'no-referrer' });
  expect(headers).not.toHaveProperty('access-control-allow-origin');
  expect((await send('/cli.js')).error.code).toBe('not-found');
});

test('without a token nothing opens, not even what an agent may do', async () => {
  expect(await outcome('status', { as: token })).toBe('ok');
  for (const as of [undefined, 'made-up']) {
    expect(await outcome('status', { as })).toBe('signed-out');
    expect((await send('/events', { as })).error.code).toBe('signed-out');
    for (const path of ['/queues-pass', '/touch', '/enrolment', '/logout'])
      expect((await send(path, { as, body: {} })).error.code, path).toBe('signed-out');
  }
  expect(filesHolding(alice.home.root, token)).toEqual([]);
});

test('the cookie for the queue page opens no call', async () => {
  const [set] = (await open('/queues-pass', { as: token, body: {} })).resume().headers['set-cookie'];
  expect(set).toMatch(/Path=\/queues;.*HttpOnly; SameSite=Strict/);
  const cookie = set.split(';')[0];
  expect(await outcome('status', { cookie })).toBe('signed-out');
  expect(await outcome('status', { as: cookie.split('=')[1] })).toBe('signed-out');
});

test('Host and Origin are checked, and a token works only at its own origin', async () => {
  const { port, origin } = new URL(alice.status.consoleUrl);
  expect(await outcome('status', { as: token, origin })).toBe('ok');
  expect(await outcome('status', { as: token, host: `other.example:${port}` })).toBe('denied');
  for (const other of ['http://localhost:3000', 'null'])
    expect(await outcome('status', { as: token, origin: other })).toBe('denied');
  expect(await outcome('status', { as: token, host: `127.0.0.1:${port}` })).toBe('signed-out');
  const mapped = { host: 'localhost:8080', origin: 'http://localhost:8080' };
  expect(await outcome('status', { as: token, ...mapped })).toBe('signed-out');
  expect(await outcome('status', { as: (await login(mapped)).token, ...mapped })).toBe('ok');
});

test('a wrong key and a body that is too large or not JSON are refused', async () => {
  expect((await send('/login', { body: { ownerKey: 'wrong' } })).error.code).toBe('wrong-passphrase');
  expect((await send('/login', { body: 'x'.repeat(5000) })).error.code).toBe('frame-too-large');
  expect((await send('/login', { body: '{' })).error.code).toBe('malformed');
});

test('the audit names the session that approved', async () => {
  const id = await cardFrom(agent.call('invite', { level: 'friend' }));
  expect(await outcome('approve', { as: token }, { id })).toBe('ok');
  const [first] = (await alice.call('devices.list')).devices;
  const record = (await alice.audit()).findLast(({ intent }) => intent === 'approve');
  expect(record).toMatchObject({ actor: 'owner', session: first.id });
});

test('events tell of cards and changes but not of reads, and end with the session', async () => {
  const { token: as } = await login();
  const events = [];
  const lines = createInterface({ input: await open('/events', { as }) });
  lines.on('line', (line) => events.push(JSON.parse(line)));
  const ended = once(lines, 'close');
  for (const method of ['status', 'inbox', 'away', 'audit.list', 'devices.list'])
    expect(await outcome(method, { as })).toBe('ok');
  expect(await outcome('search', { as }, { question: 'bread' })).toBe('ok');
  await new Promise((resolve) => setTimeout(resolve, 1100));
  expect(new Set(events.map(({ type }) => type))).toEqual(new Set(['heartbeat']));

  const id = await cardFrom(agent.call('invite', { level: 'trusted' }));
  await expect
    .poll(() => events)
    .toEqual(expect.arrayContaining([{ type: 'card', id }, { type: 'traffic' }]));
  await alice.call('deny', { id });
  await expect.poll(() => events).toContainEqual({ type: 'change' });
  await alice.call('devices.revoke', { id: (await alice.call('devices.list')).devices.at(-1).id });
  await ended;
  expect(await outcome('status', { as })).toBe('signed-out');
});

test('pairing needs a public name, and a code works once, at that name', async () => {
  await expect(alice.call('pair')).rejects.toMatchObject({
    code: 'invalid-input',
    hint: expect.stringContaining('Tailscale'),
  });
  expect(
    await codeOf(alice.call('config.set', { key: 'console.publicUrl', value: 'http://desk.example' })),
  ).toBe('invalid-input');
  await alice.call('config.set', { key: 'console.publicUrl', value: PUBLIC.origin });
  const body = { code: (await alice.cli(['pair'])).stdout.match(/https:\/\/desk.example\/#pair=(\S+)/)[1] };
  expect(filesHolding(alice.home.root, body.code)).toEqual([]);
  expect((await send('/pair', { body })).error.code).toBe('denied');
  const paired = await send('/pair', { body, ...PUBLIC });
  expect(await outcome('inbox', { as: paired.token, ...PUBLIC })).toBe('ok');
  expect((await send('/pair', { body, ...PUBLIC })).error.code).toBe('denied');
  expect((await alice.cli(['devices'])).stdout).toMatch(/desk.example +pairing/);
});

test('revoking a device ends a pairing link made before, and not one made after', async () => {
  const newCode = async () => ({ code: (await alice.call('pair')).url.split('=')[1] });
  const earlier = await newCode();
  const { id } = (await alice.call('devices.list')).devices.at(-1);
  await alice.call('devices.revoke', { id });
  expect((await send('/pair', { body: earlier, ...PUBLIC })).error.code).toBe('denied');
  const { token } = await send('/pair', { body: await newCode(), ...PUBLIC });
  expect(await outcome('inbox', { as: token, ...PUBLIC })).toBe('ok');
});

test('codes and sessions expire', async () => {
  const code = (await alice.call('pair')).url.split('=')[1];
  const { token: as } = await login();
  const { id } = (await alice.call('devices.list')).devices.at(-1);
  alice.withStore(({ database }) => {
    database.run('update tickets set expires = ?', Date.now());
    database.run('update browser_sessions set expires = ? where id = ?', Date.now(), id);
  });
  expect((await send('/pair', { body: { code }, ...PUBLIC })).error.code).toBe('denied');
  expect(await outcome('status', { as })).toBe('signed-out');
});

test('ntfy hears only that something waits, and its topic is kept secret', async () => {
  const heard = [];
  const ntfy = createServer(async (incoming, response) => {
    heard.push([await text(incoming), incoming.headers.click]);
    response.end();
  });
  await once(ntfy.listen(0, '127.0.0.1'), 'listening');
  expect(await codeOf(alice.call('ntfy.on', { topicUrl: 'not an address' }))).toBe('invalid-input');
  await alice.call('ntfy.on', { topicUrl: `http://127.0.0.1:${ntfy.address().port}/unguessable` });
  await cardFrom(agent.call('invite', { level: 'friend' }));
  await expect.poll(() => heard.length).toBe(2);
  expect((await alice.cli(['ntfy', 'off'])).status).toBe(0);
  expect(heard.slice(1)).toEqual([['Something waits for you.', 'https://desk.example/#/inbox']]);
  expect(filesHolding(alice.home.root, 'unguessable')).toEqual([]);
  ntfy.close();
});

test('the port and the session outlast a restart', async () => {
  const { consoleUrl } = alice.status;
  await alice.restart();
  expect(alice.status.consoleUrl).toBe(consoleUrl);
  expect(await outcome('status', { as: token })).toBe('ok');
});

test('the listener follows its setting at once, and stays if the new port is taken', async () => {
  const listen = (value) => alice.call('config.set', { key: 'console.listen', value });
  await listen('');
  expect((await alice.call('status')).consoleUrl).toBeNull();
  expect(await codeOf(open('/'))).toBe('ECONNREFUSED');
  await listen('127.0.0.1:0');
  expect(await codeOf(listen(`127.0.0.1:${alice.address.split('/')[4]}`))).toBe('listen-failed');
  expect(await outcome('status', { as: token })).toBe('ok');
});

test('no other program can take the port on the other address of localhost', async () => {
  const other = createServer().listen(new URL(alice.status.consoleUrl).port, '::1');
  // A machine without IPv6 has no such address.
  expect(await codeOf(once(other, 'listening'))).toMatch(/^(EADDRINUSE|EADDRNOTAVAIL|EAFNOSUPPORT)$/);
});

test('a new passphrase ends every session', async () => {
  await alice.call('passphrase.change', { passphrase: 'another long passphrase' });
  expect(await outcome('status', { as: token })).toBe('signed-out');
});
