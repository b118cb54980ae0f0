import { hash } from 'node:crypto';
import { ACTS } from './acts.js';

// Alice does nearly all the work, so three faults in four are hers.
const NODES = ['alice', 'alice', 'alice', 'bob'];
export const ACTS_PER_ROUND = 6;

/** How many rounds in sixteen each fault gets, and the processes that it may kill. */
export const DRAWS = {
  kill: { share: 7, roles: ['core', 'diplomat', 'vault', 'brain', 'tools', 'valkey'] },
  indexing: { share: 2, roles: ['core', 'vault', 'vault', 'valkey'] },
  guest: { share: 2, roles: ['core', 'diplomat', 'diplomat', 'vault', 'brain', 'valkey'] },
  migration: { share: 1, roles: ['core'] },
  apply: { share: 1, roles: ['core', 'copy', 'copy'] },
  disk: { share: 1, roles: [null] },
  index: { share: 1, roles: ['core', 'vault', 'vault', 'vault'] },
  clock: { share: 1, roles: [null] },
};

/** Every choice of a round, from the seed and the round's number alone. */
export function planRound(seed, round, faults = Object.keys(DRAWS)) {
  let draws = 0;
  const below = (limit) => hash('sha256', `${seed} ${round} ${draws++}`, 'buffer').readUInt32BE() % limit;
  const pick = (choices) => choices[below(choices.length)];
  const fault = pick(faults.flatMap((name) => Array(DRAWS[name].share).fill(name)));
  return {
    fault,
    node: ['kill', 'disk', 'clock'].includes(fault) ? pick(NODES) : 'alice',
    role: pick(DRAWS[fault].roles),
    acts: Array.from({ length: ACTS_PER_ROUND }, () => pick(Object.keys(ACTS))),
    // Counted in steps, so that the fault lands amid the work on a fast machine and on a slow one.
    atStep: 1 + below(2 * ACTS_PER_ROUND),
    delayMs: below(10),
    /** For what only one fault has to choose. */
    dice: below(2 ** 30),
  };
}
