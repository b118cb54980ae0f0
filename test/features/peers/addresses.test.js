import { afterAll, beforeAll, expect, test } from 'vitest';
import { isPublicAddress } from '../../../src/system/public-address.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';

const QUESTION = 'What is the rent?';
let alice, bob;

beforeAll(async () => {
  [alice, bob] = await Promise.all([
    TestNode.start({
      files: { 'rent.md': 'The rent is 900.' },
      labels: { 'rent.md': 'friends' },
      settings: { 'network.listen': ['/ip4/127.0.0.1/tcp/0/ws'] },
    }),
    TestNode.start({ name: 'bob' }),
  ]);
}, 60_000);
afterAll(() => removeAll(alice, bob));

// Before there is any bond, so that no node ever learns or dials the announced address.
test('an invite warns until an address is announced, and then carries that one first', async () => {
  const announce = (value) => alice.call('config.set', { key: 'network.announce', value });
  expect((await alice.cli(['invite'])).stdout).toMatch(/from outside.*relay use.*announce.*upnp/s);
  await expect(announce('/ip4/1.2.3.999/tcp/1')).rejects.toMatchObject({ code: 'invalid-input' });
  await announce('/dns4/home.example.org/tcp/443/wss');
  expect(await alice.call('invite')).toMatchObject({
    hasPublicAddress: true,
    addresses: ['/dns4/home.example.org/tcp/443/wss', expect.stringMatching(/^\/ip4\/127.*\/ws$/)],
  });
  await announce([]);
  expect(await alice.call('invite')).toMatchObject({ hasPublicAddress: false, addresses: { length: 1 } });
});

test('nodes bond and ask over WebSocket, whose port is kept across a restart', async () => {
  const { address } = alice;
  expect((await alice.restart()).address).toBe(address);
  await bond(alice, bob);
  expect((await bob.ask(alice, QUESTION)).answer).toContain('900');
});

test('a queued question reaches a friend who comes back on another port, once', async () => {
  const asked = async () =>
    (await alice.audit()).filter(({ responseType }) => responseType === 'summary').length;
  const [before, { address }] = [await asked(), alice];
  await alice.down();
  const { outcome, request } = await bob.ask(alice, 'How much is the rent?');
  expect(outcome).toBe('queued');
  alice.withStore((store) => store.facts.set('listening', []));
  expect((await alice.up()).address).not.toBe(address);
  expect((await bob.call('wait', { request, timeout: 20 })).answer).toContain('900');
  expect(before).toBeGreaterThan(0);
  expect(await asked()).toBe(2 * before);
});

// Only test/lab turns them on: here they would send multicast to other hosts.
test('mDNS and UPnP are off until a setting selects them', async () => {
  for (const key of ['network.mdns', 'network.upnp'])
    expect((await bob.call('config.get', { key })).value).toBe(false);
  expect((await bob.call('status')).reach).toMatchObject({ upnp: 'off', ways: [] });
});

test.each([
  ['/ip4/192.168.1.4/tcp/1', false],
  ['/ip4/100.70.0.1/tcp/1', false],
  ['/ip6/::1/tcp/1', false],
  ['/ip6/fd00::4/tcp/1', false],
  ['/dns4/laptop.local/tcp/1', false],
  ['/ip4/203.0.113.7/tcp/1', true],
  ['/ip6/2001:db8::1/tcp/1', true],
])('%s counts as public: %s', (address, expected) => {
  expect(isPublicAddress(address)).toBe(expected);
});
