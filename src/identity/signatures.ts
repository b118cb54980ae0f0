import { keyFromSeed, verifies } from '#primitives';
import { fromBase64url, toBase64url } from '@exodus/bytes/base64.js';

/** What a signature is for. The prefix keeps one made for one purpose from passing for another. */
export type Domain = 'envelope' | 'rotation' | 'invite' | 'referral' | 'checkpoint' | 'archive';

export interface Signer {
  /** The raw Ed25519 key, in base64url. */
  readonly publicKey: string;
  sign(domain: Domain, message: Uint8Array | string): Buffer;
}

/** The bytes that are signed. */
export const prefixed = (domain: Domain, message: Uint8Array | string): Buffer<ArrayBuffer> =>
  Buffer.concat([
    Buffer.from(`nuncio/1 ${domain}\n`),
    typeof message === 'string' ? Buffer.from(message) : message,
  ]);

export const newSeed = (): string => toBase64url(crypto.getRandomValues(new Uint8Array(32)));

export function signerFromSeed(seed: string): Signer {
  const key = keyFromSeed(fromBase64url(seed));
  return { publicKey: key.publicKey, sign: (domain, message) => key.sign(prefixed(domain, message)) };
}

export const isSignedBy = (
  publicKey: string,
  domain: Domain,
  message: Uint8Array | string,
  signature: Uint8Array,
): boolean => verifies(publicKey, prefixed(domain, message), signature);
