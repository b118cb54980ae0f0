import type { Connection, Libp2p } from '@libp2p/interface';
import { type Bucket, take } from '../../policy/token-bucket.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { type DroppedCount, LINK_LIMITS, type Origin } from '../../protocol/link.ts';
import type { DiplomatLimits } from './limits.ts';

type DropCode = DroppedCount['code'];

/** Called once, when the Core has answered an admitted request. */
type Release = (replyBytes: number) => void;

const ALL_STRANGERS = 'strangers';
const RELAYED = '/p2p-circuit';

/**
 * Decides which frames the Core hears of. A stranger gets an entry only when it is admitted, so the
 * shared budget also bounds the tables.
 */
export class Admission {
  readonly #limits: DiplomatLimits;
  #bonded = new Set<string>();
  #bondedRate = 0;
  /** Where each bonded peer was last seen. */
  readonly #hosts = new Map<string, string>();
  #windowStart = -Infinity;
  readonly #requests = new Map<string, number>();
  readonly #inFlight = new Map<string, number>();
  #totalInFlight = 0;
  readonly #dropped = new Map<string, DroppedCount>();

  constructor(limits: DiplomatLimits) {
    this.#limits = limits;
  }

  configure(bonded: string[], requestsPerMinute: number): void {
    this.#bonded = new Set(bonded);
    for (const transport of this.#hosts.keys()) if (!this.isBonded(transport)) this.#hosts.delete(transport);
    this.#bondedRate = requestsPerMinute * this.#limits.bondedRateFactor + this.#limits.bondedRateMargin;
  }

  setBonded(transport: string, bonded: boolean): void {
    if (bonded) this.#bonded.add(transport);
    else {
      this.#bonded.delete(transport);
      this.#hosts.delete(transport);
    }
  }

  isBonded(transport: string): boolean {
    return this.#bonded.has(transport);
  }

  noteHost({ transport, address }: Origin): void {
    if (this.isBonded(transport) && !address.includes(RELAYED)) this.#hosts.set(transport, hostOf(address));
  }

  /** A guess from the address alone, before any handshake. A relay's address names the caller. */
  mayBeFriend(address: string): boolean {
    if (address.includes(RELAYED)) return this.isBonded(address.split('/').at(-1)!);
    const host = hostOf(address);
    return this.#hosts.values().some((each) => each === host);
  }

  countRefusedHandshake(): void {
    this.#drop('busy', ALL_STRANGERS);
  }

  /** Admits one frame, or counts it as dropped and says why. */
  admit({ transport, address }: Origin): Release | DropCode {
    const limits = this.#limits;
    const bonded = this.isBonded(transport);
    // A peer that has just bonded opened its connection as a stranger.
    if (!this.#hosts.has(transport)) this.noteHost({ transport, address });
    const account = bonded ? transport : ALL_STRANGERS;
    const rates: [string, number][] = bonded
      ? [[transport, this.#bondedRate]]
      : [
          [`key ${transport}`, limits.strangerRequestsPerKey],
          [`host ${hostOf(address)}`, limits.strangerRequestsPerHost],
          [ALL_STRANGERS, limits.strangerRequests],
        ];
    this.#turnWindow();
    if (rates.some(([name, limit]) => (this.#requests.get(name) ?? 0) >= limit)) {
      return this.#drop('rate-limited', account);
    }
    const inFlightLimit = bonded ? limits.bondedRequestsInFlight : limits.strangerRequestsInFlight;
    if (
      (this.#inFlight.get(account) ?? 0) >= inFlightLimit ||
      this.#totalInFlight >= LINK_LIMITS.callsInFlight
    ) {
      return this.#drop('busy', account);
    }
    for (const [name] of rates) add(this.#requests, name, 1);
    add(this.#inFlight, account, 1);
    this.#totalInFlight++;
    return (replyBytes) => {
      add(this.#inFlight, account, -1);
      this.#totalInFlight--;
      if (bonded && replyBytes >= limits.transferReplyBytes) add(this.#requests, transport, -1);
    };
  }

  /** One report's worth of what was dropped. Any more waits for the next report. */
  takeDropped(): DroppedCount[] {
    const taken = [...this.#dropped].slice(0, LINK_LIMITS.countsPerReport);
    for (const [name] of taken) this.#dropped.delete(name);
    return taken.map(([, count]) => count);
  }

  #turnWindow(): void {
    const now = performance.now();
    if (now - this.#windowStart < this.#limits.windowMs) return;
    this.#windowStart = now;
    this.#requests.clear();
  }

  #drop(code: DropCode, account: string): DropCode {
    const name = `${code} ${account}`;
    const count = (this.#dropped.get(name)?.count ?? 0) + 1;
    this.#dropped.set(
      name,
      account === ALL_STRANGERS ? { code, count } : { code, count, transport: account },
    );
    return code;
  }
}

function add(counts: Map<string, number>, name: string, change: number): void {
  const count = (counts.get(name) ?? 0) + change;
  if (count > 0) counts.set(name, count);
  else counts.delete(name);
}

/** One home has a whole IPv6 /64 to pick addresses from, so that counts as one host. */
function hostOf(address: string): string {
  const [, family, host = ''] = address.split('/');
  if (family !== 'ip6') return host;
  const [head = [], tail = []] = host.split('::').map((half) => half.split(':').filter(Boolean));
  const zeros = Array<string>(Math.max(0, 8 - head.length - tail.length)).fill('0');
  return [...head, ...zeros, ...tail].slice(0, 4).join(':');
}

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
