import { moveBond } from '../../actors/bonds.ts';
import type { BondEvent } from '../../machines/bond.ts';
import { isReservedName, looksLike, nameForPeer, plainName } from '../../policy/names.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LEVELS, type Level } from '../../protocol/terms.ts';
import type { Profile } from '../../protocol/wire.ts';
import type { Peer } from '../../store/peers.ts';
import { welcomeDevice } from './devices.ts';
import type { Peering } from './parts.ts';
import { savePeer, transportOf } from './profiles.ts';

export const isHigher = (one: Level, other: Level): boolean => LEVELS.indexOf(one) > LEVELS.indexOf(other);

const namesBeside = ({ store }: Peering, id: string): string[] => [
  store.settings.get('name'),
  ...store.peers.all().flatMap((peer) => (peer.id === id ? [] : [peer.name])),
];

export function rename(core: Peering, peer: Peer, wanted: string): Peer {
  const name = wanted.normalize('NFC').trim();
  const wrong = (why: string): NuncioError => new NuncioError('invalid-input', why);
  if (!name || plainName(name) !== name)
    throw wrong("A name starts with a letter or digit, and has only those, spaces and ' . _ -");
  if (isReservedName(name)) throw wrong(`"${name}" is reserved.`);
  const namesake = core.store.peers
    .all()
    .find((other) => other.id !== peer.id && looksLike(other.name, name));
  if (namesake) throw wrong(`"${name}" could pass for your peer ${namesake.name}.`);
  return savePeer(core, { ...peer, name });
}

/** Makes or renews a bond through the bond machine. A bond that stands is never lowered by this. */
export function bondWithVerified(
  core: Peering,
  id: string,
  profile: Profile,
  level: Level,
  event: BondEvent,
): Peer {
  const { peers, facts } = core.store;
  const known = peers.get(id);
  const state = moveBond(core, id, event);
  if (state !== 'bonded' || known?.level === 'blocked') throw new NuncioError('denied');
  if (known?.state === 'frozen')
    facts.set('settledKeys', { ...facts.get('settledKeys'), [id]: profile.keys.length });
  const standing = known?.state === 'bonded' ? known : undefined;
  if (level === 'device' && standing?.level !== 'device') welcomeDevice(core, id);
  return savePeer(core, {
    id,
    name: known && known.name !== id ? known.name : nameForPeer(profile.name, id, namesBeside(core, id)),
    state,
    level: standing && isHigher(standing.level, level) ? standing.level : level,
    ceiling: standing?.ceiling ?? null,
    profile,
    transport: transportOf(profile),
    since: standing?.since ?? Date.now(),
    lastSeen: Date.now(),
  });
}

export function revoke(core: Peering, peer: Peer): Peer {
  const state = moveBond(core, peer.id, { type: 'REVOKED' });
  if (!state) return peer;
  return savePeer(core, {
    ...peer,
    state,
    ceiling: null,
    level: peer.level === 'blocked' ? 'blocked' : 'stranger',
    since: Date.now(),
  });
}

export function setLevel(core: Peering, peer: Peer, level: Level): Peer {
  if (peer.state !== 'bonded' && level !== 'blocked' && peer.level !== 'blocked') {
    throw new NuncioError('denied', `There is no bond with ${peer.name}.`, 'Send a new invite to make one.');
  }
  const isLowered = isHigher(peer.level, level);
  if (isLowered) core.approvals.withdrawAll(peer.id, `${peer.name} was lowered to ${level}.`);
  return savePeer(core, {
    ...peer,
    level: peer.state === 'bonded' || level === 'blocked' ? level : 'stranger',
    // A ceiling that was raised by hand must not outlast the trust that it rested on.
    ceiling: isLowered && peer.ceiling !== 'public' ? null : peer.ceiling,
  });
}
