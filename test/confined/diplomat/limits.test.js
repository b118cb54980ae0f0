import { setTimeout as sleep } from 'node:timers/promises';
import { multiaddr } from '@multiformats/multiaddr';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Admission } from '../../../src/confined/diplomat/admission.ts';
import { DIPLOMAT_LIMITS } from '../../../src/confined/diplomat/limits.ts';
import { frame, readFrames } from '../../support/raw-peer.js';
import { droppedTotal, PATIENTLY, startNode, startPeer } from './support.js';

const hello = Buffer.from('hello');
const mebibyte = Buffer.alloc(1024 * 1024);
const frames = (count) =>
  Buffer.concat(Array.from({ length: count }, (_, index) => frame(hello, { tag: index + 1 })));

/** Sends that many requests at once and tallies what comes back. */
async function burst(peer, node, count) {
  const stream = await peer.openStream(node.address);
  stream.send(frames(count));
  await stream.close();
  const tally = {};
  for await (const { refusal } of readFrames(stream)) {
    const outcome = refusal?.code ?? 'answered';
    tally[outcome] = (tally[outcome] ?? 0) + 1;
  }
  return tally;
}

test("past its key's limit a stranger is refused by the Diplomat, which reports the count", async () => {
  const [node, peer, other] = await Promise.all([startNode(), startPeer(), startPeer()]);
  const allowed = DIPLOMAT_LIMITS.strangerRequestsPerKey;
  expect(await burst(peer, node, allowed + 7)).toEqual({ answered: allowed, 'rate-limited': 7 });
  expect(node.requests).toHaveLength(allowed);
  await vi.waitFor(() => expect(droppedTotal(node, 'rate-limited')).toBe(7), PATIENTLY);
  expect(await burst(other, node, 1)).toEqual({ answered: 1 });
});

test("fresh keys share their host's limit, and a friend on that host is still served", async () => {
  const [first, second, friend] = await Promise.all([startPeer(), startPeer(), startPeer()]);
  const node = await startNode({ bonded: [friend.transport], limits: { strangerRequestsPerHost: 5 } });
  expect(await burst(first, node, 3)).toEqual({ answered: 3 });
  expect(await burst(second, node, 3)).toEqual({ answered: 2, 'rate-limited': 1 });
  expect(await burst(friend, node, 50)).toEqual({ answered: 50 });
});

test("a stranger's faults use up its limit too", async () => {
  const [node, peer] = await Promise.all([startNode({ limits: { strangerRequestsPerKey: 1 } }), startPeer()]);
  const refused = async () => (await peer.sendBytes(node.address, frame('', { kind: 7 }))).refusal.code;
  expect([await refused(), await refused()]).toEqual(['malformed', 'rate-limited']);
  expect(node.faults).toHaveLength(1);
});

test('strangers share one budget, an IPv6 /64 is one host, and the next minute starts afresh', () => {
  vi.useFakeTimers({ toFake: ['performance'] });
  onTestFinished(() => void vi.useRealTimers());
  const admission = new Admission({ ...DIPLOMAT_LIMITS, strangerRequestsPerHost: 1, strangerRequests: 3 });
  const admit = (host) => admission.admit({ transport: host, address: `/ip6/${host}/tcp/1` });
  expect(admit('2001:db8::1')).toBeTypeOf('function');
  expect(admit('2001:db8::5:6:7:8')).toBe('rate-limited');
  expect(admit('2001:db8:0:1::1')).toBeTypeOf('function');
  expect(admit('2001:db8:0:2::1')).toBeTypeOf('function');
  expect(admit('2001:db8:0:3::1')).toBe('rate-limited');
  expect(admission.takeDropped()).toEqual([{ code: 'rate-limited', count: 2 }]);
  vi.advanceTimersByTime(DIPLOMAT_LIMITS.windowMs);
  expect(admit('2001:db8:0:3::1')).toBeTypeOf('function');
});

test('a bonded peer far past its rate is cut off silently, and counted', async () => {
  const peer = await startPeer();
  const node = await startNode({
    bonded: [peer.transport],
    requestsPerMinute: 5,
    limits: { bondedRateMargin: 10 },
  });
  expect(await burst(peer, node, 40)).toEqual({ answered: 30 });
  await vi.waitFor(() => expect(droppedTotal(node, 'rate-limited', peer.transport)).toBe(10), PATIENTLY);
});

test('a bonded peer with far too many requests in flight is cut off silently, and counted', async () => {
  const peer = await startPeer();
  const held = Promise.withResolvers();
  const node = await startNode({ bonded: [peer.transport], handlers: { onRequest: () => held.promise } });
  const tally = burst(peer, node, DIPLOMAT_LIMITS.bondedRequestsInFlight + 9);
  await vi.waitFor(() => expect(droppedTotal(node, 'busy', peer.transport)).toBe(9), PATIENTLY);
  held.resolve(hello);
  expect(await tally).toEqual({ answered: DIPLOMAT_LIMITS.bondedRequestsInFlight });
});

test("a file's chunks do not count towards the rate", async () => {
  const asker = await startNode();
  const node = await startNode({
    bonded: [asker.transport],
    requestsPerMinute: 1,
    limits: { bondedRateMargin: 0 },
    handlers: { onRequest: () => mebibyte },
  });
  for (let chunk = 0; chunk < 20; chunk++)
    expect((await asker.link.send(node, hello)).length).toBe(mebibyte.length);
});

test('a flood loses its connection', async () => {
  const [node, peer] = await Promise.all([startNode(), startPeer()]);
  const stream = await peer.openStream(node.address);
  const [connection] = peer.node.getConnections();
  stream.send(frames(1000));
  await vi.waitFor(() => expect(connection.status).not.toBe('open'), PATIENTLY);
  expect(node.requests.length).toBeLessThanOrEqual(DIPLOMAT_LIMITS.strangerRequestsPerKey);
});

async function startSlowReader(limits) {
  const peer = await startPeer();
  const node = await startNode({ bonded: [peer.transport], limits, handlers: { onRequest: () => mebibyte } });
  const stream = await peer.openStream(node.address);
  stream.pause();
  stream.send(frames(6));
  await vi.waitFor(() => expect(node.requests).toHaveLength(6), PATIENTLY);
  return { node, stream };
}

test('while a peer does not read, its further requests wait', async () => {
  const { node, stream } = await startSlowReader({ pauseBytes: mebibyte.length / 2 });
  // The first reply alone is past that mark, so the node has paused by the time any of it is here.
  await vi.waitFor(() => expect(stream.readBufferLength).toBeGreaterThan(0), PATIENTLY);
  stream.send(frames(2));
  await stream.close();
  await sleep(300);
  expect(node.requests).toHaveLength(6);
  const replies = Array.fromAsync(readFrames(stream));
  stream.resume();
  expect(await replies).toHaveLength(8);
});

test.each([
  ['its deadline', { stallMs: 300 }],
  ['the cap on unread replies', { unsentBytes: 3 * mebibyte.length }],
])('a peer that never reads is reset at %s', async (_name, limits) => {
  const { stream } = await startSlowReader(limits);
  await vi.waitFor(() => expect(stream.status).toBe('reset'), PATIENTLY);
});

test('twenty peers on one host connect at once', async () => {
  const node = await startNode();
  const peers = await Promise.all(Array.from({ length: 20 }, () => startPeer({ encryption: 'noise' })));
  const replies = await Promise.all(peers.map((peer) => peer.request(node.address, hello)));
  expect(replies).toEqual(peers.map(() => ({ payload: hello })));
});

test("the oldest stranger's connection makes way, and a friend's never does", async () => {
  const peers = await Promise.all([startPeer(), startPeer(), startPeer(), startPeer()]);
  const node = await startNode({ bonded: [peers[0].transport], limits: { strangerConnections: 2 } });
  for (const peer of peers) await peer.request(node.address, hello);
  await vi.waitFor(
    () => expect(peers.map((peer) => peer.node.getConnections().length)).toEqual([1, 0, 1, 1]),
    PATIENTLY,
  );
});

test('one peer holds only a few connections', async () => {
  const peer = await startPeer();
  const node = await startNode({ bonded: [peer.transport] });
  for (let count = 0; count < 7; count++) await peer.node.dial(multiaddr(node.address), { force: true });
  await vi.waitFor(
    () => expect(peer.node.getConnections()).toHaveLength(DIPLOMAT_LIMITS.connectionsPerPeer),
    PATIENTLY,
  );
});

test("an idle stranger's connection is closed, and a friend's is kept", async () => {
  const [friend, stranger] = await Promise.all([startPeer(), startPeer()]);
  const node = await startNode({ bonded: [friend.transport], limits: { strangerIdleMs: 500 } });
  for (const peer of [friend, stranger]) await peer.request(node.address, hello);
  await vi.waitFor(() => expect(stranger.node.getConnections()).toEqual([]), PATIENTLY);
  expect(friend.node.getConnections()).toHaveLength(1);
});
