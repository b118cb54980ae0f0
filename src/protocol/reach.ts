import type { Reach } from './link.ts';

type Way = Reach['ways'][number];

/** A next step. `by` names the part of the node that takes it, where it has one. */
export interface ReachStep {
  text: string;
  by?: 'relay' | 'announce' | 'upnp' | 'relay-status';
}

const USE_RELAY: ReachStep = { text: 'Use a reachable friend as a relay', by: 'relay' };
const FORWARD: ReachStep = { text: 'Forward a port and announce it', by: 'announce' };

const UPNP: Record<Reach['upnp'], { why?: string; steps: ReachStep[] }> = {
  off: { steps: [USE_RELAY, FORWARD, { text: 'Ask the router for a port', by: 'upnp' }] },
  mapped: { steps: [USE_RELAY] },
  'no-router': {
    why: 'no router answers UPnP',
    steps: [
      { text: "Turn on UPnP in the router's settings, and listen on /ip4/0.0.0.0." },
      USE_RELAY,
      FORWARD,
    ],
  },
  refused: {
    why: 'the router refuses to forward a port by UPnP',
    steps: [{ text: "Let this machine forward ports in the router's settings." }, USE_RELAY, FORWARD],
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

/** Says only what the running node has seen. */
export function describeReach({ ways, calledAt, upnp, isRelayFailing }: Reach): {
  isReached: boolean;
  facts: string[];
  steps: ReachStep[];
} {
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
  const steps: ReachStep[] = [
    ...(isRelayFailing ? [{ text: 'See what the relay lacks', by: 'relay-status' as const }] : []),
    ...(ways.length === 0 ? UPNP[upnp].steps : []),
    ...(ways.length > 0 && !isReached
      ? [
          {
            text: 'Have a friend elsewhere join or ask. If that fails, open the port in the router and any firewall.',
          },
        ]
      : []),
  ];
  return { isReached, facts: facts.filter((fact) => typeof fact === 'string'), steps };
}
