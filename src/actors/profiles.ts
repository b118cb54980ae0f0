import { compareVerifiedLogs, currentKey, verifyKeyLog } from '../identity/key-log.ts';
import { NuncioError } from '../protocol/errors.ts';
import { LIMITS } from '../protocol/limits.ts';
import { transportId } from '../protocol/transport-id.ts';
import type { Profile } from '../protocol/wire.ts';
import type { Peer } from '../store/peers.ts';
import type { Core } from './core.ts';

export function ownProfile({ identity, store }: Core): Profile {
  return {
    name: store.settings.get('name'),
    keys: identity.keys,
    transportKey: identity.transportKey,
    addresses: (store.facts.get('addresses') ?? []).slice(0, LIMITS.addressesPerPeer),
  };
}

export function transportOf({ transportKey }: { transportKey: string }): string {
  return transportId(Buffer.from(transportKey, 'base64url'));
}

/** Throws unless the profile is `id`'s own, was signed by its newest key, and came over the transport that it names. */
export function verifyProfile(
  { store }: Core,
  id: string,
  profile: Profile,
  came: { publicKey: string; transport: string },
): void {
  verifyKeyLog(id, profile.keys);
  if (currentKey(profile.keys) !== came.publicKey || transportOf(profile) !== came.transport)
    throw new NuncioError('unknown-key');
  const known = store.peers.get(id);
  const relation = known && compareVerifiedLogs(known.profile.keys, profile.keys);
  if (relation === 'older' || relation === 'conflicting')
    throw new NuncioError('unknown-key', 'That key has been replaced.');
}

/** Saves a peer, and tells the Diplomat whether its transport is now a bonded one. */
export function savePeer({ store, running }: Core, peer: Peer): Peer {
  const before = store.peers.get(peer.id);
  store.peers.save(peer);
  if (before && before.transport !== peer.transport) running?.link.setBonded(before.transport, false);
  running?.link.setBonded(peer.transport, peer.state === 'bonded' && peer.level !== 'blocked');
  return peer;
}

export function applyVerifiedProfile(core: Core, peer: Peer, profile: Profile): Peer {
  return savePeer(core, { ...peer, profile, transport: transportOf(profile) });
}
