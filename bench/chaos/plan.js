import { hash } from 'node:crypto';
import { ACTS } from './acts.js';

// Alice does nearly all the work, so three kills in four are hers.
const NODES = ['alice', 'alice', 'alice', 'bob'];
const ROLES = ['core', 'diplomat', 'vault', 'brain', 'tools', 'valkey'];
export const ACTS_PER_ROUND = 6;

/** Every choice of a round, from the seed and the round's number alone. */
export function planRound(seed, round) {
  let draws = 0;
  const below = (limit) => hash('sha256', `${seed} ${round} ${draws++}`, 'buffer').readUInt32BE() % limit;
  const pick = (choices) => choices[below(choices.length)];
  return {
    node: pick(NODES),
    role: pick(ROLES),
    acts: Array.from({ length: ACTS_PER_ROUND }, () => pick(Object.keys(ACTS))),
    // Counted in steps, so that the kill lands amid the work on a fast machine and on a slow one.
    killAtStep: 1 + below(2 * ACTS_PER_ROUND),
    killDelayMs: below(10),
  };
}
