// A client written from docs/reference/protocol.md. It must import nothing of the product's.
import assert from 'node:assert/strict';
import { createPrivateKey, createPublicKey, hash, randomBytes, sign, verify } from 'node:crypto';
import { generateKeyPairFromSeed } from '@libp2p/crypto/keys';
import { noise } from '@libp2p/noise';
import { tcp } from '@libp2p/tcp';
import { webSockets } from '@libp2p/websockets';
import { yamux } from '@libp2p/yamux';
import { multiaddr } from '@multiformats/multiaddr';
import { createLibp2p } from 'libp2p';
import { base32 as rfc4648 } from 'multiformats/bases/base32';

export const hex = (text) => Buffer.from(text, 'hex');
export const raw = (text) => Buffer.from(text, 'base64url');
export const joined = (...parts) => Buffer.concat(parts.map((part) => Buffer.from(part)));
export const sha256 = (bytes) => hash('sha256', bytes, 'buffer');
export const uint32 = (number) => hex(number.toString(16).padStart(8, '0'));
const privateKey = (seed) =>
  createPrivateKey({
    key: joined(hex('302e020100300506032b657004220420'), seed),
    format: 'der',
    type: 'pkcs8',
  });
export const publicKey = (seed) => privateKey(seed).export({ format: 'jwk' }).x;
export const signature = (seed, text) =>
  sign(null, Buffer.from(text), privateKey(seed)).toString('base64url');

export function base32(bytes) {
  const bits = Array.from(bytes, (byte) => byte.toString(2).padStart(8, '0')).join('');
  return bits.replace(
    /.{1,5}/g,
    (five) => 'abcdefghijklmnopqrstuvwxyz234567'[parseInt(five.padEnd(5, '0'), 2)],
  );
}

export function base58(bytes) {
  const digits = '123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz';
  let text = '';
  for (let rest = BigInt(`0x${bytes.toString('hex')}`); rest > 0n; rest /= 58n)
    text = digits[rest % 58n] + text;
  return '1'.repeat(bytes.findIndex((byte) => byte > 0)) + text;
}

export const idBytes = ({ key, next }) => sha256(`nuncio/1 id\n${key} ${next}`).subarray(0, 20);

export const isSigned = (x, text, bytes) =>
  verify(
    null,
    Buffer.from(text),
    createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x }, format: 'jwk' }),
    bytes,
  );
export const randomId = () => randomBytes(16).toString('hex');
const commitment = (key) => sha256(`nuncio/1 next\n${key}`).toString('base64url');
const peerId = (key) => base58(joined(hex('002408011220'), key));

/** An invite, or a guest's link. */
function readInvite(text) {
  const link = URL.parse(text);
  const bytes = Buffer.from(rfc4648.baseDecode((link?.hash.slice(1) ?? text).slice('nuncio1'.length)));
  assert.deepEqual(bytes.subarray(-4), sha256(bytes.subarray(0, -4)).subarray(0, 4));
  return {
    node: base32(bytes.subarray(0, 20)),
    transportKey: bytes.subarray(20, 52),
    secret: bytes.subarray(52, 68),
    address: link
      ? `/ip4/${link.hostname}/tcp/${link.port}/ws`
      : String(bytes.subarray(72, -4)).split(' ')[0],
  };
}

async function exchangeFrames(connection, payload) {
  const stream = await connection.newStream('/nuncio/1');
  stream.send(joined(uint32(payload.length), uint32(1), [0], payload));
  let frame = Buffer.alloc(0);
  for await (const bytes of stream) {
    frame = joined(frame, bytes.subarray());
    if (frame.length >= 9 && frame.length === 9 + frame.readUInt32BE(0)) break;
  }
  await stream.close();
  assert.equal(frame.readUInt32BE(4), 1);
  if (frame[8] === 1) throw Object.assign(new Error('refused'), JSON.parse(frame.subarray(9)));
  return frame.subarray(9);
}

export async function joinByThePage(text) {
  const { node, transportKey, secret, address } = readInvite(text);
  const [seed, transportSeed] = [randomBytes(32), randomBytes(32)];
  const keys = [{ key: publicKey(seed), next: commitment(publicKey(randomBytes(32))) }];
  const id = base32(idBytes(keys[0]));
  const profile = { name: 'reader', keys, transportKey: publicKey(transportSeed), addresses: [] };
  const peer = await createLibp2p({
    privateKey: await generateKeyPairFromSeed('Ed25519', transportSeed),
    transports: [tcp(), webSockets()],
    connectionEncrypters: [noise()],
    streamMuxers: [yamux()],
    connectionMonitor: { enabled: false },
  });
  let connection = await peer.dial(multiaddr(`${address}/p2p/${peerId(transportKey)}`));
  let known = { keys: [] };

  async function exchange(intent, body) {
    const envelope = { version: 2, id: randomId(), from: id, to: node, time: Date.now(), intent, body };
    const json = JSON.stringify(envelope);
    const signed = joined(raw(keys[0].key), raw(signature(seed, `nuncio/1 envelope\n${json}`)), json);
    const whole = await exchangeFrames(connection, signed);
    const zero = whole.indexOf(0, 96);
    const payload = zero < 0 ? whole : whole.subarray(0, zero);
    const key = payload.toString('base64url', 0, 32);
    assert.ok(isSigned(key, joined('nuncio/1 envelope\n', payload.subarray(96)), payload.subarray(32, 96)));
    const back = JSON.parse(payload.subarray(96));
    assert.deepEqual([back.from, back.to, back.intent, back.body.envelope], [node, id, 'reply', envelope.id]);
    const { reply } = back.body;
    if (reply.outcome === 'bonded') accept(reply.profile);
    assert.equal(key, known.keys.at(-1)?.key, JSON.stringify(reply));
    if (reply.content?.type !== 'chunk') return reply;
    const bytes = whole.subarray(zero + 1);
    assert.deepEqual([bytes.length, sha256(bytes)], [reply.content.size, hex(reply.content.sha256)]);
    return { ...reply, bytes };
  }

  function accept(offered) {
    const log = offered.keys;
    assert.equal(base32(idBytes(log[0])), node);
    assert.deepEqual(log.slice(0, known.keys.length), known.keys);
    for (const [position, entry] of log.entries().drop(1)) {
      assert.equal(commitment(entry.key), log[position - 1].next);
      assert.ok(
        isSigned(entry.key, `nuncio/1 rotation\n${node} ${position} ${entry.next}`, raw(entry.signature)),
      );
    }
    assert.equal(peerId(raw(offered.transportKey)), connection.remotePeer.toString());
    known = offered;
  }

  const proof = signature(sha256(secret), `nuncio/1 invite\n${node} ${id}`);
  await exchange('bond.join', { profile, invite: publicKey(sha256(secret)), proof });
  return {
    async send(intent, body) {
      if (connection.status !== 'open') connection = await peer.dial(multiaddr(address));
      if (connection.remotePeer.toString() !== peerId(raw(known.transportKey)))
        await exchange('peer.hello', { profile });
      return exchange(intent, body);
    },
    hangUp: () => connection.close(),
    stop: () => peer.stop(),
  };
}
