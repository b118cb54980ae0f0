import * as z from 'zod';
import { isPeerAddress } from './addresses.ts';
import { errorCode } from './errors.ts';
import { LIMITS } from './limits.ts';
import { deliveryStart } from './link-webhooks.ts';
import { SECOND } from './time.ts';

/** Limits that both ends of the link between the Core and the Diplomat keep to. */
export const LINK_LIMITS = {
  /** Unanswered calls, in each direction. */
  callsInFlight: 1024,
  /** Bytes that one end has not read yet. Past this the other hangs up. */
  unsentBytes: 256 * 1024 * 1024,
  /** How long the Core may take over a peer's request. */
  answerMs: 60 * SECOND,
  /** Longer than the Diplomat's own deadlines for a dial and a reply together. */
  sendMs: 120 * SECOND,
  startMs: 30 * SECOND,
  /** How long a node that stops waits for its router. */
  leaveMs: 5 * SECOND,
  countsPerReport: 256,
} as const;

const transport = z.string().regex(/^[1-9A-HJ-NP-Za-km-z]{32,100}$/);
const addresses = z.array(z.string().refine(isPeerAddress)).max(LIMITS.addressesPerPeer);

/** Who sent a frame: the libp2p peer id that the handshake proved, and where it connected from. */
const origin = z.strictObject({ transport, address: z.string().regex(/^\/[\w./:%-]{1,400}$/) });
export type Origin = z.infer<typeof origin>;

const destination = z.strictObject({ transport: z.string(), addresses: z.array(z.string()) });
export type Destination = z.infer<typeof destination>;

export const route = z.enum(['direct', 'relayed', 'offline']);
export type Route = z.infer<typeof route>;

export const relayState = z.enum(['reserved', 'unreachable', 'refused']);
export const relayReport = z.strictObject({
  used: z.array(z.strictObject({ transport, state: relayState })),
  served: z.array(transport),
});
export type RelayReport = z.infer<typeof relayReport>;

export const reach = z.strictObject({
  ways: z
    .array(
      z.strictObject({
        by: z.enum(['relay', 'announced', 'upnp', 'listener']),
        address: z.string().refine(isPeerAddress),
        isShown: z
          .boolean()
          .describe(
            'The node has called this relay from outside, or the last caller used one of the addresses so marked.',
          ),
      }),
    )
    .max(LIMITS.addressesPerPeer)
    .describe('The public addresses that may lead to the node.'),
  calledAt: z.int().min(0).max(8.64e15).nullable().describe('When a peer outside last connected directly.'),
  upnp: z.enum(['off', 'mapped', 'no-router', 'refused', 'no-public-address']),
  isRelayFailing: z.boolean(),
});
export type Reach = z.infer<typeof reach>;

const configuration = z.strictObject({
  /** 32 bytes, base64url: the seed of the Ed25519 transport key. */
  transportSeed: z.string(),
  listen: z.array(z.string()),
  lastAddresses: z.array(z.string()),
  announce: z.array(z.string()).default([]),
  relays: z.array(destination).default([]),
  servesRelay: z.boolean().default(false),
  mdns: z.boolean().default(false),
  upnp: z.boolean().default(false),
  webhooks: z.string().default(''),
  lastWebhookPort: z.int().default(0),
  guests: z
    .strictObject({
      listen: z.string(),
      lastPort: z.int(),
      isBehindProxy: z.boolean(),
      files: z.record(z.string(), z.string()),
    })
    .nullable()
    .default(null),
  requestsPerMinute: z.number(),
  bonded: z.array(z.string()),
});
export type Configuration = z.infer<typeof configuration>;

const port = z.int().min(1).max(65_535).nullable();

const faultCode = errorCode.extract(['frame-too-large', 'frame-truncated', 'malformed']);
export type FaultCode = z.infer<typeof faultCode>;

/** What the Diplomat turned away by itself. Strangers are counted together, without a `transport`. */
const droppedCount = z.strictObject({
  code: errorCode.extract([
    'rate-limited',
    'busy',
    'frame-too-large',
    'timeout',
    'malformed',
    'not-found',
    'unavailable',
  ]),
  count: z.int().positive(),
  transport: transport.optional(),
});
export type DroppedCount = z.infer<typeof droppedCount>;

export const coreMessage = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('configure'), configuration }),
  z.strictObject({ type: z.literal('bonded'), transport: z.string(), bonded: z.boolean() }),
  z.strictObject({ type: z.literal('send'), to: destination }),
  z.strictObject({ type: z.literal('route'), to: destination }),
  z.strictObject({ type: z.literal('relays') }),
  z.strictObject({ type: z.literal('leave') }),
]);
export type CoreMessage = z.infer<typeof coreMessage>;

export const diplomatMessage = z.discriminatedUnion('type', [
  z.strictObject({ type: z.literal('request'), origin }),
  z.strictObject({ type: z.literal('fault'), origin, code: faultCode }),
  z.strictObject({
    type: z.literal('dropped'),
    counts: z.array(droppedCount).max(LINK_LIMITS.countsPerReport),
  }),
  z.strictObject({ type: z.literal('addresses'), addresses, listening: addresses }),
  z.strictObject({ type: z.literal('reach'), reach }),
  z.strictObject({ type: z.literal('relay'), transport, isReserved: z.boolean() }),
  z.strictObject({ type: z.literal('ports'), webhooks: port, guests: port }),
  deliveryStart,
  z.strictObject({ type: z.literal('delivery-part'), id: z.int() }),
]);
export type DiplomatMessage = z.infer<typeof diplomatMessage>;
