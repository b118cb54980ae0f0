// WebCrypto only has functions that wait, and the protocol's checks do not.
import { fromBase64url, toBase64url } from '@exodus/bytes/base64.js';
import { ed25519 } from '@noble/curves/ed25519.js';
import { sha256 as digest } from '@noble/hashes/sha2.js';
import type * as OnNode from './primitives.ts';

export const sha256: typeof OnNode.sha256 = (data) => Buffer.from(digest(Buffer.from(data)));

export const keyFromSeed: typeof OnNode.keyFromSeed = (seed) => ({
  publicKey: toBase64url(ed25519.getPublicKey(seed)),
  sign: (bytes) => Buffer.from(ed25519.sign(bytes, seed)),
});

export const verifies: typeof OnNode.verifies = (publicKey, bytes, signature) =>
  ed25519.verify(signature, bytes, fromBase64url(publicKey), { zip215: false });
