import { setTimeout as sleep } from 'node:timers/promises';
import { yamux } from '@libp2p/yamux';
import { expect, test, vi } from 'vitest';
import { LIMITS } from '../../../src/protocol/limits.ts';
import { frame, readFrames } from '../../support/raw-peer.js';
import { PATIENTLY, startNode, startPeer, startServer } from './support.js';

const hello = Buffer.from('hello');

test.each([
  ['a length of 4 GiB', frame('', { length: 0xffff_ffff }), false, 'frame-too-large'],
  [
    "one byte over a stranger's cap",
    frame('', { length: LIMITS.strangerRequestBytes + 1 }),
    false,
    'frame-too-large',
  ],
  ['a payload cut short', frame('half', { length: 8 }), true, 'frame-truncated'],
  ['a header cut short', Buffer.from([0, 0, 0]), true, 'frame-truncated'],
  ['an unknown kind', frame('hello', { kind: 7 }), false, 'malformed'],
  ['a refusal sent as a request', frame('{}', { kind: 1 }), false, 'malformed'],
  ['another protocol', Buffer.from('GET / HTTP/1.1\r\n\r\n'), false, 'malformed'],
])('%s is reported and refused, and the node carries on', async (_name, bytes, end, code) => {
  const [node, peer] = await Promise.all([startNode(), startPeer()]);
  expect(await peer.sendBytes(node.address, bytes, { end })).toEqual({
    refusal: { code, message: expect.any(String) },
  });
  expect(node.faults).toEqual([{ transport: peer.transport, code }]);
  expect(node.requests).toEqual([]);
  expect(await peer.request(node.address, hello)).toEqual({ payload: hello });
});

test('a frame that stalls is truncated', async () => {
  const [node, peer] = await Promise.all([startNode({ limits: { stallMs: 200 } }), startPeer()]);
  const { refusal } = await peer.sendBytes(node.address, frame('half', { length: 8 }));
  expect(refusal.code).toBe('frame-truncated');
});

test('the cap follows the bond', async () => {
  const [node, peer] = await Promise.all([startNode(), startPeer()]);
  const outcome = async (bytes) => {
    // A call after the notice shows that the Diplomat has read it.
    await node.link.send({ transport: node.transport, addresses: [] }, hello).catch(() => {});
    const { payload, refusal } = await peer.request(node.address, Buffer.alloc(bytes));
    return refusal?.code ?? payload.length;
  };
  expect(await outcome(LIMITS.strangerRequestBytes)).toBe(LIMITS.strangerRequestBytes);
  expect(await outcome(LIMITS.requestBytes)).toBe('frame-too-large');
  node.link.setBonded(peer.transport, true);
  expect(await outcome(LIMITS.requestBytes)).toBe(LIMITS.requestBytes);
  expect(await outcome(LIMITS.requestBytes + 1)).toBe('frame-too-large');
  node.link.setBonded(peer.transport, false);
  expect(await outcome(LIMITS.requestBytes)).toBe('frame-too-large');
});

test('requests before a fault are answered, and its refusal repeats its tag', async () => {
  const [node, peer] = await Promise.all([startNode(), startPeer()]);
  const stream = await peer.openStream(node.address);
  stream.send(
    Buffer.concat([frame(hello, { tag: 5 }), frame('', { tag: 6, kind: 9 }), frame(hello, { tag: 7 })]),
  );
  expect((await Array.fromAsync(readFrames(stream))).sort((a, b) => a.tag - b.tag)).toMatchObject([
    { tag: 5, payload: hello },
    { tag: 6, refusal: { code: 'malformed' } },
  ]);
});

test('P5: the refusal waits for the audit', async () => {
  const events = [];
  const onFault = () => sleep(200).then(() => events.push('audited'));
  const peer = await startPeer();
  const node = await startNode({ bonded: [peer.transport], handlers: { onFault } });
  const { refusal } = await peer.sendBytes(node.address, frame('', { kind: 7 }));
  expect([...events, refusal.code]).toEqual(['audited', 'malformed']);
});

test('P5: nothing is sent when the audit or the handler fails', async () => {
  const fail = () => Promise.reject(new Error('The disk is full.'));
  const peer = await startPeer();
  const node = await startNode({ bonded: [peer.transport], handlers: { onFault: fail, onRequest: fail } });
  expect(await peer.sendBytes(node.address, frame('', { kind: 7 }))).toEqual({});
  expect(await peer.request(node.address, hello)).toEqual({});
  expect([node.faults.length, node.requests.length]).toEqual([1, 1]);
});

test('P5: nothing is sent when the Core goes away', async () => {
  const peer = await startPeer();
  const node = await startNode({
    bonded: [peer.transport],
    handlers: { onRequest: () => node.link.close() },
  });
  expect(await peer.request(node.address, hello)).toEqual({});
});

test.each([
  ['oversized', frame('', { length: LIMITS.replyBytes + 1 }), 'frame-too-large'],
  ['cut short', frame('half', { length: 8 }), 'frame-truncated'],
  ['of an unknown kind', frame('', { kind: 2 }), 'malformed'],
  ['a refusal that is not JSON', frame('no', { kind: 1 }), 'malformed'],
  ['a refusal with an unknown code', frame('{"code":"nope","message":""}', { kind: 1 }), 'malformed'],
])('a reply that is %s is reported and refused', async (_name, bytes, code) => {
  const server = await startServer(async (stream) => {
    await readFrames(stream).next();
    stream.send(bytes);
    await stream.close();
  });
  const node = await startNode();
  await expect(node.link.send(server, hello)).rejects.toMatchObject({ code });
  expect(node.faults).toEqual([{ transport: server.transport, code }]);
});

test('a stream that stays silent and is never closed is reset', async () => {
  const [node, peer] = await Promise.all([
    startNode({ limits: { stallMs: 100, closingMs: 100 } }),
    startPeer(),
  ]);
  const stream = await peer.openStream(node.address);
  await vi.waitFor(() => expect(stream.status).toBe('reset'), PATIENTLY);
  expect(node.faults).toEqual([]);
});

test('an oversized yamux frame ends its connection instead of being gathered', async () => {
  let secured;
  const plain = yamux({ enableKeepAlive: false })();
  const exposed = {
    protocol: plain.protocol,
    createStreamMuxer: (each) => plain.createStreamMuxer((secured = each)),
  };
  const [node, peer] = await Promise.all([startNode(), startPeer({ streamMuxers: [() => exposed] })]);
  expect(await peer.request(node.address, hello)).toEqual({ payload: hello });
  const [connection] = peer.node.getConnections();
  const dataFrameOfOneGibibyte = Buffer.from([0, 0, 0, 0, 0, 0, 0, 1, 0x40, 0, 0, 0]);
  secured.send(Buffer.concat([dataFrameOfOneGibibyte, Buffer.alloc(3 * 1024 * 1024)]));
  await vi.waitFor(() => expect(connection.status).not.toBe('open'), PATIENTLY);
  expect(await peer.request(node.address, hello)).toEqual({ payload: hello });
});
