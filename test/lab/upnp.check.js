import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond } from '../support/node.js';
import { addressesOf, doctor, expectAnswer, expectNoAnswer, Lab, reachOf, set } from './lab.js';

const NEIGHBOURS = '4747 to 192.168.2.11:80';
let lab, herHome, hisHome, alice, bob, stopUpnp;

beforeAll(async () => {
  lab = await Lab.open();
  let hers, his;
  [herHome, hers] = await lab.home();
  [hisHome, his] = await lab.home();
  [alice, bob] = await Promise.all([hers.node('alice'), his.node('bob')]);
});
afterAll(() => lab?.close());

/** The node would also try again by itself, but later. */
async function askRouterNow(node) {
  await set(node, 'network.upnp', false);
  await set(node, 'network.upnp', true);
}

test('doctor tells a router without UPnP from one that refuses, and from one behind another', async () => {
  await askRouterNow(alice);
  expect(await doctor(alice)).toMatch(/cannot reach this node; no router answers UPnP\nTurn on UPnP/);

  stopUpnp = await herHome.upnp('deny 0-65535 0.0.0.0/0 0-65535');
  await askRouterNow(alice);
  expect(await doctor(alice)).toMatch(/cannot reach this node; the router refuses.*\nLet this machine/);
  await stopUpnp();

  await herHome.sh('ip -4 address flush dev wan; ip address add 100.64.0.2/24 dev wan');
  stopUpnp = await herHome.upnp();
  await askRouterNow(alice);
  expect(await doctor(alice)).toMatch(
    /cannot reach this node; the router has no public address.*\n.*relay use PEER$/,
  );
  await stopUpnp();
  await herHome.renumber(2);
});

test('the forwarded port reaches an invite, and a question comes in by it', async () => {
  stopUpnp = await herHome.upnp();
  await askRouterNow(alice);
  expect(await herHome.mappings()).toEqual(['4747 to 192.168.1.10:4747']);
  expect((await alice.call('invite')).addresses[0]).toBe('/ip4/11.0.1.2/tcp/4747');
  expect(await doctor(alice)).toMatch(/^it is not known .* nobody outside .* UPnP, \/ip4\/11\.0\.1\.2/);
  await bond(alice, bob);
  await expectAnswer(bob, alice, 'direct');
  await expect.poll(() => reachOf(alice)).toMatchObject({ ways: [{ isShown: true }] });
  expect(await doctor(alice)).toMatch(/^a peer outside .* by the port forwarded by UPnP, \S+$/);
});

test('a node that stops gives the port back, and without it the question fails', async () => {
  await alice.down();
  expect(await herHome.mappings()).toEqual([]);
  alice.withStore((store) => store.settings.set('network.upnp', false));
  await alice.up();
  await expectNoAnswer(bob, alice);
});

test("a router of version 1 forwards another port where the node's own is taken", async () => {
  await hisHome.sh('echo TCP:4747:192.168.2.11:80:0:neighbour > /run/leases');
  await hisHome.upnp('force_igd_desc_v1=yes', 'lease_file=/run/leases');
  await set(bob, 'network.upnp', true);
  expect((await hisHome.mappings()).toSorted()).toEqual([NEIGHBOURS, '4748 to 192.168.2.10:4747']);
  await set(alice, 'network.upnp', true);
  await expectAnswer(bob, alice, 'direct');
  const known = () => alice.withStore((store) => store.peers.get(bob.id).profile.addresses);
  await expect.poll(known).toContain('/ip4/11.0.2.2/tcp/4748');
});

test('after the router restarts with a new public address, the friends find each other again', async () => {
  await stopUpnp();
  await herHome.sh('nft flush chain inet filter prerouting_miniupnpd; nft flush chain inet filter miniupnpd');
  await herHome.renumber(77);
  await herHome.upnp();
  await expect.poll(() => addressesOf(alice)).toContain('/ip4/11.0.1.77/tcp/4747');
  expect(await reachOf(alice)).toMatchObject({ ways: [{ isShown: false }] });
  await expectAnswer(bob, alice, 'direct');

  // Now she cannot call him, so he must have learnt the address.
  await set(bob, 'network.upnp', false);
  expect(await hisHome.mappings()).toEqual([NEIGHBOURS]);
  await bob.restart();
  await expectAnswer(bob, alice, 'direct');
});
