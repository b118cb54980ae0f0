import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import vectors from '../../docs/reference/protocol-vectors.json' with { type: 'json' };
import { receive } from '../../src/features/peers/reception.ts';
import { signEnvelope } from '../../src/identity/envelope.ts';
import { isInviteProved, proveInvite, readInvite, writeInvite } from '../../src/identity/invite.ts';
import { transportOf, checkCode, commitmentTo, idOf, verifyKeyLog } from '../../src/identity/key-log.ts';
import { isReferralSignedBy, readReferral, writeReferral } from '../../src/identity/referral.ts';
import { signerFromSeed } from '../../src/identity/signatures.ts';
import { solve } from '../../src/identity/work.ts';
import { FrameReader } from '../../src/protocol/frames.ts';
import { replyIn } from '../support/signing-peer.js';

const { now, nodes, envelope, invite, work, referral, refused } = vectors;
const { alice, bob, carol } = nodes;

const hex = (text) => Buffer.from(text, 'hex');
const signerOf = (seed) => signerFromSeed(hex(seed).toString('base64url'));

beforeAll(() => vi.setSystemTime(now));
afterAll(() => vi.useRealTimers());

/** The product's reception, in a Core that knows only bob, keeps no audit and finds nothing. */
async function aliceReceives(payload) {
  const peer = { id: bob.id, transport: bob.transportId, profile: { keys: bob.keys } };
  const core = {
    identity: { id: alice.id, signer: signerOf(alice.seeds[0]) },
    store: {
      peers: { get: () => peer, atTransport: () => peer },
      facts: new Map(),
      seenEnvelopes: { claim() {} },
    },
    retries: { hurry() {} },
    metrics: { latency: { startTimer: () => () => {} } },
    gate: {
      run(_who, refusal, received) {
        const attempt = {};
        const steps = refusal(attempt, received);
        try {
          steps.decide();
        } catch (error) {
          attempt.error = error;
        }
        return { result: steps.result('failed') };
      },
    },
    conversations: { serve: () => ({ result: { reply: { outcome: 'not-found' } } }) },
  };
  const answer = await receive(core, { transport: bob.transportId }, hex(payload));
  return Buffer.isBuffer(answer) ? replyIn(answer) : answer;
}

test.each(Object.entries(nodes))("%s's log, id and transport", (_name, node) => {
  const publicKeys = node.seeds.map((seed) => signerOf(seed).publicKey);
  expect(node.keys.map(({ key }) => key)).toEqual(publicKeys.slice(0, -1));
  expect(node.keys.map(({ next }) => next)).toEqual(publicKeys.slice(1).map(commitmentTo));
  expect(idOf(node.keys)).toBe(node.id);
  expect(() => verifyKeyLog(node.id, node.keys)).not.toThrow();
  expect(transportOf(node)).toBe(node.transportId);
});

test('the envelope is written, framed and accepted', async () => {
  const payload = signEnvelope(signerOf(bob.seeds.at(-2)), JSON.parse(envelope.json));
  expect(payload).toEqual(hex(envelope.payload));
  const frames = [...new FrameReader(() => 1024).read(hex(envelope.frame))];
  expect(frames).toEqual([{ tag: envelope.tag, kind: 0, payload }]);
  expect(await aliceReceives(envelope.payload)).toEqual({ outcome: 'not-found' });
});

test('the invite and its proof', () => {
  const { expires, addresses } = invite;
  const fields = {
    id: alice.id,
    transportKey: alice.transportKey,
    secret: hex(invite.secret),
    expires,
    addresses,
  };
  expect(writeInvite(fields)).toBe(invite.text);
  expect(readInvite(invite.text)).toEqual(fields);
  expect(readInvite(`Get Nuncio 1.0, then paste ${invite.text}`)).toEqual(fields);
  expect(proveInvite(fields, bob.id)).toEqual(invite.join);
  expect(isInviteProved(invite.join, alice.id, bob.id)).toBe(true);
});

test('the proof of work', async () => {
  expect(await solve({ from: carol.id, to: alice.id }, work)).toEqual({
    challenge: work.challenge,
    nonce: work.nonce,
  });
});

test('the referral', () => {
  const terms = { referrer: bob.id, subject: carol.id, target: alice.id, expires: referral.expires };
  expect(writeReferral(signerOf(bob.seeds.at(-2)), terms)).toBe(referral.text);
  const read = readReferral(referral.text);
  expect(read).toEqual({ ...terms, signature: referral.signature });
  expect(bob.keys.map(({ key }) => isReferralSignedBy(key, read))).toEqual([false, true]);
});

test('the check code', () => {
  expect(checkCode(carol.id, alice.id)).toBe(vectors.checkCode.code);
});

test.each(refused)('$why: $code', async ({ payload, code }) => {
  expect((await aliceReceives(payload)).code).toBe(code);
});
