import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { networkInterfaces } from 'node:os';
import { promisify } from 'node:util';
import { expect } from 'vitest';
import { TestNode } from '../support/node.js';

if (Object.keys(networkInterfaces()).length > 0)
  throw new Error('The lab must have no network around it. Start it with "npm run test:lab", as root.');

/** Each machine has a /run of its own, and what it writes to /etc stays there. */
const BOOT = `
  mount -t tmpfs run /run
  mkdir /run/etc /run/work
  mount -t overlay etc -o lowerdir=/etc,upperdir=/run/etc,workdir=/run/work /etc
  rm -f /etc/resolv.conf
  echo 'nameserver 127.0.0.1' > /etc/resolv.conf
  echo 0 > /proc/sys/net/ipv6/conf/default/accept_dad
  echo 0 > /proc/sys/net/ipv4/icmp_ratelimit
  ip link set lo up
  echo up
  exec cat`;

const FORWARDING = 'echo 1 > /proc/sys/net/ipv4/ip_forward; echo 1 > /proc/sys/net/ipv6/conf/all/forwarding';

/** Lets nothing in that was not asked for. miniupnpd fills the chains that are named after it. */
const FIREWALL = `
  table inet filter {
    chain opened {}
    chain forwarded {}
    chain miniupnpd {}
    chain prerouting_miniupnpd {}
    chain postrouting_miniupnpd {}
    chain forward {
      type filter hook forward priority 0; policy drop;
      iifname lan accept; ct state established,related accept; jump opened; jump miniupnpd;
    }
    chain prerouting { type nat hook prerouting priority -100; jump forwarded; jump prerouting_miniupnpd; }
    chain postrouting {
      type nat hook postrouting priority 100;
      jump postrouting_miniupnpd; oifname wan meta nfproto ipv4 masquerade;
    }
  }`;

/** A network namespace and a mount namespace, which last as long as the processes in them. */
class Machine {
  #stops = [];

  async boot() {
    const holder = spawn('unshare', ['--net', '--mount', 'sh', '-ec', BOOT], {
      stdio: ['pipe', 'pipe', 'inherit'],
    });
    const [first] = await Promise.race([once(holder.stdout, 'data'), once(holder, 'exit')]);
    if (String(first) !== 'up\n') throw new Error('A machine of the lab could not be made.');
    this.pid = holder.pid;
    this.within = ['nsenter', '--target', String(holder.pid), '--net', '--mount'];
    this.#stops.push(() => holder.kill());
    return this;
  }

  async sh(script) {
    const [program, ...words] = [...this.within, 'sh', '-ec', script];
    return (await promisify(execFile)(program, words)).stdout;
  }

  /** Resolves, with what stops it, once the daemon listens on `port`. */
  async serve(command, port) {
    const [program, ...words] = [...this.within, 'sh', '-c', `exec ${command}`];
    const daemon = spawn(program, words, { stdio: ['ignore', 'ignore', 'pipe'] });
    const [ended, complaints] = [once(daemon, 'exit'), daemon.stderr.toArray()];
    const stop = () => (daemon.kill(), ended);
    this.#stops.push(stop);
    while (!(await this.sh(`ss -Hlnt sport = ${port}`)))
      if (daemon.exitCode !== null) throw new Error(`${command}: ${(await complaints).join('')}`);
    return stop;
  }

  /** A real node, as a new one is but for its port. */
  async node(name, settings = {}) {
    const node = await TestNode.create({
      name,
      files: { 'rent.md': `The rent of ${name} is 900.` },
      labels: { 'rent.md': 'friends' },
      settings: { 'network.listen': ['/ip4/0.0.0.0/tcp/4747'], ...settings },
    });
    node.within = this.within;
    this.#stops.push(() => node.remove());
    return node.up();
  }

  async remove() {
    for (const stop of this.#stops.toReversed()) await stop();
  }
}

/** A NAT router. Home N is 192.168.N.0/24 and 2001:db8:N:1::/64 inside, and 11.0.N.2 outside. */
class Home extends Machine {
  #plugs = 0;

  async open(number, internet) {
    [this.number, this.internet] = [number, internet];
    await this.sh(`${FORWARDING}
      ip link add lan type bridge mcast_snooping 0
      ip address add 192.168.${number}.1/24 dev lan
      ip address add 2001:db8:${number}:1::1/64 dev lan
      ip link set lan up
      echo '${FIREWALL}' | nft -f -`);
    return this;
  }

  /** Takes a machine off whichever network it was on, and gives it the addresses here that end in `host`. */
  async plugIn(machine, host) {
    const [port, n] = [`port${this.#plugs++}`, this.number];
    await machine.sh('ip link delete eth0 || true');
    await this.sh(
      `ip link add ${port} type veth peer eth0 netns ${machine.pid}; ip link set ${port} master lan up`,
    );
    await machine.sh(`
      ip address add 192.168.${n}.${host}/24 dev eth0
      ip address add 2001:db8:${n}:1::${host}/64 dev eth0
      ip link set eth0 up
      ip route add default via 192.168.${n}.1
      ip route add default via 2001:db8:${n}:1::1`);
    return machine;
  }

  /** What a provider does overnight: the router has another public address, and tells no one. */
  async renumber(host) {
    await this.sh(`
      ip -4 address flush dev wan
      ip address add 11.0.${this.number}.${host}/24 dev wan
      ip route add default via 11.0.${this.number}.1`);
    // Or packets for the old address would still be handed to this router.
    await this.internet.sh(`ip -4 neighbour flush dev line${this.number}`);
  }

  async upnp(...settings) {
    const lines = ['ext_ifname=wan', 'listening_ip=lan', 'http_port=5000', 'secure_mode=yes', ...settings];
    await this.sh(`echo '${lines.join('\n')}' > /run/upnp.conf`);
    return this.serve('miniupnpd -d -4 -f /run/upnp.conf', 5000);
  }

  /** The ports that UPnP forwards at the moment. */
  async mappings() {
    const rules = await this.sh('nft list chain inet filter prerouting_miniupnpd');
    return [...rules.matchAll(/dport (\d+) dnat ip to (\S+)/g)].map(([, port, to]) => `${port} to ${to}`);
  }
}

/**
 * Homes and servers around one router that stands for the internet. It leads nowhere else, so its addresses
 * are no one's. They are not those kept for examples, for which miniupnpd forwards no port.
 */
export class Lab {
  #machines = [];
  #networks = 0;

  static async open() {
    const lab = new Lab();
    lab.internet = await lab.machine();
    // A dial to another home's private address then fails at once, which keeps the lab short.
    await lab.internet.sh(`${FORWARDING}
      nft 'add table ip net; add chain ip net in { type filter hook prerouting priority 0; }'
      nft add rule ip net in ip daddr 192.168.0.0/16 reject with tcp reset`);
    return lab;
  }

  machine(Kind = Machine) {
    this.#machines.push(new Kind());
    return this.#machines.at(-1).boot();
  }

  /** The Nth home or server is at 11.0.N.2. */
  async server(Kind = Machine, n = ++this.#networks) {
    const machine = await this.machine(Kind);
    await this.internet.sh(`
      ip link add line${n} type veth peer wan netns ${machine.pid}
      ip address add 11.0.${n}.1/24 dev line${n}
      ip address add 2001:db8:${n}::1/64 dev line${n}
      ip link set line${n} up
      ip route add 2001:db8:${n}:1::/64 via 2001:db8:${n}::2`);
    await machine.sh(`
      ip address add 11.0.${n}.2/24 dev wan
      ip address add 2001:db8:${n}::2/64 dev wan
      ip link set wan up
      ip route add default via 11.0.${n}.1
      ip route add default via 2001:db8:${n}::1`);
    return machine;
  }

  /** A router, with one machine behind it at the addresses that end in 10. */
  async home() {
    const number = ++this.#networks;
    const home = await (await this.server(Home, number)).open(number, this.internet);
    return [home, await home.plugIn(await this.machine(), 10)];
  }

  close() {
    return Promise.all(this.#machines.map((machine) => machine.remove()));
  }
}

export const set = (node, key, value) => node.call('config.set', { key, value });
export const reachOf = async (node) => (await node.call('status')).reach;
export const addressesOf = async (node) =>
  (await node.call('status')).addresses.map((address) => address.replace(/\/p2p\/\w+$/, ''));

/** What `doctor` says of reach, with its next step. It must pass, whatever it says. */
export async function doctor(node) {
  const { status, json } = await node.cli(['doctor', '--json']);
  expect({ status, failed: json.checks.filter(({ ok }) => !ok) }).toEqual({ status: 0, failed: [] });
  const { detail, fix } = json.checks.find(({ name }) => name === 'reach');
  return fix ? `${detail}\n${fix}` : detail;
}

const QUESTION = 'What is the rent?';

/** A question that finds no way waits in the outbox, which tries it again by itself. */
export async function expectAnswer(asker, friend, route) {
  let reply = await asker.ask(friend, QUESTION);
  if (reply.outcome === 'queued') reply = await asker.call('wait', { request: reply.request, timeout: 90 });
  expect(reply.answer).toBe(`The rent of ${friend.name} is 900.`);
  const { peers } = await asker.call('peers.list');
  expect(peers.find(({ name }) => name === friend.name).route).toBe(route);
}

/** Resolves to the reason that the asker is given. */
export async function expectNoAnswer(asker, friend) {
  const reply = await asker.ask(friend, QUESTION);
  expect(reply).toMatchObject({ outcome: 'queued', note: expect.stringContaining('could not be reached') });
  return reply.note;
}
