import type { Reach } from '../protocol/link.ts';
import type { Finding } from '../sandbox/diagnose.ts';

type Way = Reach['ways'][number];

const USE_RELAY = 'Use a reachable friend as a relay: nuncio relay use PEER';
const FORWARD = 'Forward a port and announce it: nuncio config set network.announce /dns4/HOST/tcp/PORT';

const UPNP: Record<Reach['upnp'], { why?: string; steps: string[] }> = {
  off: { steps: [USE_RELAY, FORWARD, 'Ask the router for a port: nuncio config set network.upnp true'] },
  mapped: { steps: [USE_RELAY] },
  'no-router': {
    why: 'no router answers UPnP',
    steps: ["Turn on UPnP in the router's settings, and listen on /ip4/0.0.0.0.", USE_RELAY, FORWARD],
  },
  refused: {
    why: 'the router refuses to forward a port by UPnP',
    steps: ["Let this machine forward ports in the router's settings.", USE_RELAY, FORWARD],
  },
  'no-public-address': {
    why: 'the router has no public address, so a forwarded port would not help',
    steps: [USE_RELAY],
  },
};

const NAMES: Record<Way['by'], string> = {
  announced: 'the announced address',
  upnp: 'the port forwarded by UPnP,',
  listener: "this machine's address",
  relay: 'the relay at',
};

const named = (ways: Way[], joint: string): string =>
  ways.map(({ by, address }) => `${NAMES[by]} ${address}`).join(joint);

function describe({ ways, calledAt, upnp, isRelayFailing }: Reach): Pick<Finding, 'detail' | 'fix'> {
  const relays = ways.filter(({ by, isShown }) => isShown && by === 'relay');
  const called = ways.filter(({ by, isShown }) => isShown && by !== 'relay');
  const untried = ways.filter(({ isShown }) => !isShown);
  const isReached = relays.length + called.length > 0;
  const when = new Date(calledAt ?? 0).toISOString().replace(/T(.{5}).*/, ' $1 UTC');
  const facts = [
    ways.length === 0 && 'friends outside this network cannot reach this node',
    ways.length > 0 && !isReached && 'it is not known whether friends can reach this node',
    relays.length > 0 && `friends can reach this node through ${named(relays, ' and ')}`,
    called.length > 0 &&
      `a peer outside this network reached this node at ${when}, by ${named(called, ' or ')}`,
    untried.length > 0 && `nobody outside has been seen to use ${named(untried, ' or ')}`,
    untried.some(({ address }) => /\/(?:wss|tls\/ws)$/.test(address)) && 'a proxy hides where callers are',
    isRelayFailing && 'a relay holds no reservation for this node',
    UPNP[upnp].why,
  ];
  const steps = [
    ...(isRelayFailing ? ['See what the relay lacks: nuncio relay status'] : []),
    ...(ways.length === 0 ? UPNP[upnp].steps : []),
    ...(ways.length > 0 && !isReached
      ? ['Have a friend elsewhere join or ask. If that fails, open the port in the router and any firewall.']
      : []),
  ];
  return { detail: facts.filter(Boolean).join('; '), ...(steps.length > 0 && { fix: steps.join('\n') }) };
}

/** Says only what the running node has seen. A node that nobody can reach still works, so this never fails. */
export function reachFinding(reach: Reach | null | undefined): Finding {
  const unknown = {
    detail: 'not known, since the node is not running or does not answer',
    fix: 'Start it: nuncio up',
  };
  return { name: 'reach', ok: true, ...(reach ? describe(reach) : unknown) };
}
