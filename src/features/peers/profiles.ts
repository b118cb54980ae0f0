import { moveBond } from '../../actors/bonds.ts';
import { isInGoodStanding } from '../../gate/standing.ts';
import { transportOf, verifyOwnProfile, forkBetweenVerified } from '../../identity/key-log.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Profile, Reply } from '../../protocol/wire.ts';
import type { Peer } from '../../store/peers.ts';
import type { Peering } from './parts.ts';
import { followRelay } from './relays.ts';

export function ownProfile({ identity, store }: Peering): Profile {
  return {
    name: store.settings.get('name'),
    keys: identity.keys,
    transportKey: identity.transportKey,
    nextTransportKey: identity.nextTransportKey,
    addresses: (store.facts.get('addresses') ?? []).slice(0, LIMITS.addressesPerPeer),
  };
}

/** Throws unless the profile is `id`'s own, and follows on from the one that is known. */
export function verifyProfile(
  core: Peering,
  id: string,
  profile: Profile,
  came: { publicKey: string; transport: string },
): void {
  verifyOwnProfile(id, profile, came);
  const known = core.store.peers.get(id);
  // Of a frozen bond neither log is believed. Only a new invite settles which is right.
  if (!known || known.state === 'frozen') return;
  const fork = forkBetweenVerified(known.profile.keys, profile.keys);
  if (fork !== undefined && fork >= (core.store.facts.get('settledKeys')?.[id] ?? 0)) freeze(core, known);
  if (fork !== undefined || profile.keys.length < known.profile.keys.length) {
    throw new NuncioError('unknown-key', 'That key has been replaced.');
  }
}

/** Two rotations from the same key mean that two people hold it, and nothing on the wire tells which is the friend. */
function freeze(core: Peering, peer: Peer): void {
  core.store.database.transaction(() => {
    const state = moveBond(core, peer.id, { type: 'KEYS_CONFLICT' });
    if (state) savePeer(core, { ...peer, state, since: Date.now() });
  });
}

/** Saves a peer, and tells the Diplomat whether its transport is now a bonded one. */
export function savePeer(core: Peering, peer: Peer): Peer {
  const { store, events } = core;
  const before = store.peers.get(peer.id);
  store.peers.save(peer);
  if (before && before.transport !== peer.transport) events.emit('transport', before.transport, false);
  events.emit('transport', peer.transport, isInGoodStanding(peer));
  followRelay(core, peer);
  return peer;
}

export function markRefused({ store: { facts } }: Peering, id: string, isRefused: boolean): void {
  const { [id]: since, ...others } = facts.get('refusedSince') ?? {};
  if (isRefused !== (since !== undefined))
    facts.set('refusedSince', isRefused ? { ...others, [id]: Date.now() } : others);
}

export function applyVerifiedProfile(core: Peering, peer: Peer, profile: Profile): Peer {
  markRefused(core, peer.id, false);
  return savePeer(core, { ...peer, profile, transport: transportOf(profile) });
}

/** The answer to a join or a greeting. */
export function acceptProfile(core: Peering, id: string, profile: Profile): Reply {
  const peer = core.store.peers.get(id);
  if (!isInGoodStanding(peer)) throw new NuncioError('denied');
  applyVerifiedProfile(core, peer, profile);
  core.store.database.afterCommit(() => core.events.emit('greeted', id));
  return { outcome: 'bonded', profile: ownProfile(core) };
}
