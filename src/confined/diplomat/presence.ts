import { RELAY_V2_HOP_CODEC, RELAY_V2_STOP_CODEC } from '@libp2p/circuit-relay-v2';
import type { PeerInfo, ServiceMap, Startable, Connection } from '@libp2p/interface';
import { type Multiaddr, multiaddr } from '@multiformats/multiaddr';
import type { ServiceFactoryMap } from 'libp2p';
import { isDirectAddress } from '../../protocol/addresses.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Configuration, Destination, Reach, RelayReport } from '../../protocol/link.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import type { HandshakeBudget } from './admission.ts';
import { dialledBy } from './callers.ts';
import type { DiplomatLimits } from './limits.ts';
import { createNetwork, type IsBonded, type Network } from './network.ts';
import { PortMapper } from './port-mapper.ts';
import { type OnRelay, RelayClient } from './relay-client.ts';
import { RelayServer } from './relay-server.ts';

/** Loaded only when it is on. */
async function mdnsService(onFound: (peer: PeerInfo) => void): Promise<ServiceFactoryMap<ServiceMap>> {
  const { mdns } = await import('@libp2p/mdns');
  return {
    // Wrapped, or libp2p would keep a record of everyone who answers.
    mdns(components): Startable {
      const discovery = mdns({ serviceTag: '_nuncio._udp.local' })(components);
      discovery.addEventListener('peer', ({ detail }) => onFound(detail));
      const lifecycle = discovery as unknown as Startable;
      return { start: () => lifecycle.start(), stop: () => lifecycle.stop() };
    },
  };
}

const IDENTIFY_PROTOCOL = '/ipfs/id/1.0.0';
/** Anyone on the local network can claim them, so they must leave room for the stored ones. */
const MOST_NEARBY_ADDRESSES = 3;

const withoutPeer = (address: Multiaddr): string => address.toString().replace(/\/p2p\/\w+$/, '');

/** A libp2p node with all the ways in which it can be reached: listeners, announced addresses, UPnP and relays. */
export class Presence {
  node!: Network;
  #client!: RelayClient;
  #server!: RelayServer;
  readonly #isBonded: IsBonded;
  #announced: string[] = [];
  /** Where mDNS last saw each bonded peer. */
  readonly #nearby = new Map<string, string[]>();
  readonly #ports: PortMapper;
  #wantsUpnp = false;
  /** The last call from outside, and the addresses of which it used one. */
  #called: { at: number; addresses: string[] } | undefined;

  private constructor(isBonded: IsBonded, limits: DiplomatLimits) {
    this.#ports = new PortMapper(limits);
    this.#isBonded = isBonded;
  }

  static async create(
    configuration: Configuration,
    isBonded: IsBonded,
    limits: DiplomatLimits,
    handshakes: HandshakeBudget,
    onRelay: OnRelay,
  ): Promise<Presence> {
    const presence = new Presence(isBonded, limits);
    presence.node = await createNetwork(configuration.transportSeed, limits, handshakes, {
      services: configuration.mdns ? await mdnsService((peer) => presence.#noteNearby(peer)) : {},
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
    // It tells this node's addresses.
    await presence.#guard(IDENTIFY_PROTOCOL, ({ remotePeer }) => isBonded(remotePeer));
    presence.node.addEventListener('connection:open', ({ detail }) => presence.#noteCaller(detail));
    return presence;
  }

  async apply({ listen, lastAddresses, announce, relays, servesRelay, upnp }: Configuration): Promise<void> {
    this.#server.serve(servesRelay);
    this.#client.use(relays);
    await this.node.services.listeners.moveTo(listen, lastAddresses);
    this.#announced = announce;
    this.#wantsUpnp = upnp;
    await this.#keepPorts();
  }

  /** Gives the router its ports back. */
  leave(): Promise<void> {
    this.#wantsUpnp = false;
    return this.#keepPorts();
  }

  async stop(): Promise<void> {
    await this.leave();
    await this.node.services.guests.close();
    await this.node.stop();
  }

  /** What profiles and invites carry. Those that work from outside come first, so the cap spares them. */
  addresses(): string[] {
    const listening = this.node.services.listeners.addresses();
    const all = new Set([
      ...this.#announced,
      ...this.#ports.addresses,
      ...this.#client.addresses(),
      ...listening,
    ]);
    return [...all].slice(0, LIMITS.addressesPerPeer);
  }

  reach(): Reach {
    const direct = this.#publicWays().map((way) => ({
      ...way,
      isShown: this.#called?.addresses.includes(way.address) ?? false,
    }));
    return {
      ways: [...this.#client.ways(), ...direct].slice(0, LIMITS.addressesPerPeer),
      calledAt: this.#called?.at ?? null,
      upnp: this.#ports.state,
      isRelayFailing: this.#client.isFailing(),
    };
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
    void this.#keepPorts();
  }

  #keepPorts(): Promise<void> {
    return this.#ports.keep(this.#wantsUpnp ? this.node.services.listeners.addresses() : undefined);
  }

  #publicWays(): Omit<Reach['ways'][number], 'isShown'>[] {
    const all = [
      ...this.#announced.map((address) => ({ by: 'announced' as const, address })),
      ...this.#ports.addresses.map((address) => ({ by: 'upnp' as const, address })),
      ...this.node.services.listeners.addresses().map((address) => ({ by: 'listener' as const, address })),
    ];
    return all.filter(({ address }) => isPublicAddress(address));
  }

  #noteCaller(connection: Connection): void {
    const own = this.#publicWays().map(({ address }) => address);
    const addresses = dialledBy(connection, own);
    if (addresses.length > 0) this.#called = { at: Date.now(), addresses };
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
