import { readFileSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { newEnvelope, signEnvelope } from '../../../src/identity/envelope.ts';
import { Identity } from '../../../src/identity/identity.ts';
import { commitmentTo, rotationStatement } from '../../../src/identity/key-log.ts';
import { newSeed, signerFromSeed } from '../../../src/identity/signatures.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { rawPeer } from '../../support/raw-peer.js';
import { replyIn, summaryRead } from '../../support/signing-peer.js';

let alice, bob;

beforeAll(async () => {
  const sharing = (name, text) =>
    TestNode.start({ name, files: { 'a.md': text }, labels: { '.': 'friends' } });
  [alice, bob] = await Promise.all([
    sharing('alice', 'The plums are ripe.'),
    sharing('bob', 'The pears are hard.'),
  ]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

/** Someone with a copy of Alice's key file as it is now, but not her passphrase. */
function stealKey() {
  const { signer, keys, transportSeed, transportKey } = Identity.load(alice.home.key);
  async function send(message, as = signer) {
    const raw = await rawPeer({ transportSeed });
    const { payload, refusal } = await raw.request(
      bob.address,
      signEnvelope(as, newEnvelope(alice.id, bob.id, message)),
    );
    await raw.stop();
    return refusal ?? replyIn(payload);
  }
  const hello = (log, as) =>
    send(
      { intent: 'peer.hello', body: { profile: { name: 'alice', keys: log, transportKey, addresses: [] } } },
      as,
    );
  return { signer, keys, send, hello };
}

function entryBy(signer, position) {
  const next = commitmentTo(signerFromSeed(newSeed()).publicKey);
  return {
    key: signer.publicKey,
    next,
    signature: signer.sign('rotation', rotationStatement(alice.id, position, next)).toString('base64url'),
  };
}

const keysKnownToBob = () => bob.withStore(({ peers }) => peers.get(alice.id).profile.keys.length);
const stateAtBob = async () => (await bob.call('peers.list', { all: true })).peers[0].state;
const eventually = (check) => expect.poll(check, { timeout: 30_000 });

async function expectAnswersBothWays() {
  const settled = async (asker, peer, question) =>
    asker.call('wait', { request: (await asker.ask(peer, question)).request });
  expect((await settled(bob, alice, 'plums')).answer).toBe('The plums are ripe.');
  expect((await settled(alice, bob, 'pears')).answer).toBe('The pears are hard.');
}

test('a rotation keeps the id and the bond, and the old key is refused from then on', async () => {
  const thief = stealKey();
  expect(await thief.send(summaryRead('pears'))).toMatchObject({ outcome: 'answered' });
  expect(await alice.call('key.rotate')).toMatchObject({ id: alice.id, keys: 2 });
  await eventually(keysKnownToBob).toBe(2);
  expect(await thief.send(summaryRead('pears'))).toMatchObject({ code: 'unknown-key' });
  expect(await thief.hello(thief.keys)).toMatchObject({ code: 'unknown-key' });
  await expectAnswersBothWays();
  expect(await alice.call('audit.verify')).toMatchObject({ ok: true });
});

test('a thief with the current key cannot rotate', async () => {
  const thief = stealKey();
  const own = signerFromSeed(newSeed());
  expect(await thief.hello([...thief.keys, entryBy(own, 2)], own)).toMatchObject({ code: 'unknown-key' });
  expect(() => Identity.load(alice.home.key).rotate(newSeed())).toThrow(
    expect.objectContaining({ code: 'wrong-passphrase' }),
  );
  expect([keysKnownToBob(), await stateAtBob()]).toEqual([2, 'bonded']);
});

test.each([1, 2])('a peer that was offline through %i rotations catches up', async (rotations) => {
  await bob.down();
  for (let done = 0; done < rotations; done += 1) await alice.call('key.rotate');
  await bob.up();
  await eventually(keysKnownToBob).toBe(JSON.parse(readFileSync(alice.home.key, 'utf8')).keys.length);
  await expectAnswersBothWays();
});

test('two conflicting rotations freeze the bond and raise a card, and only a newer invite thaws it', async () => {
  const older = await bob.call('invite');
  const thief = stealKey();
  const forked = [...thief.keys.slice(0, -1), entryBy(thief.signer, thief.keys.length - 1)];
  expect(await thief.hello(forked)).toMatchObject({ code: 'unknown-key' });
  expect(await stateAtBob()).toBe('frozen');
  expect((await bob.call('inbox')).items).toMatchObject([
    { kind: 'notice', summary: expect.stringContaining('alice is frozen') },
  ]);
  expect((await alice.ask(bob, 'pears')).outcome).toBe('denied');
  await expect(bob.ask(alice, 'plums')).rejects.toMatchObject({ code: 'denied' });
  await expect(alice.call('join', { invite: older.invite })).rejects.toMatchObject({ code: 'denied' });

  await alice.call('key.rotate');
  await bond(bob, alice);
  expect(await thief.hello(forked)).toMatchObject({ code: 'unknown-key' });
  await expectAnswersBothWays();
});
