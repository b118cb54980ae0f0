// A second reading of docs/reference/protocol.md. It must import nothing of the product's.
import { hkdfSync } from 'node:crypto';
import { expect, test } from 'vitest';
import vectors from '../../docs/reference/protocol-vectors.json' with { type: 'json' };
import {
  base32,
  base58,
  hex,
  idBytes,
  isSigned,
  joined,
  publicKey,
  raw,
  sha256,
  signature,
  uint32,
} from './by-the-page.js';

const { now, nodes, envelope, invite, work, referral, refused } = vectors;
const { alice, bob, carol } = nodes;

/** Steps 1 to 7, as far as the vectors go. Nothing means that the envelope passes. */
function codeFor(payload) {
  if (payload.length <= 96) return 'malformed';
  const [x, signed] = [payload.toString('base64url', 0, 32), payload.subarray(96)];
  if (!isSigned(x, joined('nuncio/1 envelope\n', signed), payload.subarray(32, 96))) return 'bad-signature';
  let parsed;
  try {
    parsed = JSON.parse(signed);
  } catch {
    return 'malformed';
  }
  const { version, id: _id, from, to, time, intent, body, ...others } = parsed;
  if (version !== 2) return 'unsupported-version';
  if (Object.keys(others).length > 0) return 'unknown-field';
  if (!['summary.read', 'file.read'].includes(intent)) return 'unknown-intent';
  if (body.path?.split('/').includes('..')) return 'invalid-path';
  if (to !== alice.id) return 'wrong-recipient';
  if (from === bob.id && x !== bob.keys.at(-1).key) return 'unknown-key';
  return Math.abs(time - now) > 600_000 ? 'clock-skew' : undefined;
}

test.each(Object.entries(nodes))("%s's log, id and transport follow from the seeds", (_name, node) => {
  const seeds = node.seeds.map(hex);
  const log = seeds.slice(0, -1).map((seed, position) => {
    const next = sha256(`nuncio/1 next\n${publicKey(seeds[position + 1])}`).toString('base64url');
    const statement = `nuncio/1 rotation\n${node.id} ${position} ${next}`;
    return { key: publicKey(seed), next, signature: position > 0 ? signature(seed, statement) : undefined };
  });
  expect(log).toEqual(node.keys);
  expect(base32(idBytes(log[0]))).toBe(node.id);
  const transportSeed = Buffer.from(hkdfSync('sha256', seeds.at(-2), '', 'nuncio/1 transport', 32));
  expect(transportSeed).toEqual(hex(node.transportSeed));
  expect(publicKey(transportSeed)).toBe(node.transportKey);
  expect(base58(joined(hex('002408011220'), raw(node.transportKey)))).toBe(node.transportId);
});

test('the envelope and its frame', () => {
  const seed = hex(bob.seeds.at(-2));
  const signed = signature(seed, `nuncio/1 envelope\n${envelope.json}`);
  const payload = joined(raw(publicKey(seed)), raw(signed), envelope.json);
  expect(payload).toEqual(hex(envelope.payload));
  expect(joined(uint32(payload.length), uint32(envelope.tag), [0], payload)).toEqual(hex(envelope.frame));
  expect(codeFor(payload)).toBeUndefined();
});

test('the invite and its proof', () => {
  const secret = hex(invite.secret);
  const expiry = uint32(invite.expires / 1000);
  const fields = joined(
    idBytes(alice.keys[0]),
    raw(alice.transportKey),
    secret,
    expiry,
    invite.addresses.join(' '),
  );
  expect(`nuncio1${base32(joined(fields, sha256(fields).subarray(0, 4)))}`).toBe(invite.text);
  const proof = signature(sha256(secret), `nuncio/1 invite\n${alice.id} ${bob.id}`);
  expect({ invite: publicKey(sha256(secret)), proof }).toEqual(invite.join);
});

test('the proof of work', () => {
  const digest = sha256(`nuncio/1 work\n${carol.id} ${alice.id} ${work.challenge} ${work.nonce}`);
  expect(digest).toEqual(hex(work.sha256));
  expect(digest.readUInt32BE() >>> (32 - work.bits)).toBe(0);
});

test('the referral', () => {
  const statement = `nuncio/1 referral\n${bob.id} ${carol.id} ${alice.id} ${referral.expires}`;
  expect(signature(hex(bob.seeds.at(-2)), statement)).toBe(referral.signature);
  const ids = [bob, carol, alice].map(({ keys }) => idBytes(keys[0]));
  const fields = joined(
    ...ids,
    hex(referral.expires.toString(16).padStart(12, '0')),
    raw(referral.signature),
  );
  expect(`nuncioref1${base32(joined(fields, sha256(fields).subarray(0, 4)))}`).toBe(referral.text);
});

test('the check code', () => {
  const ids = alice.id < carol.id ? [alice.id, carol.id] : [carol.id, alice.id];
  const groups = ids.flatMap((id) => [0, 5, 10].map((start) => id.slice(start, start + 5)));
  expect(groups.join('-')).toBe(vectors.checkCode.code);
});

test.each(refused)('$why: $code', ({ payload, code }) => {
  expect(codeFor(hex(payload))).toBe(code);
});
