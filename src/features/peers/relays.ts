import { Trial, type Handlers } from '../../gate/call.ts';
import { running } from '../../gate/parts.ts';
import { hasNode, isInGoodStanding } from '../../gate/standing.ts';
import { isDirectAddress } from '../../protocol/addresses.ts';
import type { RelayStatus, RELAY_METHODS } from '../../protocol/catalog/peers.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Destination, Route } from '../../protocol/link.ts';
import type { Peer } from '../../store/peers.ts';
import type { Store } from '../../store/store.ts';
import type { Peering } from './parts.ts';

const PROBES_AT_ONCE = 32;

const destinationOf = ({ transport, profile }: Peer): Destination => ({
  transport,
  addresses: profile.addresses,
});

function chosenRelays(store: Store): Peer[] {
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

async function relayStatus(core: Peering): Promise<RelayStatus> {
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
  const waiting = peers.filter(hasNode).values();
  const work = async (): Promise<void> => {
    for (const peer of waiting) routes.set(peer.id, await link.route(destinationOf(peer)));
  };
  await Promise.all(Array.from({ length: PROBES_AT_ONCE }, work));
  return routes;
}

function tryOut(core: Peering, change: () => void): Trial<RelayStatus> {
  const { facts } = core.store;
  const undoably = (): (() => void) => {
    const [relays, servesRelay] = [facts.get('relays') ?? [], facts.get('servesRelay') ?? false];
    change();
    return () => {
      facts.set('relays', relays);
      facts.set('servesRelay', servesRelay);
    };
  };
  return new Trial(undoably, async () => {
    await running(core).link.reconfigure();
    return relayStatus(core);
  });
}

function relaysBesides({ store }: Peering, peer: Peer): string[] {
  return chosenRelays(store)
    .map(({ id }) => id)
    .filter((id) => id !== peer.id);
}

export const relayHandlers: Handlers<Peering, typeof RELAY_METHODS> = {
  async 'relay.serve'(core, { off }) {
    if (!off && core.store.settings.get('network.listen').length === 0)
      throw new NuncioError(
        'invalid-input',
        'A node with no listener cannot be a relay.',
        'Give it one: nuncio config set network.listen /ip4/0.0.0.0/tcp/4747',
      );
    return tryOut(core, () => core.store.facts.set('servesRelay', !off));
  },

  async 'relay.use'(core, { peer: name }) {
    const peer = core.store.peers.resolve(name);
    if (!hasNode(peer)) throw new NuncioError('denied', `There is no bond with a node named ${peer.name}.`);
    if (!peer.profile.addresses.some(isDirectAddress))
      throw new NuncioError('unreachable', `${peer.name} has no address of its own, so it cannot relay.`);
    const others = relaysBesides(core, peer);
    if (others.length >= LIMITS.relays)
      throw new NuncioError(
        'invalid-input',
        `A node uses at most ${LIMITS.relays} relays.`,
        'Drop one first: nuncio relay drop PEER',
      );
    return tryOut(core, () => core.store.facts.set('relays', [...others, peer.id]));
  },

  async 'relay.drop'(core, { peer }) {
    return tryOut(core, () =>
      core.store.facts.set('relays', relaysBesides(core, core.store.peers.resolve(peer))),
    );
  },

  'relay.status': relayStatus,
};
