import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { download } from '../../../src/clients/cli/download.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { freePorts } from '../../support/ports.js';

const FILM = randomBytes(6 * 1024 * 1024 + 3);
const PATIENTLY = { timeout: 60_000, interval: 200 };
const QUESTION = 'What is the rent?';
let alice, bob, hub;

const relayState = async (node) => (await node.call('relay.status')).relays[0].state;
const routes = async (node) =>
  Object.fromEntries((await node.call('peers.list')).peers.map(({ name, route }) => [name, route]));

beforeAll(async () => {
  const settings = { 'network.listen': [] };
  // Nobody could tell Alice of another port, if the hub lost this one while it is down.
  const [port] = await freePorts(1);
  const files = { 'rent.md': 'The rent is 900.', 'film.bin': FILM };
  [alice, bob, hub] = await Promise.all([
    TestNode.start({ files, labels: { 'rent.md': 'friends', 'film.bin': 'friends' }, settings }),
    TestNode.start({ name: 'bob', settings }),
    TestNode.start({ name: 'hub', settings: { 'network.listen': [`/ip4/127.0.0.1/tcp/${port}`] } }),
  ]);
  await bond(hub, alice);
}, 60_000);
afterAll(() => removeAll(alice, bob, hub));

test('a bond is a relay only once its owner says so', async () => {
  await expect(alice.call('relay.serve')).rejects.toMatchObject({ code: 'invalid-input' });
  expect((await alice.call('relay.use', { peer: 'hub' })).relays).toMatchObject([{ state: 'refused' }]);
  await hub.call('relay.serve');
  await expect.poll(() => relayState(alice), PATIENTLY).toBe('reserved');
  expect((await hub.cli(['relay', 'status'])).stdout).toContain('Using it now: alice.');
  expect((await alice.call('status')).degraded).toEqual([]);
});

test('a stranger to the relay joins and asks through it', async () => {
  const { invite, addresses } = await alice.call('invite');
  expect(addresses).toEqual([`${hub.address}/p2p-circuit`]);
  await bob.call('join', { invite });
  expect((await bob.ask(alice, QUESTION)).answer).toContain('900');
  expect(await routes(alice)).toEqual({ bob: 'relayed', hub: 'direct' });
  expect(await routes(hub)).toEqual({ alice: 'direct' });
});

test('an approved file of several MiB arrives whole', async () => {
  const out = join(bob.folder, 'film.bin');
  const { request } = await bob.call('get', { peer: 'alice', path: 'film.bin', out });
  await alice.call('approve', { id: (await alice.call('inbox')).items.at(-1).id });
  await download(bob.owner, await bob.call('wait', { request, timeout: 20 }), 20_000);
  expect(readFileSync(out).equals(FILM)).toBe(true);
});

test('a node starts while its relay is down, says so, and recovers', { timeout: 90_000 }, async () => {
  await hub.down();
  await alice.restart();
  expect(alice.status.degraded).toHaveLength(1);
  expect(await routes(bob)).toEqual({ alice: 'offline' });
  await hub.up();
  // Asked of the relay, since asking Alice would make her try at once.
  await expect.poll(async () => (await hub.call('relay.status')).served, PATIENTLY).toEqual(['alice']);
  expect((await alice.call('status')).degraded).toEqual([]);
  expect(await routes(bob)).toEqual({ alice: 'relayed' });
});

test('the reservation comes back after the relay crashes', { timeout: 90_000 }, async () => {
  await hub.restart('SIGKILL');
  await expect.poll(async () => (await hub.call('relay.status')).served, PATIENTLY).toEqual(['alice']);
  // The relay lists a reservation before Alice has heard of it, and until then she takes no circuit.
  expect(await relayState(alice)).toBe('reserved');
  expect((await bob.ask(alice, QUESTION)).answer).toContain('900');
});

test('the relay can rotate its key', { timeout: 90_000 }, async () => {
  await bond(hub, bob);
  await bob.call('relay.use', { peer: 'hub' });
  const before = hub.address;
  expect((await hub.cli(['key', 'rotate'])).status).toBe(0);
  await expect
    .poll(async () => (await hub.call('relay.status')).served.toSorted(), PATIENTLY)
    .toEqual(['alice', 'bob']);
  expect(await relayState(alice)).toBe('reserved');
  expect((await alice.call('invite')).addresses).not.toContain(`${before}/p2p-circuit`);
  expect((await bob.ask(alice, QUESTION)).answer).toContain('900');
  await bob.call('relay.drop', { peer: 'hub' });
  await hub.call('revoke', { peer: 'bob' });
  await bob.call('revoke', { peer: 'hub' });
});

test('dropping a relay ends the reservation and takes it out of invites', async () => {
  await alice.call('relay.drop', { peer: 'hub' });
  expect((await alice.call('invite')).addresses).toEqual([]);
  await expect.poll(async () => (await hub.call('relay.status')).served, PATIENTLY).toEqual([]);
  await alice.call('relay.use', { peer: 'hub' });
  await expect.poll(() => routes(bob), PATIENTLY).toEqual({ alice: 'relayed' });
});

test('revoking ends the circuits, and a node without a bond gets no reservation', async () => {
  await hub.call('revoke', { peer: 'alice' });
  expect((await hub.call('relay.status')).served).toEqual([]);
  await expect.poll(() => relayState(alice), PATIENTLY).toBe('refused');
  expect(await routes(bob)).toEqual({ alice: 'offline' });
});
