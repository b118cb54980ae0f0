import { afterAll, beforeAll, expect, test } from 'vitest';
import { readReferral, writeReferral } from '../../../src/identity/referral.ts';
import { solve } from '../../../src/identity/work.ts';
import { ANYONE } from '../../../src/protocol/wire.ts';
import { removeAll, TestNode } from '../../support/node.js';
import { signingFriend, signingPeer } from '../../support/signing-peer.js';

let alice, bob, carol;
const peers = [];

beforeAll(async () => {
  const files = { 'ferry.md': 'The ferry leaves at nine.' };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { 'ferry.md': 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  peers.push((carol = await signingFriend('carol', alice)));
});
afterAll(() => Promise.all([...peers.map((peer) => peer.stop()), removeAll(alice, bob)]));

async function stranger(name, node = alice) {
  const peer = await signingPeer(name, node);
  peers.push(peer);
  const knock = (extras, changes) =>
    peer.send({ intent: 'bond.knock', body: { profile: peer.profile, ...extras } }, changes);
  return { ...peer, knock, work: async () => solve({ from: peer.id, to: node.id }, await knock()) };
}

function referralFor(subject, { by = carol, ...changes } = {}) {
  const terms = {
    referrer: by.id,
    subject: subject.id,
    target: alice.id,
    expires: Date.now() + 60_000,
    ...changes,
  };
  const { referrer, expires, signature } = readReferral(writeReferral(by.signer, terms));
  return { referral: { referrer, expires, signature } };
}

const cardOf = async ({ id }) => (await alice.call('inbox')).items.find((card) => card.asker === id);
const rowOf = async (node, { id }) =>
  (await node.call('peers.list', { all: true })).peers.find((peer) => peer.id === id);

test('an approved knock bonds both sides, though the knocker restarted', async () => {
  const { status, json } = await bob.cli([
    'knock',
    alice.address,
    '--note',
    'From the choir',
    '--level',
    'trusted',
    '--json',
  ]);
  expect([status, json.outcome, json.id]).toEqual([4, 'pending', alice.id]);
  const card = await cardOf(bob);
  expect(card.shows.map(({ text }) => text)).toEqual(['bob', 'From the choir', json.checkCode]);
  await expect(alice.call('approve', { id: card.id, always: true })).rejects.toMatchObject({
    code: 'invalid-input',
  });
  await bob.restart('SIGKILL');
  expect(await rowOf(bob, alice)).toBeUndefined();
  await alice.call('approve', { id: card.id });
  await expect
    .poll(() => rowOf(bob, alice), { timeout: 15_000 })
    .toMatchObject({ state: 'bonded', level: 'trusted', checkCode: json.checkCode });
  expect(await rowOf(alice, bob)).toMatchObject({ name: 'bob', level: 'friend', checkCode: json.checkCode });
  expect(await bob.call('wait', { request: json.request })).toMatchObject({ outcome: 'done' });
  expect((await bob.ask(alice, 'When does the ferry leave?')).answer).toContain('nine');
});

test("no card comes without the knocker's own work, and a greeting makes no bond", async () => {
  const [dan, eve] = [await stranger('dan'), await stranger('eve')];
  const work = await dan.work();
  expect(await eve.knock({ work })).toMatchObject({ outcome: 'challenge' });
  expect(await dan.knock({ work }, { to: ANYONE })).toMatchObject({ outcome: 'challenge' });
  expect([await rowOf(alice, dan), await rowOf(alice, eve)]).toEqual([undefined, undefined]);
  expect(await dan.knock({ work })).toMatchObject({ outcome: 'pending' });
  expect(await dan.send({ intent: 'peer.hello', body: { profile: dan.profile } })).toMatchObject({
    code: 'denied',
  });
  expect(await dan.ask('When does the ferry leave?')).toMatchObject({ outcome: 'denied' });
  expect(await rowOf(alice, dan)).toMatchObject({ name: dan.id, state: 'approval-required' });
});

test('a referral is bound to its three nodes, expires, and dies with its referrer', async () => {
  const [fay, gus] = [await stranger('BОB'), await stranger('gus')];
  const referrer = await signingFriend('hal', alice);
  peers.push(referrer);
  expect(await fay.knock(referralFor(fay, { by: referrer }))).toMatchObject({ outcome: 'pending' });
  expect(JSON.stringify(await cardOf(fay))).toMatch(
    /referred by hal.*not your peer bob|not your peer bob.*referred by hal/,
  );
  for (const wrong of [
    referralFor(fay),
    referralFor(gus, { target: bob.id }),
    referralFor(gus, { expires: 1 }),
    referralFor(gus, { by: fay }),
  ])
    expect(await gus.knock(wrong)).toMatchObject({ code: 'referral-invalid' });
  await alice.call('revoke', { peer: 'hal' });
  expect([await cardOf(fay), await rowOf(alice, fay)]).toEqual([undefined, undefined]);
  expect(await fay.knock(referralFor(fay, { by: referrer }))).toMatchObject({ code: 'referral-invalid' });
});

test('"refer" gives a referral that "knock" takes as pasted', async () => {
  const ida = await TestNode.start({ name: 'ida' });
  try {
    const { invite } = await bob.call('invite');
    const joined = await ida.cli(['join', ...invite.match(/.{1,50}/g)]);
    expect(joined.stdout).toContain((await rowOf(bob, ida)).checkCode);
    const mail = `> \`${(await bob.call('invite')).invite.replaceAll(/.{5}/g, '$&\u200b\r\n> ')}\` Bye`;
    expect((await ida.cli(['join'], { input: mail })).status).toBe(0);
    const { referral } = await bob.call('refer', { peer: 'ida', to: 'alice' });
    const { request } = await ida.call('knock', {
      address: alice.address,
      referral: referral.replaceAll(/.{60}/g, '$&\n> '),
    });
    expect((await cardOf(ida)).summary).toContain('referred by bob');
    await alice.call('deny', { id: (await cardOf(ida)).id });
    expect(await ida.call('wait', { request })).toMatchObject({ outcome: 'denied' });
  } finally {
    await ida.remove();
  }
});

test("a name is the owner's own", async () => {
  await expect(alice.call('peers.rename', { peer: 'carol', name: 'Воb' })).rejects.toMatchObject({
    code: 'invalid-input',
  });
  await alice.call('peers.rename', { peer: 'carol', name: 'Aunt Carol' });
  expect(
    await carol.send({ intent: 'peer.hello', body: { profile: { ...carol.profile, name: 'bob' } } }),
  ).toMatchObject({ outcome: 'bonded' });
  expect((await rowOf(alice, carol)).name).toBe('Aunt Carol');
});

test.each([
  ['revoke', {}],
  ['peers.set', { level: 'blocked' }],
  ['peers.set', { level: 'friend' }],
])('%s %j voids a waiting card', async (method, input) => {
  const peer = await stranger('olga');
  await peer.join((await alice.call('invite', { level: 'trusted' })).invite);
  const body = { request: 'ab'.repeat(8), path: 'ferry.md', question: 'ferry' };
  expect(await peer.send({ intent: 'snippet.read', body })).toMatchObject({ outcome: 'pending' });
  const { id } = await cardOf(peer);
  await alice.call(method, { peer: peer.id, ...input });
  await expect(alice.call('approve', { id })).rejects.toMatchObject({ code: 'already-decided' });
});

test('a deny rule turns knocks off', async () => {
  const jon = await stranger('jon');
  const { rule } = await alice.call('rules.add', { effect: 'deny', kind: 'bond.request', pattern: '.' });
  expect(await jon.knock(referralFor(jon))).toMatchObject({ code: 'denied' });
  await alice.call('rules.remove', { id: rule.id });
  expect(await jon.knock()).toMatchObject({ outcome: 'challenge' });
});

test('after a restart, refused nodes stay out, old work is void and an expired knocker is forgotten', async () => {
  const [denied, revoked, blocked, late] = await Promise.all(
    ['k', 'l', 'm', 'n'].map((name) => stranger(name)),
  );
  for (const peer of [denied, revoked, blocked]) await peer.knock(referralFor(peer));
  expect(await late.knock(referralFor(late))).toMatchObject({ code: 'too-many-cards' });
  await alice.call('deny', { id: (await cardOf(denied)).id });
  await alice.call('revoke', { peer: revoked.id });
  await alice.call('peers.set', { peer: blocked.id, level: 'blocked' });
  const work = await late.work();
  expect(await late.knock({ work })).toMatchObject({ outcome: 'pending' });
  const { id } = await cardOf(late);
  await alice.down();
  alice.withStore(({ cards }) => cards.save({ ...cards.get(id), deadline: Date.now() }));
  await alice.up();
  await expect.poll(() => rowOf(alice, late), { timeout: 5000 }).toBeUndefined();
  expect(await late.knock({ work })).toMatchObject({ outcome: 'challenge' });
  for (const peer of [denied, revoked, blocked]) {
    expect(await peer.knock(referralFor(peer))).toMatchObject({ code: 'denied' });
    expect(await cardOf(peer)).toBeUndefined();
  }
});

test('strangers fill their own places only', async () => {
  const last = await stranger('last');
  const work = await last.work();
  const { id } = (await alice.call('inbox')).items.find((card) => card.kind === 'knock');
  await alice.down();
  // Nine more waiting knocks, without the seconds of work that they would take.
  alice.withStore(({ cards, peers: rows }) => {
    const card = cards.get(id);
    for (const asker of 'bcdefghij'.split('').map((letter) => letter.repeat(32))) {
      rows.save({ ...rows.get(card.asker), id: asker, name: asker });
      cards.save({ ...card, id: asker, asker });
    }
  });
  await alice.up();
  expect(await last.knock()).toMatchObject({ outcome: 'challenge', bits: 21 });
  expect(await last.knock({ work })).toMatchObject({ code: 'too-many-cards' });
  expect(await last.knock(referralFor(last))).toMatchObject({ outcome: 'pending' });
});
