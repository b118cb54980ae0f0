import type { Connection, PeerId } from '@libp2p/interface';
import { NuncioError } from '../../protocol/errors.ts';
import type { DiplomatLimits } from './limits.ts';
import type { IsBonded, Network } from './network.ts';
import { hangUp, isAlive, makeRoomForCircuits } from './routes.ts';

/** Decides whom this node relays for: its bonds, while the owner has it serve. */
export class RelayServer {
  readonly #node: Network;
  readonly #isBonded: IsBonded;
  readonly #limits: DiplomatLimits;
  #isServing = false;

  constructor(node: Network, isBonded: IsBonded, limits: DiplomatLimits) {
    this.#node = node;
    this.#isBonded = isBonded;
    this.#limits = limits;
    node.addEventListener('peer:disconnect', ({ detail: peer }) => this.#release(peer));
  }

  serve(isServing: boolean): void {
    this.#isServing = isServing;
    this.dropUnwelcome();
  }

  served(): string[] {
    return [...this.#node.services.relay.reservations.keys()].map(String);
  }

  /** Hanging up ends the peer's circuits too, and tells it that its reservation is gone. */
  dropUnwelcome(): void {
    for (const peer of this.#node.services.relay.reservations.keys()) {
      if (this.#serves(peer)) continue;
      this.#release(peer);
      hangUp(this.#node, peer, new NuncioError('denied'));
    }
  }

  /** Anyone may ask for a circuit to a peer that has a reservation: that is how a first join arrives. */
  admitsHop(connection: Connection): boolean {
    if (this.#serves(connection.remotePeer)) makeRoomForCircuits(connection, this.#limits);
    return this.#isServing;
  }

  admitsReservation(peer: PeerId): boolean {
    if (!this.#serves(peer)) return false;
    // libp2p relays over a peer's oldest connection, which is dead if the peer has changed networks.
    for (const older of this.#node.getConnections(peer).slice(0, -1)) void isAlive(older, this.#limits);
    return true;
  }

  #serves(peer: PeerId): boolean {
    return this.#isServing && this.#isBonded(peer);
  }

  #release(peer: PeerId): void {
    const { reservations } = this.#node.services.relay;
    // Its timer would otherwise end the peer's next reservation.
    reservations.get(peer)?.signal.clear();
    reservations.delete(peer);
  }
}
