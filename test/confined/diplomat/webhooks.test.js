import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect } from 'node:net';
import { expect, onTestFinished, test, vi } from 'vitest';
import { LinkChannel } from '../../../src/protocol/link-channel.ts';
import { DELIVERY_LIMITS, hostAndPort, listenerUrl } from '../../../src/protocol/link-webhooks.ts';
import { coreMessage } from '../../../src/protocol/link.ts';
import { socketAddress } from '../../../src/system/socket-path.ts';
import { droppedTotal, PATIENTLY, startCore, startNode } from './support.js';

const listening = (options) => startNode({ webhooks: '127.0.0.1:0', ...options });
const post = (core, body, { path = '/pull', ...options } = {}) =>
  fetch(`http://127.0.0.1:${core.webhookPort}${path}`, { method: 'POST', body, duplex: 'half', ...options });
const statusOf = async (...given) => (await post(...given)).status;
const counted = (core, code) =>
  vi.waitFor(() => expect(droppedTotal(core, code)).toBeGreaterThan(0), PATIENTLY);
const head = (length) => `POST /pull HTTP/1.1\r\nhost: here\r\ncontent-length: ${length}\r\n\r\n`;

async function send(core, text) {
  const socket = connect(core.webhookPort, '127.0.0.1').on('error', () => {});
  onTestFinished(() => socket.destroy());
  await once(socket, 'connect');
  socket.write(text);
  const reply = new Promise((resolve) => socket.once('data', resolve).once('close', () => resolve('closed')));
  return { reply: reply.then(String) };
}

test('addresses are HOST:PORT, with IPv6 in brackets', () => {
  expect(hostAndPort('[::1]:80')).toEqual({ host: '::1', port: 80 });
  for (const bad of ['::1:80', '80', '127.0.0.1:65536', '300.0.0.1:1'])
    expect(hostAndPort(bad)).toBeUndefined();
  expect(listenerUrl('[::]:0', 81)).toBe('http://[::1]:81');
});

test('the listener is off by default, keeps its port, and names the cause of a failure', async () => {
  const [core, other] = [await startNode(), await listening()];
  expect(core.webhookPort).toBeNull();
  const move = (webhooks) => Object.assign(core.configuration, { webhooks }) && core.link.reconfigure();
  await move('127.0.0.1:0');
  const port = (core.configuration.lastWebhookPort = core.webhookPort);
  await expect(move(`127.0.0.1:${other.webhookPort}`)).rejects.toMatchObject({
    code: 'listen-failed',
    message: expect.stringContaining('another program'),
  });
  expect(await statusOf(core, 'x')).toBe(202);
  await move('');
  await expect(post({ webhookPort: port }, 'x')).rejects.toThrow('fetch failed');
  await move('127.0.0.1:0');
  expect(core.webhookPort).toBe(port);
});

test('only a POST to a name reaches the Core, with its raw bytes', async () => {
  const core = await listening();
  const body = randomBytes(100);
  const reply = await post(core, body, { path: '/pull/?a=b', headers: { 'X-Event': 'Push', Cookie: 'a' } });
  expect([reply.status, await reply.json()]).toEqual([202, { outcome: 'accepted' }]);
  expect(core.deliveries).toMatchObject([{ name: 'pull', headers: { 'x-event': 'Push' }, body }]);
  expect(core.deliveries[0].headers.cookie).toBeUndefined();
  expect(await statusOf(core, '')).toBe(202);
  for (const path of ['/', '/pull/more']) expect(await statusOf(core, 'x', { path })).toBe(404);
  expect(await statusOf(core, undefined, { method: 'GET' })).toBe(405);
  expect(await statusOf(core, 'x', { headers: { long: 'x'.repeat(17_000) } })).toBe(431);
  expect(core.deliveries).toHaveLength(2);
});

test('a Core that gives no reply is a 503', async () => {
  const core = await listening({ handlers: { onDelivery: () => Promise.reject(new Error('full disk')) } });
  expect(await statusOf(core, 'x')).toBe(503);
  await counted(core, 'unavailable');
});

test('25 MiB pass whole; one more byte is refused, whether declared or chunked', async () => {
  const core = await listening();
  const body = randomBytes(DELIVERY_LIMITS.bodyBytes);
  expect(await statusOf(core, body)).toBe(202);
  expect(core.deliveries[0].body.equals(body)).toBe(true);
  expect(await (await send(core, head(body.length + 1))).reply).toContain(' 413 ');
  expect(await statusOf(core, ReadableStream.from([body, Buffer.from('x')]))).toBe(413);
  await counted(core, 'frame-too-large');
});

test.each([{ webhookRequests: 1 }, { webhookBytes: 15 }])('past %o in flight is a 503', async (limits) => {
  const held = Promise.withResolvers();
  const core = await listening({ limits, handlers: { onDelivery: () => held.promise } });
  const first = statusOf(core, '0123456789');
  await vi.waitFor(() => expect(core.deliveries).toHaveLength(1), PATIENTLY);
  const reply = await post(core, '0123456789');
  expect([reply.status, reply.headers.get('retry-after')]).toEqual([503, '5']);
  held.resolve({ status: 200, outcome: 'duplicate' });
  expect([await first, await statusOf(core, '0123456789')]).toEqual([200, 200]);
  await counted(core, 'busy');
});

test.each([{ webhookRequests: 1 }, { webhookBytes: 15 }])('a slow sender makes way at %o', async (limits) => {
  const core = await listening({ limits: { ...limits, webhookGraceMs: 0 } });
  const slow = await send(core, `${head(12)}0123456789`);
  expect(await statusOf(core, '0123456789')).toBe(202);
  expect(await slow.reply).toContain(' 408 ');
});

test('silence, slow headers and a slow body are each a 408', async () => {
  const core = await listening({ limits: { webhookHeadersMs: 500, webhookBodyMs: 500 } });
  const slow = await Promise.all(['', 'POST /pull HT', `${head(2)}x`].map((text) => send(core, text)));
  for (const { reply } of slow) expect(await reply).toContain(' 408 ');
  expect(await statusOf(core, 'x')).toBe(202);
  await counted(core, 'timeout');
});

test('an idle connection makes way for a delivery', async () => {
  const core = await listening({ limits: { webhookConnections: 2 } });
  const [oldest] = [await send(core, ''), await send(core, '')];
  expect(await statusOf(core, 'x')).toBe(202);
  expect(await oldest.reply).toBe('closed');
  await counted(core, 'busy');
});

test('the Core keeps its own caps on what a Diplomat sends', async () => {
  const core = await startCore();
  const options = { schema: coreMessage, messageBytes: 65_536, onMessage: async () => {}, onClose() {} };
  const socket = connect(socketAddress(core.socketPath));
  const link = new LinkChannel(socket, options);
  const start = (id, bytes) => link.call({ type: 'delivery', id, name: 'pull', headers: {}, bytes });
  await start(1, 1);
  expect(await link.call({ type: 'delivery-part', id: 1 }, Buffer.from('xx'))).toBeUndefined();
  expect(core.deliveries).toEqual([]);
  for (const id of [2, 3, 4, 5]) expect(await start(id, DELIVERY_LIMITS.bodyBytes)).toBeUndefined();
  expect(await start(6, 1)).toMatchObject({ code: 'busy' });
  expect(await start(7, DELIVERY_LIMITS.bodyBytes + 1)).toMatchObject({ code: 'unavailable' });
  expect(socket.destroyed).toBe(true);
});
