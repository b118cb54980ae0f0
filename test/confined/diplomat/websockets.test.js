import { once } from 'node:events';
import { connect } from 'node:net';
import { webSockets } from '@libp2p/websockets';
import { multiaddr } from '@multiformats/multiaddr';
import { expect, onTestFinished, test } from 'vitest';
import { WebSocket, WebSocketServer } from 'ws';
import { ANY_PORT, PATIENTLY, startNode, startPeer } from './support.js';

const listen = [`${ANY_PORT}/ws`];
const portOf = (node) => Number(node.address.match(/tcp\/(\d+)/)[1]);
const closing = (socket) => new Promise((resolve) => socket.on('error', () => {}).on('close', resolve));

test.each(['tls', 'noise'])('over %s, a connection that makes way for another closes', async (encryption) => {
  const node = await startNode({ listen, limits: { strangerConnections: 1 } });
  const [first, second] = await Promise.all(
    [1, 2].map(() => startPeer({ transports: [webSockets()], encryption })),
  );
  const evicted = await first.node.dial(multiaddr(node.address));
  expect(String((await first.request(node.address, 'one')).payload)).toBe('one');
  expect(String((await second.request(node.address, 'two')).payload)).toBe('two');
  await expect.poll(() => evicted.status, PATIENTLY).not.toBe('open');
});

test.each([
  ['is over the budget for handshakes', { strangerHandshakes: 0 }],
  ['never shakes hands', { handshakeMs: 200 }],
])('a caller that %s is cut off without being asked to agree', async (_name, limits) => {
  const node = await startNode({ listen, limits });
  // 1006 is what a client reports when no close frame came.
  expect(await closing(new WebSocket(`ws://127.0.0.1:${portOf(node)}`))).toBe(1006);
});

test('a caller that never asks for a WebSocket is cut off, and a quiet peer is not', async () => {
  const node = await startNode({ listen, limits: { handshakeMs: 2000 } });
  const peer = await startPeer({ transports: [webSockets()] });
  const quiet = await peer.node.dial(multiaddr(node.address));
  for (const start of ['', 'GET / HT']) {
    const socket = connect(portOf(node), '127.0.0.1').resume();
    socket.write(start);
    await closing(socket);
  }
  expect(quiet.status).toBe('open');
});

test('a dial that is given up closes its socket', async () => {
  const node = await startNode({ limits: { dialMs: 1000 } });
  const { transport } = await startPeer();
  const mute = new WebSocketServer({ host: '127.0.0.1', port: 0 });
  onTestFinished(() => mute.close());
  await once(mute, 'listening');
  const closed = once(mute, 'connection').then(([socket]) => closing(socket));
  const addresses = [`/ip4/127.0.0.1/tcp/${mute.address().port}/ws`];
  await expect(node.link.send({ transport, addresses }, Buffer.from('x'))).rejects.toMatchObject({
    code: 'unreachable',
  });
  expect(await closed).toBe(1006);
});

test('a connection that the node dialled closes when it is dropped', async () => {
  const node = await startNode({ limits: { strangerIdleMs: 200 } });
  const other = await startPeer({ transports: [webSockets()], addresses: { listen } });
  const closed = once(other.node, 'connection:close');
  const addresses = other.node.getMultiaddrs().map((address) => String(address).replace(/\/p2p\/.*/, ''));
  await node.link.route({ transport: other.transport, addresses });
  await closed;
  expect(other.node.getConnections()).toEqual([]);
});
