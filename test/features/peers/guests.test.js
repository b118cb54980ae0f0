// Guests and passed questions on the wire. test/clients/guest has the browser's side.
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { newId } from '../../../src/system/random-id.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { signingFriend, signingPeer } from '../../support/signing-peer.js';

const QUESTION = 'When does the ferry leave?';
const opened = [];
let alice;

const refused = (code) => ({ outcome: 'error', code });
const failure = (method, input) =>
  alice.call(method, input).then(
    () => undefined,
    ({ code }) => code,
  );
const inviteFor = async (guest, more) => (await alice.call('invite', { guest, ...more })).link;
const peerNamed = async (name) =>
  (await alice.call('peers.list', { all: true })).peers.find((peer) => peer.name === name);

async function browser() {
  opened.push(await signingPeer('whatever it claims', alice));
  return opened.at(-1);
}

async function guest(name, more) {
  const peer = await browser();
  expect(await peer.join(await inviteFor(name, more))).toMatchObject({ outcome: 'bonded' });
  return peer;
}

beforeAll(async () => {
  alice = await TestNode.start({
    files: { 'ferry.md': 'The ferry leaves at seven.' },
    labels: { '.': 'friends' },
  });
});
afterAll(() => Promise.all([...opened.map((peer) => peer.stop()), alice.remove()]));

test("a link needs the page, which may not share the console's host", async () => {
  expect(await failure('invite', { guest: 'mum' })).toBe('unavailable');
  await alice.call('config.set', { key: 'guests.listen', value: '127.0.0.1:0' });
  const { guestUrl, consoleUrl } = await alice.call('status');
  expect(await inviteFor('mum')).toMatch(`${guestUrl}/#nuncio1`);
  expect(await failure('config.set', { key: 'guests.listen', value: new URL(consoleUrl).host })).toBe(
    'listen-failed',
  );
  expect((await fetch(guestUrl)).status).toBe(200);

  await alice.call('config.set', { key: 'console.publicUrl', value: 'https://desk.example.org' });
  expect(
    await failure('config.set', { key: 'guests.publicUrl', value: 'https://DESK.example.org:8443' }),
  ).toBe('invalid-input');
  await alice.call('config.set', { key: 'guests.publicUrl', value: 'https://ask.example.org/' });
  expect(await inviteFor('mum')).toMatch('https://ask.example.org/#nuncio1');
});

test('invites of both kinds are listed, and one that is cancelled lets nobody in', async () => {
  const made = [await alice.call('invite'), await alice.call('invite', { guest: 'dad' })];
  const listed = async () => (await alice.call('invites.list')).invites;
  expect((await listed()).map(({ guest: name }) => name)).toEqual(['mum', null, 'dad']);
  for (const { id, invite } of made) {
    await alice.call('invites.cancel', { id });
    expect(await (await browser()).join(invite)).toMatchObject(refused('invite-expired'));
    expect(await failure('invites.cancel', { id })).toBe('not-found');
  }
  expect(await listed()).toHaveLength(1);
});

test('a guest has the name and level that the owner gave, and is never dialled', async () => {
  const gran = await guest('gran', { level: 'trusted' });
  expect(await gran.ask(QUESTION)).toMatchObject({ outcome: 'answered' });
  expect(await peerNamed('gran')).toMatchObject({ level: 'trusted', isGuest: true });
  expect(await failure('ask', { peer: 'gran', question: QUESTION })).toBe('denied');
  expect(await failure('relay.use', { peer: 'gran' })).toBe('denied');
  expect(await alice.call('ask.all', { question: QUESTION })).toEqual({ answers: [] });
  expect(await failure('invite', { guest: 'tablet', level: 'device' })).toBe('invalid-input');
  expect(await failure('invite', { guest: 'grаn' })).toBe('invalid-input');
});

test('a new link is for the same bond, and the old key can neither ask, greet nor join with its link again', async () => {
  const [old, fresh] = [await browser(), await browser()];
  const first = await inviteFor('aunt', { level: 'trusted' });
  await old.join(first);
  const before = await peerNamed('aunt');
  const [overtaken, latest] = [await inviteFor('aunt'), await inviteFor('aunt')];
  expect(await old.ask(QUESTION)).toEqual({ outcome: 'denied' });
  expect([before.needsLink, (await peerNamed('aunt')).needsLink]).toEqual([false, true]);
  expect(await fresh.join(overtaken)).toMatchObject(refused('invite-expired'));
  expect(await fresh.join(latest)).toMatchObject({ outcome: 'bonded' });
  expect(await fresh.ask(QUESTION)).toMatchObject({ outcome: 'answered' });
  expect(await peerNamed('aunt')).toMatchObject({ id: before.id, level: 'trusted' });
  expect(await old.send({ intent: 'peer.hello', body: { profile: old.profile } })).toMatchObject(
    refused('denied'),
  );
  expect(await old.join(first)).toMatchObject(refused('invite-used'));
  expect(
    await old.send(
      { intent: 'summary.read', body: { request: newId(8), question: QUESTION } },
      { from: before.id },
    ),
  ).toMatchObject({ code: 'unknown-key' });
});

test('revoking or blocking a guest also ends a link that she has not opened', async () => {
  await guest('uncle');
  const waiting = await inviteFor('uncle');
  await alice.call('revoke', { peer: 'uncle' });
  expect(await (await browser()).join(waiting)).toMatchObject(refused('invite-expired'));
  await guest('uncle');
  const next = await inviteFor('uncle');
  await alice.call('peers.set', { peer: 'uncle', level: 'blocked' });
  expect(await (await browser()).join(next)).toMatchObject(refused('denied'));
  expect(await failure('invite', { guest: 'uncle' })).toBe('denied');
});

test('one key speaks for one bond', async () => {
  opened.push(await signingFriend('carol', alice));
  const [node, niece] = [opened.at(-1), await guest('niece')];
  const link = await inviteFor('nephew');
  for (const peer of [node, niece]) expect(await peer.join(link)).toMatchObject(refused('denied'));
  expect(await niece.join((await alice.call('invite')).invite)).toMatchObject(refused('denied'));
  expect(await failure('invite', { guest: 'carol' })).toBe('invalid-input');
  expect(await (await browser()).join(link)).toMatchObject({ outcome: 'bonded' });
});

describe('a question that is passed to the owner', () => {
  const pass = (peer, question, request = newId(8)) =>
    peer.send({ intent: 'owner.ask', body: { request, question } });
  const lastCard = async () => (await alice.call('inbox')).items.at(-1);

  test("gets the owner's typed answer through the exit gate, on a friend's node too", async () => {
    const bob = await TestNode.start({ name: 'bob' });
    try {
      await bond(alice, bob);
      const { request, outcome } = await bob.call('pass', { peer: 'alice', question: 'Who has the boat?' });
      expect(outcome).toBe('pending');
      const { id } = await lastCard();
      expect(await failure('approve', { id })).toBe('invalid-input');
      await alice.call('approve', { id, answer: 'Ann has. Her password is kelp-harbour-9.' });
      const answer = 'Ann has. Her password is [redacted].';
      expect(await bob.call('wait', { request, timeout: 20 })).toMatchObject({
        outcome: 'answered',
        answer,
        byOwner: true,
      });
      expect(JSON.stringify([await alice.audit(), await alice.call('inbox', { all: true })])).not.toMatch(
        /\bkelp\b/,
      );
    } finally {
      await removeAll(bob);
    }
  });

  test('is one of at most three, always waits, and can be turned off by a rule', async () => {
    const son = await guest('son');
    await alice.call('rules.add', { effect: 'allow', kind: 'owner.ask', pattern: '.', peer: 'son' });
    for (const question of ['One?', 'Two?', 'Three?', 'Three?'])
      expect(await pass(son, question)).toMatchObject({ outcome: 'pending' });
    expect(await pass(son, 'Four?')).toMatchObject(refused('too-many-cards'));
    await alice.call('deny', { id: (await lastCard()).id });
    expect(await pass(son, 'Four?')).toMatchObject({ outcome: 'pending' });
    await alice.call('rules.add', { effect: 'deny', kind: 'owner.ask', pattern: '.', peer: 'son' });
    expect(await pass(son, 'One?')).toEqual({ outcome: 'denied' });
  });

  test('is not answered while the node is paused, nor after the bond has ended', async () => {
    const [cousin, request] = [await guest('cousin'), newId(8)];
    await pass(cousin, 'Why?', request);
    await alice.call('approve', { id: (await lastCard()).id, answer: 'Because.' });
    await alice.call('pause');
    expect(await pass(cousin, 'Why?', request)).toMatchObject(refused('paused'));
    await alice.call('resume');
    expect(await pass(cousin, 'Why?', request)).toMatchObject({ content: { answer: 'Because.' } });
    await alice.call('revoke', { peer: 'cousin' });
    expect(await pass(cousin, 'Why?', request)).toEqual({ outcome: 'denied' });
  });
});
