import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection, PeerId } from '@libp2p/interface';
import { peerIdFromString } from '@libp2p/peer-id';
import { isDirectAddress, readCircuit, writeCircuit } from '../../protocol/addresses.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Destination, Reach, RelayReport } from '../../protocol/link.ts';
import { isPublicAddress } from '../../system/public-address.ts';
import { isElsewhere } from './callers.ts';
import type { DiplomatLimits } from './limits.ts';
import type { IsBonded, Network } from './network.ts';
import { connectToRelay, hangUp, isAlive, makeRoomForCircuits } from './routes.ts';

export type OnRelay = (transport: string, isReserved: boolean) => void;

interface Relay {
  peer: PeerId;
  addresses: string[];
  failure?: 'unreachable' | 'refused';
  failures: number;
  checkedAt: number;
  checking?: Promise<void>;
}

/** Keeps a reservation at each of the owner's relays. libp2p itself never asks again for one that it lost. */
export class RelayClient {
  readonly #node: Network;
  readonly #isBonded: IsBonded;
  readonly #limits: DiplomatLimits;
  readonly #onRelay: OnRelay;
  readonly #relays = new Map<string, Relay>();
  #strangersAdmittedAt: number[] = [];

  constructor(node: Network, isBonded: IsBonded, limits: DiplomatLimits, onRelay: OnRelay) {
    this.#node = node;
    this.#isBonded = isBonded;
    this.#limits = limits;
    this.#onRelay = onRelay;
  }

  use(wanted: Destination[]): void {
    for (const [transport, { peer }] of this.#relays) {
      if (wanted.some((each) => each.transport === transport)) continue;
      this.#relays.delete(transport);
      hangUp(this.#node, peer, new NuncioError('denied'));
    }
    for (const { transport, addresses } of wanted) {
      const relay = this.#relays.get(transport) ?? {
        peer: peerIdFromString(transport),
        failures: 0,
        checkedAt: 0,
      };
      this.#relays.set(transport, Object.assign(relay, { addresses: addresses.filter(isDirectAddress) }));
    }
    this.check();
  }

  /** They stay while a relay is down, so that an invite made meanwhile works once it is back. */
  addresses(): string[] {
    return [...this.#relays].flatMap(([transport, { addresses }]) =>
      addresses
        .toSorted((a, b) => Number(isPublicAddress(b)) - Number(isPublicAddress(a)))
        .slice(0, LIMITS.addressesPerRelay)
        .map((address) => writeCircuit(transport, address)),
    );
  }

  /** A reservation shows that friends can reach a relay only if this node has called it from outside too. */
  ways(): Reach['ways'] {
    return [...this.#relays.values()]
      .filter((relay) => this.#isReserved(relay))
      .flatMap(({ peer, addresses }) => {
        const dialled = this.#node
          .getConnections(peer)
          .filter(({ direct, direction }) => direct && direction === 'outbound')
          .map(({ remoteAddr }) => remoteAddr.toString());
        const shown = addresses.find(
          (each) => dialled.includes(`${each}/p2p/${peer.toString()}`) && isElsewhere(each),
        );
        const address = shown ?? addresses.find(isPublicAddress);
        return address ? [{ by: 'relay' as const, address, isShown: shown !== undefined }] : [];
      });
  }

  isFailing(): boolean {
    return this.#relays.values().some((relay) => !this.#isReserved(relay));
  }

  /** After a shared relay has rotated its key, two friends would each know only the other's old circuit. */
  withCurrentKey(address: string): string {
    const circuit = readCircuit(address);
    if (!circuit) return address;
    const own = [...this.#relays].find(([, { addresses }]) => addresses.includes(circuit.relayAddress));
    return own ? writeCircuit(own[0], circuit.relayAddress) : address;
  }

  check(): void {
    for (const relay of this.#relays.values()) {
      const isSettled = this.#isReserved(relay) || relay.failure === 'refused';
      if (isSettled && performance.now() - relay.checkedAt < this.#limits.relayCheckMs) continue;
      void this.#start(relay);
    }
  }

  /** Tries once more where there is no reservation, so that the report is of now. */
  async report(): Promise<RelayReport['used']> {
    const lacking = [...this.#relays.values()].filter((relay) => !this.#isReserved(relay));
    await Promise.race([
      Promise.all(lacking.map((relay) => this.#start(relay))),
      sleep(this.#limits.routeMs, undefined, { ref: false }),
    ]);
    return [...this.#relays].map(([transport, relay]) => ({
      transport,
      state: this.#isReserved(relay) ? 'reserved' : (relay.failure ?? 'unreachable'),
    }));
  }

  admitsStop(connection: Connection): boolean {
    if (!this.#relays.has(connection.remotePeer.toString())) return false;
    makeRoomForCircuits(connection, this.#limits);
    return this.#node.services.reservations.hasReservation(connection.remotePeer);
  }

  /** Strangers get a small share of the circuits, so that the rest is there for friends. */
  admitsCircuit(from: PeerId): boolean {
    if (this.#isBonded(from)) return true;
    const { strangerCircuits, handshakeMs } = this.#limits;
    const now = performance.now();
    this.#strangersAdmittedAt = this.#strangersAdmittedAt.filter((time) => now - time < handshakeMs);
    if (this.#strangersAdmittedAt.length >= strangerCircuits) return false;
    this.#strangersAdmittedAt.push(now);
    const open = this.#node
      .getConnections()
      .filter((each) => !each.direct && each.direction === 'inbound' && !this.#isBonded(each.remotePeer))
      .sort((a, b) => a.timeline.open - b.timeline.open);
    for (const oldest of open.slice(0, -strangerCircuits)) oldest.abort(new NuncioError('busy'));
    return true;
  }

  #isReserved({ peer }: Relay): boolean {
    return this.#node.services.reservations.hasReservation(peer);
  }

  #start(relay: Relay): Promise<void> {
    relay.checking ??= this.#keep(relay).finally(() => {
      relay.checking = undefined;
      relay.checkedAt = performance.now();
    });
    return relay.checking;
  }

  async #keep(relay: Relay): Promise<void> {
    const { peer, addresses } = relay;
    // The traffic also keeps a router from forgetting the connection.
    await Promise.all(this.#node.getConnections(peer).map((each) => isAlive(each, this.#limits)));
    if (this.#isReserved(relay)) return;
    let connection: Connection | undefined;
    try {
      connection = await connectToRelay(this.#node, peer, addresses, this.#limits);
      makeRoomForCircuits(connection, this.#limits);
      await this.#node.services.reservations.addRelay(peer, 'configured');
      relay.failure = undefined;
      relay.failures = 0;
      this.#onRelay(peer.toString(), true);
    } catch {
      relay.failure = connection?.status === 'open' ? 'refused' : 'unreachable';
      // Ever more rarely, since the Core answers with a greeting, which it audits.
      if (Number.isInteger(Math.log2(++relay.failures))) this.#onRelay(peer.toString(), false);
    }
  }
}
