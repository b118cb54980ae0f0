import { base58btc } from 'multiformats/bases/base58';
import { identity } from 'multiformats/hashes/identity';

/** libp2p's protobuf for a public key, up to the key itself: type Ed25519, then 32 bytes of data. */
const ED25519_KEY_PREFIX = [0x08, 0x01, 0x12, 0x20];

/** The libp2p peer id of a raw Ed25519 public key, so that the Core need not load libp2p. */
export function transportId(publicKey: Uint8Array): string {
  return base58btc.baseEncode(identity.digest(Uint8Array.of(...ED25519_KEY_PREFIX, ...publicKey)).bytes);
}
