import * as z from 'zod';

const MEBIBYTE = 1024 * 1024;

/** Limits on webhook deliveries that the Diplomat and the Core each enforce. */
export const DELIVERY_LIMITS = {
  bodyBytes: 25 * MEBIBYTE,
  inFlight: 128,
  bytesInFlight: 100 * MEBIBYTE,
  headers: 100,
  headerBytes: 16 * 1024,
} as const;

export const TRIGGER_IN_PATH = /^[\w.-]{1,100}$/;

/** Opens a delivery. Its body follows in parts, so that peers' messages pass between them. */
export const deliveryStart = z.strictObject({
  type: z.literal('delivery'),
  id: z.int(),
  name: z.string().regex(TRIGGER_IN_PATH),
  headers: z
    .record(z.string(), z.string().max(DELIVERY_LIMITS.headerBytes))
    .refine((headers) => Object.keys(headers).length <= DELIVERY_LIMITS.headers),
  bytes: z.int().min(0).max(DELIVERY_LIMITS.bodyBytes),
});
export type DeliveryStart = z.infer<typeof deliveryStart>;
export type DeliveryHead = Pick<DeliveryStart, 'name' | 'headers'>;

/** The Core's answer to the message that completes a delivery. */
export interface DeliveryReply {
  status: number;
  outcome: string;
}

/** Reads HOST:PORT, with an IPv6 host in brackets. The host comes back without them. */
export function hostAndPort(address: string): { host: string; port: number } | undefined {
  const [, inBrackets, plain, port] = /^(?:\[(.+)\]|([^:]+)):(\d{1,5})$/.exec(address) ?? [];
  const isHost =
    plain === 'localhost' || (plain ? z.ipv4() : z.ipv6()).safeParse(plain ?? inBrackets).success;
  return isHost && Number(port) <= 65_535 ? { host: plain ?? inBrackets!, port: Number(port) } : undefined;
}

/** "Every address" is no place to send to, so its URL names loopback. */
export function listenerUrl(listen: string, port: number): string {
  const host = listen.slice(0, listen.lastIndexOf(':'));
  return `http://${{ '0.0.0.0': '127.0.0.1', '[::]': '[::1]' }[host] ?? host}:${port}`;
}
