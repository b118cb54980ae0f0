import { sha256 } from '#primitives';
import { fromBase64url, toBase64url } from '@exodus/bytes/base64.js';
import { base32 } from 'multiformats/bases/base32';
import { base58btc } from 'multiformats/bases/base58';
import { identity } from 'multiformats/hashes/identity';
import { NuncioError } from '../protocol/errors.ts';
import type { KeyLog, Profile } from '../protocol/wire.ts';
import { isSignedBy } from './signatures.ts';

export function commitmentTo(publicKey: string): string {
  return toBase64url(sha256(`nuncio/1 next\n${publicKey}`));
}

/** The id covers the first commitment too, so a thief of the first key cannot swap in a next key of their own. */
export function idOf(keys: KeyLog): string {
  const { key, next } = keys[0]!;
  return base32.baseEncode(sha256(`nuncio/1 id\n${key} ${next}`).subarray(0, 20));
}

export function currentKey(keys: KeyLog): string {
  return keys.at(-1)!.key;
}

export function rotationStatement(id: string, position: number, next: string): string {
  return `${id} ${position} ${next}`;
}

/** Throws unless the log belongs to `id` and every rotation in it was made with the key committed to before. */
export function verifyKeyLog(id: string, keys: KeyLog): void {
  const isSound = keys.every(({ key, next, signature }, position) => {
    if (position === 0) return idOf(keys) === id && signature === undefined;
    return (
      signature !== undefined &&
      commitmentTo(key) === keys[position - 1]!.next &&
      isSignedBy(key, 'rotation', rotationStatement(id, position, next), fromBase64url(signature))
    );
  });
  if (!isSound) throw new NuncioError('unknown-key', "The key log does not belong to the sender's id.");
}

/** The first position at which two verified logs of one id part ways, if they do. */
export function forkBetweenVerified(known: KeyLog, offered: KeyLog): number | undefined {
  const position = offered.findIndex((entry, index) => known[index] && known[index].next !== entry.next);
  return position < 0 ? undefined : position;
}

/** libp2p's protobuf for a public key, up to the key itself: type Ed25519, then 32 bytes of data. */
const ED25519_KEY_PREFIX = [0x08, 0x01, 0x12, 0x20];

/** The libp2p peer id of a raw Ed25519 public key, so that the Core need not load libp2p. */
export function transportId(publicKey: Uint8Array): string {
  return base58btc.baseEncode(identity.digest(Uint8Array.of(...ED25519_KEY_PREFIX, ...publicKey)).bytes);
}

export function transportOf({ transportKey }: { transportKey: string }): string {
  return transportId(fromBase64url(transportKey));
}

/** Throws unless the profile is `id`'s own, was signed by its newest key, and came over the transport that it names. */
export function verifyOwnProfile(
  id: string,
  profile: Profile,
  came: { publicKey: string; transport: string },
): void {
  verifyKeyLog(id, profile.keys);
  if (currentKey(profile.keys) !== came.publicKey || transportOf(profile) !== came.transport)
    throw new NuncioError('unknown-key');
}

/** 75 bits of each id. A hash of both would let someone in the middle search for a collision, in half the bits. */
const CHARACTERS_OF_EACH = 15;

/** The same on both sides, for the two owners to compare by another channel. */
export function checkCode(one: string, other: string): string {
  const halves = [one, other].toSorted().map((id) => id.slice(0, CHARACTERS_OF_EACH));
  return halves.join('').match(/.{5}/g)!.join('-');
}
