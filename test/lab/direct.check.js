import { readdirSync } from 'node:fs';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { bond } from '../support/node.js';
import { doctor, expectAnswer, expectNoAnswer, Lab, reachOf, set } from './lab.js';

const NAME = 'alice.example.org';
let lab, home, hers, his, alice, bob, stopProxy, stopDns;

const makeCertificate = (name) =>
  hers.sh(`openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} \
    -addext subjectAltName=DNS:${NAME} -keyout /run/${name}.key -out /run/${name}.crt; cat /run/${name}.crt`);

beforeAll(async () => {
  lab = await Lab.open();
  [home, hers] = await lab.home();
  [, his] = await lab.home();
  await makeCertificate('untrusted');
  await his.sh(`echo '${await makeCertificate('trusted')}' >> /etc/ssl/certs/ca-certificates.crt`);
  const settings = {
    'network.listen': ['/ip4/0.0.0.0/tcp/4747', '/ip6/::/tcp/4747', '/ip4/127.0.0.1/tcp/4749/ws'],
    'network.announce': [`/dns4/${NAME}/tcp/443/wss`],
  };
  [alice, bob] = await Promise.all([hers.node('alice', settings), his.node('bob')]);
});
afterAll(() => lab?.close());

/** Ends Bob's connections, so that his next question must find its own way. */
const hangUp = () => his.sh('ss --kill --tcp state established');

async function proxy(certificate) {
  await stopProxy?.();
  const listen = `OPENSSL-LISTEN:443,fork,reuseaddr,verify=0,cert=/run/${certificate}.crt,key=/run/${certificate}.key`;
  stopProxy = await hers.serve(`socat ${listen} TCP:127.0.0.1:4749`, 443);
}

/** The lab's one DNS server moves to `server`, and says that Alice's name is at `address`. */
async function dns(server, address = '11.0.1.2') {
  await stopDns?.();
  await lab.internet.sh(`ip address replace ${server}/32 dev lo`);
  const only = `--conf-file=/dev/null --no-resolv --no-hosts --bind-interfaces --listen-address=${server}`;
  stopDns = await lab.internet.serve(`dnsmasq --no-daemon ${only} --address=/${NAME}/${address}`, 53);
}

/** Spares the wait for the outbox's next try. */
async function expectAnswerSoon() {
  await expect.poll(() => bob.call('peers.list')).toMatchObject({ peers: [{ route: 'direct' }] });
  await expectAnswer(bob, alice, 'direct');
}

test('a question comes in by IPv6 while the router lets it through', async () => {
  await home.sh('nft add rule inet filter opened ip6 daddr 2001:db8:1:1::10 tcp dport 4747 accept');
  await bond(alice, bob);
  await expectAnswer(bob, alice, 'direct');
  await expect.poll(async () => (await reachOf(alice)).calledAt).not.toBeNull();
  expect(await doctor(alice)).toMatch(
    /^a peer outside .* \/ip6\/2001:db8:1:1::10\/tcp\/4747; nobody outside .*\/wss; a proxy hides where callers are$/,
  );

  await home.sh('nft insert rule inet filter opened meta nfproto ipv6 reject with tcp reset');
  await hangUp();
  await expectNoAnswer(bob, alice);
});

test('it comes in by wss, through a proxy whose certificate the machine trusts', async () => {
  await home.sh(`nft add rule inet filter forwarded iifname wan tcp dport 443 dnat ip to 192.168.1.10
    nft add rule inet filter opened ip daddr 192.168.1.10 tcp dport 443 accept`);
  await dns('11.1.0.1');
  await proxy('untrusted');
  await his.sh('echo nameserver 11.1.0.1 > /etc/resolv.conf');
  await expect.poll(() => expectNoAnswer(bob, alice)).toContain('certificate');
  await proxy('trusted');
  await expectAnswerSoon();
});

test.each([
  ['replaced by a rename', '11.1.0.2', 'mv /etc/new /etc/resolv.conf'],
  [
    'made a link into /run',
    '11.1.0.3',
    'mkdir /run/dns; mv /etc/new /run/dns/conf; ln -sf /run/dns/conf /etc/resolv.conf',
  ],
  [
    'a link whose folder is replaced',
    '11.1.0.4',
    'rm -r /run/dns; mkdir /run/dns; mv /etc/new /run/dns/conf',
  ],
])('the same Diplomat follows a resolv.conf that is %s', async (_, server, change) => {
  const diplomat = await bob.pidOf('diplomat');
  await dns(server);
  await hangUp();
  expect(await expectNoAnswer(bob, alice)).toContain('its host name was not found');
  await his.sh(`echo nameserver ${server} > /etc/new; ${change}`);
  await expectAnswerSoon();
  expect(await bob.pidOf('diplomat')).toBe(diplomat);
  const inside = (folder) => readdirSync(`/proc/${diplomat}/root${folder}`).join(' ');
  expect(inside('/etc')).toBe('gai.conf hosts ld.so.cache nsswitch.conf resolv.conf ssl');
  expect(inside('/run')).toBe('link settings.json');
});

test("a changed public address loses the question until the node's name follows it", async () => {
  await home.renumber(77);
  await hangUp();
  await expectNoAnswer(bob, alice);
  await dns('11.1.0.4', '11.0.1.77');
  await expectAnswerSoon();
  await stopProxy();
});

test("a neighbour's public IPv6 address is not taken for a caller outside", async () => {
  const { calledAt } = await reachOf(alice);
  await hers.sh(
    "nft 'add table ip only6; add chain ip only6 input { type filter hook input priority 0; policy drop; }'",
  );
  await home.plugIn(his, 20);
  await hangUp();
  await expectAnswerSoon();
  await hers.sh('nft delete table ip only6');
  // Any change of the settings has the Diplomat report at once.
  await set(alice, 'network.announce', []);
  expect(await reachOf(alice)).toMatchObject({ calledAt });
});

test('nor is a relay on the same network taken for one that friends can reach', async () => {
  await alice.call('relay.serve');
  expect(await bob.call('relay.use', { peer: 'alice' })).toMatchObject({ relays: [{ state: 'reserved' }] });
  await expect.poll(() => reachOf(bob)).toMatchObject({ isRelayFailing: false, ways: [{ by: 'relay' }] });
  expect(await doctor(bob)).toMatch(/^it is not known .* nobody outside .* the relay at \/ip6/);
  await bob.call('relay.drop', { peer: 'alice' });
});

test('friends who both have new addresses on one network find each other by mDNS, and not without it', async () => {
  await his.sh('ip link delete eth0');
  await home.plugIn(hers, 30);
  await home.plugIn(his, 40);
  await hangUp();
  await expectNoAnswer(bob, alice);
  await set(alice, 'network.mdns', true);
  await set(bob, 'network.mdns', true);
  await expectAnswerSoon();
});

test("a guest's link is not made for plain HTTP on the home's network, where a browser has no WebCrypto", async () => {
  await hers.sh('ip address add 192.168.99.1/32 dev lo');
  await set(alice, 'guests.listen', '192.168.99.1:0');
  await expect(alice.call('invite', { guest: 'mum' })).rejects.toMatchObject({ code: 'unavailable' });
  await set(alice, 'guests.publicUrl', `https://${NAME}`);
  expect((await alice.call('invite', { guest: 'mum' })).link).toContain(`https://${NAME}/#`);
});
