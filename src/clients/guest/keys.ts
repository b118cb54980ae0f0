import { toBase64url } from '@exodus/bytes/base64.js';
import { commitmentTo, idOf } from '../../identity/key-log.ts';
import { newSeed } from '../../identity/signatures.ts';
import type { Profile } from '../../protocol/wire.ts';

/** The browser signs with it, and gives it to no script. */
export interface SealedKey {
  privateKey: CryptoKey;
  publicKey: string;
}

export interface GuestKeys {
  id: string;
  profile: Profile;
  identity: SealedKey;
  transport: SealedKey;
}

async function newKey(): Promise<SealedKey> {
  const { privateKey, publicKey } = await crypto.subtle.generateKey('Ed25519', false, ['sign', 'verify']);
  return {
    privateKey,
    publicKey: toBase64url(new Uint8Array(await crypto.subtle.exportKey('raw', publicKey))),
  };
}

/** A guest gets a new link in place of a rotation, so its log commits to a key that nobody has. */
export async function newKeys(): Promise<GuestKeys> {
  const [identity, transport] = await Promise.all([newKey(), newKey()]);
  const keys = [{ key: identity.publicKey, next: commitmentTo(newSeed()) }];
  return {
    id: idOf(keys),
    identity,
    transport,
    profile: { name: 'guest', keys, transportKey: transport.publicKey, addresses: [] },
  };
}

export const signWith = async ({ privateKey }: SealedKey, bytes: Uint8Array): Promise<Uint8Array> =>
  new Uint8Array(await crypto.subtle.sign('Ed25519', privateKey, new Uint8Array(bytes)));
