import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond } from '../support/node.js';
import { doctor, expectAnswer, expectNoAnswer, Lab, reachOf } from './lab.js';

let lab, home, alice, bob, hub;

beforeAll(async () => {
  lab = await Lab.open();
  let hers;
  [home, hers] = await lab.home();
  const [, his] = await lab.home();
  const server = await lab.server();
  [alice, bob, hub] = await Promise.all([hers.node('alice'), his.node('bob'), server.node('hub')]);
});
afterAll(() => lab?.close());

test('two homes cannot reach each other, and doctor names the ways out', async () => {
  await expect(bond(alice, bob)).rejects.toMatchObject({ code: 'unreachable' });
  expect(await doctor(alice)).toMatch(/^friends outside .* cannot reach.*relay use.*announce.*upnp true$/s);
});

test('a public address counts as reached only once someone has come by it', async () => {
  expect(await doctor(hub)).toMatch(/^it is not known .* nobody outside .*11\.0\.3\.2.*\nHave a friend/);
  await bond(hub, alice);
  await expect.poll(() => reachOf(hub)).toMatchObject({ ways: [{ isShown: true }] });
  expect(await doctor(hub)).toMatch(
    /^a peer outside .* by this machine's address \/ip4\/11\.0\.3\.2\/tcp\/4747$/,
  );
});

test('a relay that does not serve is no way in', async () => {
  await alice.call('relay.use', { peer: 'hub' });
  await expect(bond(alice, bob)).rejects.toMatchObject({ code: 'unreachable' });
  expect(await doctor(alice)).toMatch(/cannot reach this node; a relay holds no reservation.*relay status/s);
});

test('a question passes through the relay', async () => {
  await hub.call('relay.serve');
  await alice.call('relay.status');
  await bond(alice, bob);
  await expectAnswer(bob, alice, 'relayed');
  await expect.poll(() => reachOf(alice)).toMatchObject({ isRelayFailing: false });
  expect(await doctor(alice)).toBe('friends can reach this node through the relay at /ip4/11.0.3.2/tcp/4747');
});

test("it passes again after the home's public address has changed", async () => {
  await home.renumber(77);
  await expectAnswer(bob, alice, 'relayed');
});

test('it fails once the relay is gone', async () => {
  await hub.down();
  await expectNoAnswer(bob, alice);
  expect(await doctor(hub)).toMatch(/^not known, since the node is not running.*nuncio up/s);
});
