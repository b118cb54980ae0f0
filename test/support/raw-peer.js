import { randomBytes } from 'node:crypto';
import { generateKeyPairFromSeed } from '@libp2p/crypto/keys';
import { noise } from '@libp2p/noise';
import { tcp } from '@libp2p/tcp';
import { tls } from '@libp2p/tls';
import { yamux } from '@libp2p/yamux';
import { multiaddr } from '@multiformats/multiaddr';
import { createLibp2p } from 'libp2p';

/** A frame's bytes, written from the protocol's description and not with the product's encoder. */
export function frame(payload, { tag = 1, kind = 0, length = Buffer.byteLength(payload) } = {}) {
  const header = Buffer.alloc(9);
  header.writeUInt32BE(length, 0);
  header.writeUInt32BE(tag, 4);
  header.writeUInt8(kind, 8);
  return Buffer.concat([header, Buffer.from(payload)]);
}

/** Yields `{ tag, payload }` or `{ tag, refusal }` for each frame, until the stream ends or is reset. */
export async function* readFrames(stream) {
  let bytes = Buffer.alloc(0);
  try {
    for await (const chunk of stream) {
      bytes = Buffer.concat([bytes, chunk.subarray()]);
      while (bytes.length >= 9 && bytes.length >= 9 + bytes.readUInt32BE(0)) {
        const payload = bytes.subarray(9, 9 + bytes.readUInt32BE(0));
        const tag = bytes.readUInt32BE(4);
        yield bytes[8] === 1 ? { tag, refusal: JSON.parse(payload) } : { tag, payload };
        bytes = bytes.subarray(9 + payload.length);
      }
    }
  } catch (error) {
    if (error.name !== 'StreamResetError') throw error;
  }
}

/** A bare libp2p client. Every `address` ends in `/p2p/ID`. */
export async function rawPeer({
  transportSeed = randomBytes(32).toString('base64url'),
  encryption = 'tls',
  ...libp2pOptions
} = {}) {
  const node = await createLibp2p({
    privateKey: await generateKeyPairFromSeed('Ed25519', Buffer.from(transportSeed, 'base64url')),
    transports: [tcp()],
    connectionEncrypters: [{ tls, noise }[encryption]()],
    streamMuxers: [yamux()],
    connectionMonitor: { enabled: false },
    ...libp2pOptions,
  });
  const openStream = (address) => node.dialProtocol(multiaddr(address), '/nuncio/1');

  /** The first reply as `{ payload }` or `{ refusal }`, or `{}` if the stream closed without one. */
  async function sendBytes(address, bytes, { end = false } = {}) {
    const stream = await openStream(address);
    const first = readFrames(stream).next();
    stream.send(bytes);
    if (end) stream.close().catch((error) => stream.abort(error));
    const { tag: _tag, ...reply } = (await first).value ?? {};
    stream.abort(new Error('The test has its reply.'));
    return reply;
  }

  return {
    node,
    transport: node.peerId.toString(),
    openStream,
    sendBytes,
    request: (address, payload) => sendBytes(address, frame(payload), { end: true }),
    stop: async () => node.stop(),
  };
}
