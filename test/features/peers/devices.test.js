import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { signingFriend, signingPeer } from '../../support/signing-peer.js';

let laptop, server, bob;

beforeAll(async () => {
  const node = (name, text) =>
    TestNode.start({ name, files: { 'notes/a.md': text }, labels: { '.': 'friends' } });
  [laptop, server, bob] = await Promise.all([
    node('laptop', 'The figs are sweet.'),
    node('server', 'The figs are dry.'),
    node('bob', 'Nothing on fruit.'),
  ]);
  await laptop.call('rules.add', { effect: 'deny', kind: 'file.read', pattern: 'notes' });
  await server.call('join', {
    invite: (await laptop.call('invite', { level: 'device' })).invite,
    level: 'device',
  });
  await bond(laptop, bob);
  await bond(server, bob);
});
afterAll(() => removeAll(laptop, server, bob));

const eventually = (check) => expect.poll(check, { timeout: 30_000 });
const rulesOn = async (node) =>
  (await node.call('rules.list')).rules.map(({ effect, kind }) => `${effect} ${kind}`);
const cardsOn = async (node) => (await node.call('inbox')).items;
const bobOn = async (node) =>
  (await node.call('peers.list', { all: true })).peers.find(({ id }) => id === bob.id);

test('"ask all" lists the answers by source', async () => {
  const { answers } = (await bob.cli(['ask', 'all', 'How are the figs?', '--json'])).json;
  expect(answers.map(({ peer, answer }) => [peer, answer])).toEqual([
    ['laptop', 'The figs are sweet.'],
    ['server', 'The figs are dry.'],
  ]);
});

test('restrictions from before the link, and new ones, arrive by themselves', async () => {
  await laptop.call('rules.add', { effect: 'ask', kind: 'metadata.read', pattern: '.', peer: 'bob' });
  await eventually(() => rulesOn(server)).toEqual(['deny file.read', 'ask metadata.read']);
  expect((await bob.call('list', { peer: 'server' })).outcome).toBe('pending');
  await server.call('deny', { id: (await cardsOn(server))[0].id });
});

test('anything looser is only a card, until the owner approves it there', async () => {
  await laptop.call('rules.add', { effect: 'allow', kind: 'snippet.read', pattern: 'notes' });
  await laptop.call('rules.remove', { id: (await laptop.call('rules.list')).rules[0].id });
  await laptop.call('peers.set', { peer: 'bob', level: 'trusted' });
  await eventually(async () => (await cardsOn(server)).map(({ call }) => call.method)).toEqual([
    'rules.add',
    'rules.remove',
    'peers.set',
  ]);
  expect([await rulesOn(server), (await bobOn(server)).level]).toEqual([
    ['deny file.read', 'ask metadata.read'],
    'friend',
  ]);
  for (const { id } of await cardsOn(server)) await server.call('approve', { id });
  expect([await rulesOn(server), (await bobOn(server)).level]).toEqual([
    ['ask metadata.read', 'allow snippet.read'],
    'trusted',
  ]);
  expect(await cardsOn(laptop)).toEqual([]);
});

test('a peer that is no device cannot sync', async () => {
  const eve = await signingFriend('eve', server);
  const changes = [{ number: 1, change: { type: 'revoke', peer: bob.id } }];
  expect(await eve.send({ intent: 'state.sync', body: { changes } })).toEqual({ outcome: 'denied' });
  expect((await bobOn(server)).state).toBe('bonded');
  await eve.stop();
});

test('a revoked node that the other device never met cannot use an older invite there', async () => {
  const mallory = await signingPeer('mallory', server);
  const older = await server.call('invite');
  laptop.withStore(({ devices }) => devices.owe(server.id, { type: 'revoke', peer: mallory.id }));
  await laptop.call('peers.set', { peer: 'bob', level: 'friend' });
  await eventually(async () => (await bobOn(server)).level).toBe('friend');
  expect(await mallory.join(older.invite)).toMatchObject({ code: 'denied' });
  expect(await mallory.join((await server.call('invite')).invite)).toMatchObject({ outcome: 'bonded' });
  await mallory.stop();
});

test('a revocation waits for a device that is off, across a crash, and a question for it is queued and kept', async () => {
  await server.down();
  const { request, outcome } = await laptop.ask(server, 'figs');
  expect(outcome).toBe('queued');
  await laptop.call('revoke', { peer: 'bob' });
  await laptop.restart('SIGKILL');
  await server.up();
  await eventually(async () => (await bobOn(server)).state).toBe('revoked');
  expect((await bob.ask(server, 'figs')).outcome).toBe('denied');
  await eventually(async () => (await laptop.call('requests')).requests).toMatchObject([
    { request, answer: 'The figs are dry.' },
  ]);
  // A try that reaches the server while it starts is turned away, and is recorded too.
  expect(
    (await server.audit({ peer: 'laptop' })).filter(({ responseType }) => responseType === 'summary'),
  ).toHaveLength(1);
});
