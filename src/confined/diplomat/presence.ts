import { RELAY_V2_HOP_CODEC, RELAY_V2_STOP_CODEC } from '@libp2p/circuit-relay-v2';
import { multicodec as HOLE_PUNCH_PROTOCOL } from '@libp2p/dcutr';
import type { PeerInfo, ServiceMap, Startable, Connection } from '@libp2p/interface';
import { type Multiaddr, multiaddr } from '@multiformats/multiaddr';
import type { ServiceFactoryMap } from 'libp2p';
import { isDirectAddress } from '../../protocol/addresses.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Configuration, Destination, RelayReport } from '../../protocol/link.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import type { HandshakeBudget } from './admission.ts';
import type { DiplomatLimits } from './limits.ts';
import { createNetwork, type IsBonded, type Network } from './network.ts';
import { type OnRelay, RelayClient } from './relay-client.ts';
import { RelayServer } from './relay-server.ts';

/** The opt-in services that talk to the local network. Each is loaded only when it is on. */
export async function localServices(
  wanted: Pick<Configuration, 'mdns' | 'upnp'>,
  onFound: (peer: PeerInfo) => void,
): Promise<ServiceFactoryMap<ServiceMap>> {
  const services: ServiceFactoryMap<ServiceMap> = {};
  if (wanted.mdns) {
    const { mdns } = await import('@libp2p/mdns');
    // Wrapped, or libp2p would keep a record of everyone who answers.
    services.mdns = (components): Startable => {
      const discovery = mdns({ serviceTag: '_nuncio._udp.local' })(components);
      discovery.addEventListener('peer', ({ detail }) => onFound(detail));
      const lifecycle = discovery as unknown as Startable;
      return { start: () => lifecycle.start(), stop: () => lifecycle.stop() };
    };
  }
  if (wanted.upnp) {
    const { uPnPNAT } = await import('@libp2p/upnp-nat');
    services.upnp = uPnPNAT({ autoConfirmAddress: true, portMappingDescription: 'Nuncio' });
  }
  return services;
}

const IDENTIFY_PROTOCOL = '/ipfs/id/1.0.0';
/** Anyone on the local network can claim them, so they must leave room for the stored ones. */
const MOST_NEARBY_ADDRESSES = 3;

const withoutPeer = (address: Multiaddr): string => address.toString().replace(/\/p2p\/\w+$/, '');

/** A libp2p node with all the ways in which it can be reached: listeners, announced addresses and relays. */
export class Presence {
  node!: Network;
  #client!: RelayClient;
  #server!: RelayServer;
  readonly #isBonded: IsBonded;
  #announced: string[] = [];
  /** Where mDNS last saw each bonded peer. */
  readonly #nearby = new Map<string, string[]>();
  readonly #punched = new WeakSet<Connection>();

  private constructor(isBonded: IsBonded) {
    this.#isBonded = isBonded;
  }

  static async create(
    configuration: Configuration,
    isBonded: IsBonded,
    limits: DiplomatLimits,
    handshakes: HandshakeBudget,
    onRelay: OnRelay,
  ): Promise<Presence> {
    const presence = new Presence(isBonded);
    presence.node = await createNetwork(configuration.transportSeed, limits, handshakes, {
      services: await localServices(configuration, (peer) => presence.#noteNearby(peer)),
      announced: () => presence.#announced.map((address) => multiaddr(address)),
      gater: {
        denyInboundRelayReservation: (peer) => !presence.#server.admitsReservation(peer),
        denyInboundRelayedConnection: (_relay, from) => !presence.#client.admitsCircuit(from),
      },
    });
    presence.#server = new RelayServer(presence.node, isBonded, limits);
    presence.#client = new RelayClient(presence.node, isBonded, limits, onRelay);
    await presence.#guard(RELAY_V2_HOP_CODEC, (connection) => presence.#server.admitsHop(connection));
    await presence.#guard(RELAY_V2_STOP_CODEC, (connection) => presence.#client.admitsStop(connection));
    // One tells this node's addresses, and the other makes it dial.
    for (const protocol of [IDENTIFY_PROTOCOL, HOLE_PUNCH_PROTOCOL])
      await presence.#guard(protocol, ({ remotePeer }) => isBonded(remotePeer));
    return presence;
  }

  async apply({ listen, lastAddresses, announce, relays, servesRelay }: Configuration): Promise<void> {
    this.#server.serve(servesRelay);
    this.#client.use(relays);
    await this.node.services.listeners.moveTo(listen, lastAddresses);
    this.#announced = announce;
  }

  /** What profiles and invites carry. Those that work from outside come first, so the cap spares them. */
  addresses(): string[] {
    const mapped =
      'upnp' in this.node.services
        ? this.node.getMultiaddrs().map(withoutPeer).filter(isDirectAddress).filter(isPublicAddress)
        : [];
    const listening = this.node.services.listeners.addresses();
    const all = new Set([...this.#announced, ...mapped, ...this.#client.addresses(), ...listening]);
    return [...all].slice(0, LIMITS.addressesPerPeer);
  }

  /** Adds what this node knows of the way to a peer, beyond the peer's profile. */
  locate({ transport, addresses }: Destination): Destination {
    const nearby = this.#nearby.get(transport) ?? [];
    return {
      transport,
      addresses: [...nearby, ...addresses.map((each) => this.#client.withCurrentKey(each))],
    };
  }

  async relayReport(): Promise<RelayReport> {
    return { used: await this.#client.report(), served: this.#server.served() };
  }

  dropUnwelcome(): void {
    this.#server.dropUnwelcome();
  }

  tick(): void {
    this.#client.check();
    for (const connection of this.node.getConnections()) {
      // A punched hole closes the circuit, so it waits for a quiet moment.
      if (connection.direct || connection.direction !== 'inbound' || connection.streams.length > 0) continue;
      if (this.#punched.has(connection) || !this.#isBonded(connection.remotePeer)) continue;
      this.#punched.add(connection);
      // Learning that the peer speaks DCUtR is what starts it.
      this.node.services.identify.identify(connection).catch(() => undefined);
    }
  }

  #noteNearby({ id, multiaddrs }: PeerInfo): void {
    if (!this.#isBonded(id)) return;
    const addresses = multiaddrs.map(withoutPeer).filter(isDirectAddress);
    const local = addresses.filter((address) => !isPublicAddress(address));
    this.#nearby.set(id.toString(), local.slice(0, MOST_NEARBY_ADDRESSES));
  }

  /** libp2p's own protocols answer anyone. */
  async #guard(protocol: string, admits: (connection: Connection) => boolean): Promise<void> {
    const { handler, options } = this.node.services.handlers.getHandler(protocol);
    await this.node.handle(
      protocol,
      (stream, connection) =>
        admits(connection) ? handler(stream, connection) : stream.abort(new NuncioError('denied')),
      { ...options, force: true },
    );
  }
}
