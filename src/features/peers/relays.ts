import { running } from '../../gate/parts.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import type { RelayStatus } from '../../protocol/catalog/relay.ts';
import type { Destination, Route } from '../../protocol/link.ts';
import type { Peer } from '../../store/peers.ts';
import type { Store } from '../../store/store.ts';
import type { Peering } from './parts.ts';

const PROBES_AT_ONCE = 32;

const destinationOf = ({ transport, profile }: Peer): Destination => ({
  transport,
  addresses: profile.addresses,
});

export function chosenRelays(store: Store): Peer[] {
  return (store.facts.get('relays') ?? []).flatMap((id) => store.peers.get(id) ?? []);
}

export function relayDestinations(store: Store): Destination[] {
  return chosenRelays(store).filter(isInGoodStanding).map(destinationOf);
}

/** A relay's key, addresses and standing can change like any peer's. */
export function followRelay({ store, running: parts, log }: Peering, peer: Peer): void {
  if (!store.facts.get('relays')?.includes(peer.id)) return;
  parts?.link.reconfigure().catch((error: unknown) => log.warn({ err: error }, 'a relay was not updated'));
}

export async function relayStatus(core: Peering): Promise<RelayStatus> {
  const { store } = core;
  const { used, served } = await running(core).link.relays();
  return {
    isServing: store.facts.get('servesRelay') ?? false,
    served: served.flatMap((transport) => store.peers.atTransport(transport)?.name ?? []),
    relays: chosenRelays(store).map((peer) => ({
      id: peer.id,
      name: peer.name,
      state: isInGoodStanding(peer)
        ? (used.find(({ transport }) => transport === peer.transport)?.state ?? 'unreachable')
        : 'unbonded',
    })),
  };
}

/** Names no peer, since agents may read the status. */
export async function relayTroubles(core: Peering): Promise<string[]> {
  if (chosenRelays(core.store).length === 0) return [];
  const { relays } = await relayStatus(core);
  return relays.every(({ state }) => state === 'reserved')
    ? []
    : ['A relay holds no reservation for this node: nuncio relay status'];
}

/** Tries each bond now, since an idle friend may have no open connection. Others are never contacted. */
export async function routesTo(core: Peering, peers: Peer[]): Promise<Map<string, Route>> {
  const { link } = running(core);
  const routes = new Map<string, Route>();
  const waiting = peers.filter(isInGoodStanding).values();
  const work = async (): Promise<void> => {
    for (const peer of waiting) routes.set(peer.id, await link.route(destinationOf(peer)));
  };
  await Promise.all(Array.from({ length: PROBES_AT_ONCE }, work));
  return routes;
}
