import { LIMITS } from '../protocol/limits.ts';

const RESERVED = new Set(['self', 'all', 'owner', 'agent', 'node', 'stranger', 'nuncio']);

export function isReservedName(name: string): boolean {
  return RESERVED.has(name.toLowerCase()) || /^[a-z2-7]{32}$/i.test(name);
}

/** The first name for a new peer: what it claims, made plain, and marked with its id where it could pass for another. */
export function nameForPeer(claimed: string, id: string, isTaken: (name: string) => boolean): string {
  const plain = claimed
    .normalize('NFKC')
    .replaceAll(/\p{Default_Ignorable_Code_Point}|[^\p{L}\p{M}\p{N} '’._-]/gu, '')
    .replaceAll(/ +/g, ' ')
    .replace(/^[^\p{L}\p{N}]+/u, '')
    .slice(0, LIMITS.nameCharacters)
    .trim();
  const name = plain || 'peer';
  const candidates = [name, `${name}-${id.slice(0, 6)}`, `${name}-${id}`];
  return candidates.find((each) => !isReservedName(each) && !isTaken(each)) ?? `peer-${id}`;
}
