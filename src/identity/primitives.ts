// The cryptography that the rest of src/identity is built on. A browser gets primitives.browser.ts instead.
import { createPrivateKey, createPublicKey, hash, type KeyObject, sign, verify } from 'node:crypto';

/** The DER header that makes a PKCS #8 key of a raw Ed25519 seed (RFC 8410). */
const PKCS8_HEADER = Buffer.from('302e020100300506032b657004220420', 'hex');
const MOST_CACHED_KEYS = 256;
const parsedKeys = new Map<string, KeyObject>();

export const sha256 = (data: Uint8Array | string): Buffer => hash('sha256', data, 'buffer');

/** Public keys are raw Ed25519 keys, in base64url. */
export function keyFromSeed(seed: Uint8Array): { publicKey: string; sign(bytes: Uint8Array): Buffer } {
  const key = createPrivateKey({ key: Buffer.concat([PKCS8_HEADER, seed]), format: 'der', type: 'pkcs8' });
  return { publicKey: key.export({ format: 'jwk' }).x!, sign: (bytes) => sign(null, bytes, key) };
}

export function verifies(publicKey: string, bytes: Uint8Array, signature: Uint8Array): boolean {
  let key = parsedKeys.get(publicKey);
  if (!key) {
    if (parsedKeys.size >= MOST_CACHED_KEYS) parsedKeys.clear();
    key = createPublicKey({ key: { kty: 'OKP', crv: 'Ed25519', x: publicKey }, format: 'jwk' });
    parsedKeys.set(publicKey, key);
  }
  return verify(null, bytes, key, signature);
}
