import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, statSync, writeFileSync } from 'node:fs';
import { connect } from 'node:net';
import { dirname } from 'node:path';
import { generateKeyPair, generateKeyPairFromSeed } from '@libp2p/crypto/keys';
import { peerIdFromPrivateKey } from '@libp2p/peer-id';
import * as fc from 'fast-check';
import pino from 'pino';
import { expect, test, vi } from 'vitest';
import { openDiplomatLink } from '../../../src/features/peers/diplomat-link.ts';
import { transportId } from '../../../src/identity/key-log.ts';
import { FrameReader } from '../../../src/protocol/frames.ts';
import { LIMITS } from '../../../src/protocol/limits.ts';
import { LINK_LIMITS } from '../../../src/protocol/link.ts';
import { frame } from '../../support/raw-peer.js';
import { ANY_PORT, attachDiplomat, PATIENTLY, startCore, startNode, startPeer } from './support.js';

const hello = Buffer.from('hello');

test("transportId is libp2p's own peer id", async () => {
  for (let count = 0; count < 20; count++) {
    const key = await generateKeyPair('Ed25519');
    expect(transportId(key.publicKey.raw)).toBe(peerIdFromPrivateKey(key).toString());
  }
});

test('frames are the same however their bytes are cut', async () => {
  const property = fc.property(
    fc.array(fc.uint8Array()),
    fc.integer({ min: 1, max: 40 }),
    (payloads, size) => {
      const bytes = Buffer.concat(payloads.map((payload, tag) => frame(payload, { tag })));
      const reader = new FrameReader(() => 1000);
      const read = [];
      for (let at = 0; at < bytes.length; at += size)
        read.push(...reader.read(bytes.subarray(at, at + size)));
      expect(read).toEqual(payloads.map((payload, tag) => ({ tag, kind: 0, payload: Buffer.from(payload) })));
      expect(reader.midFrame).toBe(false);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('the socket is private, works in a deep folder, and replaces a stale one', async () => {
  const node = await startNode({ folder: 'deep-'.repeat(30) });
  expect(statSync(node.socketPath).mode & 0o777).toBe(0o600);
  expect(statSync(dirname(node.socketPath)).mode & 0o777).toBe(0o700);
  await node.link.close();
  expect(existsSync(node.socketPath)).toBe(false);
  writeFileSync(node.socketPath, '');
  const again = await openDiplomatLink(node.socketPath, {}, pino({ level: 'silent' }));
  expect(statSync(node.socketPath).isSocket()).toBe(true);
  await again.close();
});

test('a restarted Diplomat gets its last port back, and until then a send is unavailable', async () => {
  const [node, other] = await Promise.all([startNode(), startNode()]);
  const before = node.addresses;
  node.configuration.lastAddresses = before;
  node.socket.destroy();
  await node.stopped;
  node.addresses = [];
  await expect(node.link.send(other, hello)).rejects.toMatchObject({ code: 'unavailable' });
  const ready = node.link.ready();
  attachDiplomat(node);
  await ready;
  expect(node.addresses).toEqual(before);
  expect(await node.link.send(other, hello)).toEqual(hello);
});

test('when the last port is taken, any free one will do', async () => {
  const other = await startNode();
  const node = await startNode({ lastAddresses: other.addresses });
  expect(node.addresses).not.toEqual(other.addresses);
  expect(await other.link.send(node, hello)).toEqual(hello);
});

test('an address that cannot be listened on is named with its cause', async () => {
  const other = await startNode();
  for (const [address, cause] of [
    [other.addresses[0], 'another program uses that port'],
    ['/ip4/192.0.2.1/tcp/4000', 'this machine has no such address'],
    ['127.0.0.1:4000', 'not of the form'],
    ['/ip4/127.0.0.1/tcp/99999', 'not of the form'],
  ]) {
    await expect(startNode({ listen: [address] })).rejects.toMatchObject({
      code: 'listen-failed',
      message: expect.stringMatching(`${address}: .*${cause}`),
    });
  }
});

test('reconfigure keeps, restores, closes and opens listeners', async () => {
  const [node, other, peer] = await Promise.all([startNode(), startNode(), startPeer()]);
  const { address, addresses } = node;
  await node.link.reconfigure();
  expect(node.addresses).toEqual(addresses);

  node.configuration.listen = other.addresses;
  await expect(node.link.reconfigure()).rejects.toMatchObject({ code: 'listen-failed' });
  expect(await other.link.send(node, hello)).toEqual(hello);

  node.configuration.listen = [];
  await node.link.reconfigure();
  expect(node.addresses).toEqual([]);
  await expect(peer.request(address, hello)).rejects.toMatchObject({ code: 'ECONNREFUSED' });

  node.configuration.listen = [ANY_PORT];
  await node.link.reconfigure();
  expect(await peer.request(node.address, hello)).toEqual({ payload: hello });
});

test('reconfigure takes a new transport key', async () => {
  const [node, other] = await Promise.all([startNode(), startNode()]);
  const seed = randomBytes(32);
  node.configuration.transportSeed = seed.toString('base64url');
  await node.link.reconfigure();
  await expect(other.link.send(node, hello)).rejects.toMatchObject({ code: 'unreachable' });
  node.transport = transportId((await generateKeyPairFromSeed('Ed25519', seed)).publicKey.raw);
  expect(await other.link.send(node, hello)).toEqual(hello);
});

const origin = { transport: transportId(new Uint8Array(32)), address: '/ip4/127.0.0.1/tcp/1' };

function message(head, body = hello) {
  const json = Buffer.from(typeof head === 'string' ? head : JSON.stringify(head));
  const length = Buffer.alloc(4);
  length.writeUInt32BE(json.length);
  return frame(Buffer.concat([length, json, body]), { kind: 3 });
}

function fakeDiplomat(core) {
  const socket = connect(core.socketPath).on('error', () => {});
  return { socket: socket.resume(), hungUp: new Promise((resolve) => socket.on('close', resolve)) };
}

test.each([
  ['an unknown field', message({ type: 'request', origin, level: 'device' })],
  ['an unknown type', message({ type: 'sign' })],
  ['broken JSON', message('{')],
  ['an oversized frame', frame('', { kind: 3, length: 1024 * 1024 })],
  ['an oversized request', message({ type: 'request', origin }, Buffer.alloc(LIMITS.requestBytes + 1))],
  ['a code that is no fault', message({ type: 'fault', origin, code: 'denied' })],
  ['an address that is not TCP', message({ type: 'addresses', addresses: ['/unix/x'] })],
  [
    'control characters in an origin',
    message({ type: 'request', origin: { ...origin, address: '/\u001b' } }),
  ],
])('the Core hangs up on a Diplomat that sends %s', async (_name, bytes) => {
  const core = await startCore();
  const { socket, hungUp } = fakeDiplomat(core);
  socket.write(message({ type: 'request', origin }));
  await vi.waitFor(() => expect(core.requests).toHaveLength(1), PATIENTLY);
  socket.write(bytes);
  await hungUp;
  expect([core.requests.length, core.faults, core.addresses]).toEqual([1, [], []]);
});

test('the Core hangs up on a Diplomat with too many calls in flight', async () => {
  const core = await startCore({ handlers: { onRequest: () => new Promise(() => {}) } });
  const { socket, hungUp } = fakeDiplomat(core);
  socket.write(
    Buffer.concat(Array(3 * LINK_LIMITS.callsInFlight).fill(message({ type: 'request', origin }))),
  );
  await hungUp;
  expect(core.requests).toHaveLength(2 * LINK_LIMITS.callsInFlight);
});

test("a send to a Diplomat that never answers ends at the Core's own deadline", async () => {
  const core = await startCore();
  await once(fakeDiplomat(core).socket, 'data');
  vi.useFakeTimers({ toFake: ['setTimeout'] });
  const sent = core.link.send({ transport: origin.transport, addresses: [] }, hello);
  vi.advanceTimersByTime(LINK_LIMITS.sendMs);
  vi.useRealTimers();
  await expect(sent).rejects.toMatchObject({ code: 'timeout' });
});
