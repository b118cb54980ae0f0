import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { LIMITS } from '../../../src/protocol/limits.ts';
import { frame, readFrames } from '../../support/raw-peer.js';
import { PATIENTLY, startNode, startPeer, startServer } from './support.js';

const hello = Buffer.from('hello');

async function echo(stream) {
  for await (const { tag, payload } of readFrames(stream)) stream.send(frame(payload, { tag }));
  await stream.close();
}

async function silentListener(...where) {
  const sockets = [];
  const server = createServer((socket) => sockets.push(socket.on('error', () => {}))).listen(...where);
  await once(server, 'listening');
  onTestFinished(() => {
    for (const socket of sockets) socket.destroy();
    server.close();
  });
  return { sockets, address: `/ip4/127.0.0.1/tcp/${server.address().port}` };
}

describe.each(['tls', 'noise'])('over %s', (encryption) => {
  test('a request reaches the Core with its proven sender, and the answer comes back', async () => {
    const [node, peer] = await Promise.all([startNode(), startPeer({ encryption })]);
    expect(await peer.request(node.address, hello)).toEqual({ payload: hello });
    expect(peer.node.getConnections()[0].encryption).toContain(encryption);
    expect(node.requests[0].origin).toEqual({
      transport: peer.transport,
      address: expect.stringMatching(/^\/ip4\/127\.0\.0\.1\/tcp\/\d+$/),
    });
  });

  test('the Core asks a peer', async () => {
    const [node, server] = await Promise.all([startNode(), startServer(echo, { encryption })]);
    expect(await node.link.send(server, hello)).toEqual(hello);
  });
});

test('200 requests in a row and 50 at once share one stream, which then closes', async () => {
  const streams = [];
  const server = await startServer((stream) => (streams.push(stream), echo(stream)));
  const node = await startNode();
  const ask = async (number) => String(await node.link.send(server, Buffer.from(String(number))));
  for (let number = 0; number < 200; number++) expect(await ask(number)).toBe(String(number));
  const numbers = Array.from({ length: 50 }, (_, number) => String(number));
  expect(await Promise.all(numbers.map(ask))).toEqual(numbers);
  expect(streams).toHaveLength(1);
  await vi.waitFor(() => expect(streams[0].status).toBe('closed'), PATIENTLY);
  expect(await ask('again')).toBe('again');
  expect(server.node.getConnections()).toHaveLength(1);
});

test('a node answers 200 in a row and 50 at once, and leaves no stream open', async () => {
  const peer = await startPeer();
  const node = await startNode({ bonded: [peer.transport] });
  const stream = await peer.openStream(node.address);
  const replies = readFrames(stream);
  for (let tag = 1; tag <= 200; tag++) {
    stream.send(frame(hello, { tag }));
    expect((await replies.next()).value).toEqual({ tag, payload: hello });
  }
  for (let tag = 201; tag <= 250; tag++) stream.send(frame(hello, { tag }));
  await stream.close();
  expect(new Set((await Array.fromAsync(replies)).map(({ tag }) => tag)).size).toBe(50);
  expect(peer.node.getConnections()[0].streams).toEqual([]);
});

test('a slow answer does not hold up a later one', async () => {
  const slow = Promise.withResolvers();
  const onRequest = (payload) => (String(payload) === 'slow' ? slow.promise : payload);
  const [asker, node] = await Promise.all([startNode(), startNode({ handlers: { onRequest } })]);
  const first = asker.link.send(node, Buffer.from('slow'));
  expect(await asker.link.send(node, hello)).toEqual(hello);
  slow.resolve(Buffer.from('at last'));
  expect(String(await first)).toBe('at last');
});

test('the largest request and many of the largest replies arrive whole', async () => {
  const reply = randomBytes(LIMITS.replyBytes);
  const asker = await startNode();
  const node = await startNode({ bonded: [asker.transport], handlers: { onRequest: () => reply } });
  const request = randomBytes(LIMITS.requestBytes);
  const replies = await Promise.all(Array.from({ length: 16 }, () => asker.link.send(node, request)));
  expect(replies.every((each) => each.equals(reply))).toBe(true);
  expect(node.requests.every(({ payload }) => payload.equals(request))).toBe(true);
  await expect(asker.link.send(node, randomBytes(LIMITS.requestBytes + 1))).rejects.toMatchObject({
    code: 'frame-too-large',
  });
});

test("a peer's refusal keeps its code and loses its control characters", async () => {
  const onRequest = () => ({ code: 'denied', message: 'No.\u001b[2J' });
  const [asker, node] = await Promise.all([startNode(), startNode({ handlers: { onRequest } })]);
  await expect(asker.link.send(node, hello)).rejects.toMatchObject({ code: 'denied', message: 'No. [2J' });
});

test('a dropped request times out, and the next is answered', async () => {
  const onRequest = (payload) => (payload.length > 0 ? payload : undefined);
  const asker = await startNode({ limits: { replyMs: 1000 } });
  const node = await startNode({ handlers: { onRequest } });
  await expect(asker.link.send(node, Buffer.alloc(0))).rejects.toMatchObject({ code: 'timeout' });
  expect(await asker.link.send(node, hello)).toEqual(hello);
});

test('a peer that listens nowhere is asked over the connection that it made', async () => {
  const [hidden, node] = await Promise.all([startNode({ listen: [] }), startNode()]);
  await expect(node.link.send(hidden, hello)).rejects.toMatchObject({ code: 'unreachable' });
  await hidden.link.send(node, hello);
  expect(await node.link.send(hidden, hello)).toEqual(hello);
});

test('a peer that stops is unreachable, for the request in flight and for the next', async () => {
  const asker = await startNode();
  const node = await startNode({ handlers: { onRequest: () => node.link.close() } });
  await expect(asker.link.send(node, hello)).rejects.toMatchObject({ code: 'unreachable' });
  await node.stopped;
  await expect(asker.link.send(node, hello)).rejects.toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('nothing listens'),
  });
});

test("another node at the peer's address is sent nothing", async () => {
  const [asker, meant, other] = await Promise.all([startNode(), startNode(), startNode()]);
  await expect(asker.link.send({ ...meant, addresses: other.addresses }, hello)).rejects.toMatchObject({
    code: 'unreachable',
  });
  const addresses = [...other.addresses, ...meant.addresses];
  expect(await asker.link.send({ ...meant, addresses }, hello)).toEqual(hello);
  expect(other.requests).toEqual([]);
});

test('a silent address does not keep the next from being tried', async () => {
  const [asker, node] = await Promise.all([startNode({ limits: { dialMs: 600_000 } }), startNode()]);
  const silent = await silentListener(0, '127.0.0.1');
  expect(await asker.link.send({ ...node, addresses: [silent.address, ...node.addresses] }, hello)).toEqual(
    hello,
  );
  expect(silent.sockets).toHaveLength(1);
});

test('a dial that gets no answer ends at its deadline', async () => {
  const [asker, node] = await Promise.all([startNode({ limits: { dialMs: 200 } }), startNode()]);
  const silent = await silentListener(0, '127.0.0.1');
  await expect(asker.link.send({ ...node, addresses: [silent.address] }, hello)).rejects.toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('in time'),
  });
});

test('a host name is dialled', async () => {
  const [asker, node] = await Promise.all([startNode(), startNode()]);
  const addresses = [node.addresses[0].replace('/ip4/127.0.0.1', '/dns4/localhost')];
  expect(await asker.link.send({ ...node, addresses }, hello)).toEqual(hello);
});

test('a unix path is never dialled', async () => {
  const [asker, node] = await Promise.all([startNode(), startNode()]);
  const path = join(dirname(node.socketPath), 'other.sock');
  const { sockets } = await silentListener(path);
  const addresses = [`/unix/${encodeURIComponent(path)}`];
  await expect(asker.link.send({ ...node, addresses }, hello)).rejects.toMatchObject({ code: 'unreachable' });
  expect(sockets).toEqual([]);
});

test('a link that stalls for 12 seconds still delivers', { timeout: 40_000 }, async () => {
  const reply = randomBytes(LIMITS.replyBytes);
  const pairs = [];
  const stall = () => {
    for (const [from, to] of pairs) from.unpipe(to);
    setTimeout(() => pairs.forEach(([from, to]) => from.pipe(to)), 12_000);
    return reply;
  };
  const [asker, node] = await Promise.all([startNode(), startNode({ handlers: { onRequest: stall } })]);
  const proxy = createServer((near) => {
    const far = connect(Number(node.addresses[0].split('/').at(-1)), '127.0.0.1');
    pairs.push([near, far], [far, near]);
    for (const [from, to] of pairs) from.on('error', () => to.destroy()).pipe(to);
  }).listen(0, '127.0.0.1');
  await once(proxy, 'listening');
  onTestFinished(() => void proxy.close());
  const addresses = [`/ip4/127.0.0.1/tcp/${proxy.address().port}`];
  expect((await asker.link.send({ ...node, addresses }, hello)).equals(reply)).toBe(true);
  expect(node.requests).toHaveLength(1);
});
