import { LIMITS } from '../../protocol/limits.ts';
import { DELIVERY_LIMITS } from '../../protocol/link-webhooks.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';

const KIBIBYTE = 1024;
const MEBIBYTE = 1024 * KIBIBYTE;

/** The Diplomat's own limits. docs/reference/limits.md explains each. */
export const DIPLOMAT_LIMITS = {
  // Connections
  connections: 1024,
  strangerConnections: 128,
  connectionsPerPeer: 4,
  /** libp2p's default of 5 turns away friends who share a router. */
  connectionsPerHostPerSecond: 50,
  /** Strangers can hold twice their budget before the first time out; the rest is left for friends. */
  handshakesInFlight: 256,
  handshakeMs: 15 * SECOND,
  /** From hosts where no friend was last seen: this many at once, refilled evenly over the window. */
  strangerHandshakes: 90,
  strangerHandshakesPerHost: 45,
  handshakeWindowMs: 15 * SECOND,
  /** A connection to or from a stranger is closed after this long without a stream. */
  strangerIdleMs: 30 * SECOND,
  dialMs: 6 * SECOND,
  /** The head start that each of a peer's addresses has over the next. */
  dialStaggerMs: 250,

  /** How long `peers` and `relay status` wait for an answer. */
  routeMs: 3 * SECOND,

  // Relays
  reservations: 64,
  circuitsPerConnection: 128,
  /** Strangers' circuits that are open, and also those that may begin within one `handshakeMs`. */
  strangerCircuits: 16,
  relayCheckMs: 15 * SECOND,

  // UPnP
  /** For finding the router and all that is asked of it in one round. */
  routerMs: 3 * SECOND,
  routerCheckMs: 15 * SECOND,
  /** How long a forwarded port outlasts a crash. */
  routerLeaseMs: 60 * MINUTE,

  // Streams
  streamsPerConnection: 8,
  streamWindowBytes: MEBIBYTE,
  /** No progress for this long ends a stream; it is also the time that a request has to arrive whole. */
  stallMs: 30 * SECOND,
  /** A little longer than the peer's Core has for its answer. */
  replyMs: 65 * SECOND,
  askerIdleMs: 3 * SECOND,
  /** How long a peer has to close its half of a stream after this node closed its own. */
  closingMs: 5 * SECOND,

  // Replies that peers have not read
  /** Past this, no more requests are read from the stream. */
  pauseBytes: MEBIBYTE,
  /** Over all streams. Past this, the stream that holds the most is reset. */
  unsentBytes: LIMITS.requestsInFlightPerPeer * LIMITS.replyBytes,
  unsentBytesPerConnection: 8 * MEBIBYTE,

  // Requests, counted in fixed windows
  windowMs: MINUTE,
  strangerRequestsPerKey: 20,
  strangerRequestsPerHost: 60,
  strangerRequests: 300,
  strangerRequestsInFlight: 64,
  /** A bonded peer is cut off at this many times its `requestsPerMinute`, plus the margin. */
  bondedRateFactor: 4,
  bondedRateMargin: 600,
  bondedRequestsInFlight: 4 * LIMITS.requestsInFlightPerPeer,
  /** A request with a reply this large is part of a transfer, and does not count towards the rate. */
  transferReplyBytes: 256 * KIBIBYTE,
  /** A stream that has had this many requests turned away loses its connection. */
  turnedAwayPerStream: 256,

  /** Sockets on the guests' port, for the page and for WebSockets together. */
  guestSockets: 2048,

  // Webhooks
  webhookConnections: 512,
  webhookRequests: DELIVERY_LIMITS.inFlight as number,
  webhookBodyBytes: DELIVERY_LIMITS.bodyBytes,
  webhookBytes: DELIVERY_LIMITS.bytesInFlight,
  webhookHeadersMs: 10 * SECOND,
  webhookBodyMs: 30 * SECOND,
  /** A request that has been arriving for longer gives up its place when another needs it. */
  webhookGraceMs: SECOND,
  /** How long the rest of a refused body is discarded, so that its sender can read the reply. */
  webhookLingerMs: 2 * SECOND,

  /** How often deadlines are checked, and how often counts and new addresses are reported. */
  tickMs: 500,
  reportMs: 3 * SECOND,
};
export type DiplomatLimits = typeof DIPLOMAT_LIMITS;
