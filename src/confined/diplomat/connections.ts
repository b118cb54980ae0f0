import type { Connection, Libp2p } from '@libp2p/interface';
import { NuncioError } from '../../protocol/errors.ts';
import type { Admission } from './admission.ts';
import type { DiplomatLimits } from './limits.ts';

/** Keeps strangers, and any one peer, from using up the connections that friends need. */
export class ConnectionBudget {
  readonly #admission: Admission;
  readonly #limits: DiplomatLimits;
  /** When each was last seen in use, oldest connection first. */
  readonly #usedAt = new Map<Connection, number>();

  constructor(admission: Admission, limits: DiplomatLimits) {
    this.#admission = admission;
    this.#limits = limits;
  }

  /** The oldest make way, so that holding connections open locks no newcomer out. */
  watch(node: Libp2p): void {
    node.addEventListener('connection:close', ({ detail }) => this.#usedAt.delete(detail));
    node.addEventListener('connection:open', ({ detail: opened }) => {
      if (opened.direction === 'inbound' || !this.#isBonded(opened))
        this.#usedAt.set(opened, performance.now());
      const inbound = [...this.#usedAt.keys()].filter(({ direction }) => direction === 'inbound');
      const samePeer = inbound.filter(({ remotePeer }) => remotePeer.equals(opened.remotePeer));
      const strangers = inbound.filter((connection) => !this.#isBonded(connection));
      // One dial may race all of a peer's addresses, so its unused connections go first.
      samePeer.sort((a, b) => Number(a.streams.length > 0) - Number(b.streams.length > 0));
      const surplus =
        samePeer.length > this.#limits.connectionsPerPeer
          ? samePeer.find((each) => each !== opened)
          : undefined;
      const evicted = surplus ? [surplus] : strangers.slice(0, -this.#limits.strangerConnections);
      for (const connection of evicted) this.#close(connection);
    });
  }

  closeIdleStrangers(): void {
    const now = performance.now();
    for (const [connection, usedAt] of this.#usedAt) {
      if (connection.streams.length > 0 || this.#isBonded(connection)) this.#usedAt.set(connection, now);
      else if (now - usedAt > this.#limits.strangerIdleMs) this.#close(connection);
    }
  }

  #isBonded(connection: Connection): boolean {
    return this.#admission.isBonded(connection.remotePeer.toString());
  }

  #close(connection: Connection): void {
    this.#usedAt.delete(connection);
    connection.abort(new NuncioError('busy'));
  }
}
