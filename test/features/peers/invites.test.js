import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { inviteSigner, readInvite, writeInvite } from '../../../src/identity/invite.ts';
import { removeAll, TestNode } from '../../support/node.js';
import { signingPeer } from '../../support/signing-peer.js';

let alice, bob;

beforeAll(async () => {
  [alice, bob] = await Promise.all([TestNode.start(), TestNode.start({ name: 'bob' })]);
});
afterAll(() => removeAll(alice, bob));

const newInvite = async () => (await alice.call('invite')).invite;
const bondedIds = async () => (await alice.call('peers.list')).peers.map(({ id }) => id);

async function newcomer(name) {
  const peer = await signingPeer(name, alice);
  onTestFinished(peer.stop);
  return peer;
}

async function expectRefusal(peer, message, code) {
  expect(await peer.send(message)).toMatchObject({ outcome: 'error', code });
  expect((await alice.audit()).findLast(({ intent }) => intent === 'bond.join')).toMatchObject({
    publicKey: peer.signer.publicKey,
    decision: 'deny',
    error: code,
  });
  expect(await bondedIds()).not.toContain(peer.id);
}

test('a wrong character anywhere, or use on its own node, does not spend an invite; a join does', async () => {
  const invite = await newInvite();
  for (let at = 0; at < invite.length; at++) {
    const mistyped = invite.slice(0, at) + (invite[at] === 'a' ? 'b' : 'a') + invite.slice(at + 1);
    await expect(bob.call('join', { invite: mistyped })).rejects.toMatchObject({ code: 'invite-mistyped' });
  }
  await expect(alice.call('join', { invite })).rejects.toMatchObject({
    code: 'invalid-input',
    message: expect.stringContaining('own invite'),
  });

  expect((await bob.call('join', { invite })).peer).toMatchObject({ id: alice.id, state: 'bonded' });
  await expect(bob.call('join', { invite })).rejects.toMatchObject({ code: 'invite-used' });
  const carol = await newcomer('carol');
  await expectRefusal(carol, carol.joinWith(invite), 'invite-used');
  expect(JSON.stringify([await alice.audit(), await bob.audit()])).not.toContain(invite);
});

test('of two who present one invite at once, one bonds', async () => {
  const [invite, ...peers] = await Promise.all([newInvite(), newcomer('dave'), newcomer('erin')]);
  const replies = await Promise.all(peers.map((peer) => peer.join(invite)));
  expect(new Set(replies.map((reply) => reply.code ?? reply.outcome))).toEqual(
    new Set(['bonded', 'invite-used']),
  );
});

test('both sides refuse an expired invite, and the inviter goes by its own record', async () => {
  const invite = await newInvite();
  const fields = readInvite(invite);
  const expires = Date.now() - 1000;
  await expect(bob.call('join', { invite: writeInvite({ ...fields, expires }) })).rejects.toMatchObject({
    code: 'invite-expired',
  });
  alice.withStore(({ invites }) =>
    invites.save({ ...invites.get(inviteSigner(fields.secret).publicKey), expires }),
  );
  const frank = await newcomer('frank');
  await expectRefusal(frank, frank.joinWith(invite), 'invite-expired');
  expect(await frank.join(await newInvite())).toMatchObject({ outcome: 'bonded' });
});

test("one joiner's proof is no use to another", async () => {
  const [invite, grace, heidi] = await Promise.all([newInvite(), newcomer('grace'), newcomer('heidi')]);
  const message = heidi.joinWith(invite);
  message.body.proof = grace.joinWith(invite).body.proof;
  await expectRefusal(heidi, message, 'invite-unknown');
  expect(await grace.join(invite)).toMatchObject({ outcome: 'bonded' });
});

test('a revoked peer comes back only with an invite made since', async () => {
  const [used, spare, ivan] = await Promise.all([newInvite(), newInvite(), newcomer('ivan')]);
  await ivan.join(used);
  await alice.call('revoke', { peer: 'ivan' });
  await expectRefusal(ivan, ivan.joinWith(used), 'invite-used');
  await expectRefusal(ivan, ivan.joinWith(spare), 'denied');
  expect(await ivan.join(await newInvite())).toMatchObject({ outcome: 'bonded' });
});
