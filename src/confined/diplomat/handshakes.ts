import type { Libp2p } from '@libp2p/interface';
import { type Bucket, take } from '../../policy/token-bucket.ts';
import { type Admission, hostOf } from './admission.ts';
import type { DiplomatLimits } from './limits.ts';

/**
 * A handshake costs CPU before anyone knows who is calling, so callers are told apart by address:
 * hosts where a friend was last seen go through, and all others share one budget.
 */
export class HandshakeBudget {
  readonly #admission: Admission;
  readonly #limits: DiplomatLimits;
  #shared: Bucket | undefined;
  /** Least recently used first. A host gets an entry only from the shared budget, which bounds the table. */
  readonly #perHost = new Map<string, Bucket>();

  constructor(admission: Admission, limits: DiplomatLimits) {
    this.#admission = admission;
    this.#limits = limits;
  }

  watch(node: Libp2p): void {
    node.addEventListener('connection:open', ({ detail: { remotePeer, remoteAddr } }) =>
      this.#admission.noteHost({ transport: remotePeer.toString(), address: remoteAddr.toString() }),
    );
  }

  allows(address: string, now: number = performance.now()): boolean {
    if (this.#admission.mayBeFriend(address)) return true;
    const { strangerHandshakes, strangerHandshakesPerHost, handshakeWindowMs } = this.#limits;
    for (const [each, { at }] of this.#perHost) {
      if (now - at < handshakeWindowMs) break;
      this.#perHost.delete(each);
    }
    const host = hostOf(address);
    const own = take(this.#perHost.get(host), strangerHandshakesPerHost, handshakeWindowMs, now);
    const shared = take(this.#shared, strangerHandshakes, handshakeWindowMs, now);
    if (!own || !shared) {
      this.#admission.countRefusedHandshake();
      return false;
    }
    this.#shared = shared;
    this.#perHost.delete(host);
    this.#perHost.set(host, own);
    return true;
  }
}
