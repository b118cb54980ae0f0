import { createPrivateKey, createPublicKey, randomBytes, sign, verify, type KeyObject } from 'node:crypto';

/** What a signature is for. The prefix keeps one made for one purpose from passing for another. */
export type Domain = 'envelope' | 'rotation' | 'invite' | 'referral' | 'checkpoint' | 'archive';

export interface Signer {
  /** The raw Ed25519 key, in base64url. */
  readonly publicKey: string;
  sign(domain: Domain, message: Uint8Array | string): Buffer;
}

/** The DER header that makes a PKCS #8 key of a raw Ed25519 seed (RFC 8410). */
const PKCS8_HEADER = Buffer.from('302e020100300506032b657004220420', 'hex');
const MOST_CACHED_KEYS = 256;
const parsedKeys = new Map<string, KeyObject>();

function prefixed(domain: Domain, message: Uint8Array | string): Buffer {
  return Buffer.concat([
    Buffer.from(`nuncio/1 ${domain}\n`),
    typeof message === 'string' ? Buffer.from(message) : message,
  ]);
}

export function newSeed(): string {
  return randomBytes(32).toString('base64url');
}

export function signerFromSeed(seed: string): Signer {
  const der = Buffer.concat([PKCS8_HEADER, Buffer.from(seed, 'base64url')]);
  const key = createPrivateKey({ key: der, format: 'der', type: 'pkcs8' });
  return {
    publicKey: key.export({ format: 'jwk' }).x!,
    sign: (domain, message) => sign(null, prefixed(domain, message), key),
  };
}

export function isSignedBy(
  publicKey: string,
  domain: Domain,
  message: Uint8Array | string,
  signature: Uint8Array,
): boolean {
  let key = parsedKeys.get(publicKey);
  if (!key) {
    if (parsedKeys.size >= MOST_CACHED_KEYS) parsedKeys.clear();
    key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: publicKey }, format: 'jwk' });
    parsedKeys.set(publicKey, key);
  }
  return verify(null, prefixed(domain, message), key, signature);
}
