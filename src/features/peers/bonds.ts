import unhomoglyph from 'unhomoglyph';
import { moveBond } from '../../actors/bonds.ts';
import { transportOf } from '../../identity/key-log.ts';
import type { BondEvent } from '../../machines/bond.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { LIMITS } from '../../protocol/limits.ts';
import { LEVELS, type Level } from '../../protocol/terms.ts';
import type { Profile } from '../../protocol/wire.ts';
import type { Peer } from '../../store/peers.ts';
import { welcomeDevice } from './devices.ts';
import type { Peering } from './parts.ts';
import { markRefused, savePeer } from './profiles.ts';

const RESERVED = ['self', 'all', 'owner', 'agent', 'agents', 'every peer', 'node', 'stranger', 'nuncio'];

const LATIN_OR_CJK = /[\p{sc=Common}\p{sc=Latin}\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{scx=Hangul}]/gu;

/** It needs no table, so it also catches the look-alikes that Unicode has listed since this one was made. */
function mixesAlphabets(name: string): boolean {
  const words = name.match(/[\p{L}\p{M}]+/gu) ?? [];
  return words.some((word) => /\p{sc=Latin}/u.test(word) && /\p{L}/u.test(word.replaceAll(LATIN_OR_CJK, '')));
}

const withoutMarks = (text: string): string => text.normalize('NFKD').replaceAll(/\p{M}/gu, '');

/** What is left of a name to the eye. Capital I passes for l, and case does not count, so i does too. */
function skeletonOf(name: string): string {
  const folded = unhomoglyph(unhomoglyph(withoutMarks(name)).toLowerCase());
  return withoutMarks(folded)
    .toLowerCase()
    .replaceAll('i', 'l')
    .replaceAll(/[^\p{L}\p{N}]|\p{Default_Ignorable_Code_Point}/gu, '');
}

/** A letter and its capital may resemble different letters, so both readings count. */
export function looksLike(one: string, other: string): boolean {
  return (
    skeletonOf(one) === skeletonOf(other) || skeletonOf(one.toLowerCase()) === skeletonOf(other.toLowerCase())
  );
}

function isReservedName(name: string): boolean {
  return RESERVED.some((word) => looksLike(word, name)) || /^[a-z2-7]{32}$/i.test(name);
}

function plainName(name: string): string {
  return name
    .normalize('NFKC')
    .replaceAll(/\p{Default_Ignorable_Code_Point}|[^\p{L}\p{M}\p{N} '’._-]/gu, '')
    .replaceAll(/ +/g, ' ')
    .replace(/^[^\p{L}\p{N}]+/u, '')
    .slice(0, LIMITS.nameCharacters)
    .replace(/\p{Surrogate}$/u, '')
    .trim();
}

/** The first name for a new peer: what it claims, made plain, and marked with its id where it could pass for another. */
export function nameForPeer(claimed: string, id: string, taken: string[]): string {
  const name = plainName(claimed) || 'peer';
  const isFree = (each: string): boolean =>
    !isReservedName(each) && !taken.some((other) => looksLike(other, each));
  const marked = `${name}-${id.slice(0, 6)}`;
  return (mixesAlphabets(name) ? [marked] : [name, marked]).find(isFree) ?? `${name}-${id}`;
}

export const isHigher = (one: Level, other: Level): boolean => LEVELS.indexOf(one) > LEVELS.indexOf(other);

const namesBeside = ({ store }: Peering, id: string): string[] => [
  store.settings.get('name'),
  ...store.peers.all().flatMap((peer) => (peer.id === id ? [] : [peer.name])),
];

/** `id` is the peer whose name it is to be. */
export function checkedName(core: Peering, wanted: string, id?: string): string {
  const name = wanted.normalize('NFC').trim();
  const wrong = (why: string): NuncioError => new NuncioError('invalid-input', why);
  if (!name || plainName(name) !== name)
    throw wrong("A name starts with a letter or digit, and has only those, spaces and ' . _ -");
  if (isReservedName(name)) throw wrong(`"${name}" is reserved.`);
  const namesake = core.store.peers.all().find((other) => other.id !== id && looksLike(other.name, name));
  if (namesake) throw wrong(`"${name}" could pass for your peer ${namesake.name}.`);
  return name;
}

export const rename = (core: Peering, peer: Peer, wanted: string): Peer =>
  savePeer(core, { ...peer, name: checkedName(core, wanted, peer.id) });

/** Makes or renews a bond through the bond machine. A bond that stands is never lowered by this. */
export function bondWithVerified(
  core: Peering,
  id: string,
  profile: Profile,
  level: Level,
  event: BondEvent,
  guest?: { name: string; key: string },
): Peer {
  const { peers, facts } = core.store;
  const known = peers.get(id);
  const state = moveBond(core, id, event);
  if (state !== 'bonded' || known?.level === 'blocked') throw new NuncioError('denied');
  if (known?.state === 'frozen')
    facts.set('settledKeys', { ...facts.get('settledKeys'), [id]: profile.keys.length });
  markRefused(core, id, false);
  const standing = known?.state === 'bonded' ? known : undefined;
  if (level === 'device' && standing?.level !== 'device') welcomeDevice(core, id);
  return savePeer(core, {
    id,
    name:
      known && known.name !== id
        ? known.name
        : nameForPeer(guest?.name ?? profile.name, id, namesBeside(core, id)),
    state,
    level: standing && isHigher(standing.level, level) ? standing.level : level,
    ceiling: standing?.ceiling ?? null,
    profile,
    transport: transportOf(profile),
    since: standing?.since ?? Date.now(),
    lastSeen: Date.now(),
    guestKey: guest?.key ?? null,
  });
}

export function revoke(core: Peering, peer: Peer): Peer {
  for (const link of core.store.invites.unused()) if (link.peer === peer.id) core.store.invites.cancel(link);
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
