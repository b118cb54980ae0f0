import type { PeerView } from './catalog/peers.ts';

export type Obstacle = 'blocked' | 'ended by them' | 'frozen' | 'revoked' | 'knocking' | 'turned away';

const UNBONDED: Record<string, Obstacle> = {
  frozen: 'frozen',
  revoked: 'revoked',
  'approval-required': 'knocking',
};

/** All that stands between two nodes, in the order in which it must be mended. Nothing, for a bond that works. */
export function obstaclesOf({ state, level, refusedSince }: PeerView): Obstacle[] {
  const block: Obstacle[] = level === 'blocked' ? ['blocked'] : [];
  if (state !== 'bonded') return [...block, UNBONDED[state] ?? 'turned away'];
  return refusedSince === null ? block : [...block, 'ended by them'];
}
