import { planRound } from './plan.js';
import { playRound } from './round.js';
import { World } from './world.js';

/** Each check reads a pair's whole history, and a replay repeats it, so a pair plays no more than this. */
const ROUNDS_PER_PAIR = 50;

/**
 * Deals the rounds out to pairs of nodes that know nothing of each other. A failure ends its pair, whose history
 * would fail every later check, and a new pair goes on with the next round.
 */
export async function playRounds(
  { seed, from, rounds, pairs, faults, signal },
  say,
  newWorld = () => new World(),
) {
  const size = Math.min(ROUNDS_PER_PAIR, Math.ceil(rounds / pairs));
  const shares = Array.from({ length: Math.ceil(rounds / size) }, (_, at) => ({
    first: from + at * size,
    last: from + Math.min(rounds, (at + 1) * size) - 1,
  }));
  const [results, told] = [[], {}];
  const stopped = new Promise((resolve) => signal?.addEventListener('abort', resolve));

  async function playShare({ first, last }) {
    const world = newWorld();
    for (let round = first; round <= last && !signal?.aborted; round++) {
      const plan = planRound(seed, round, faults);
      const { fault, node, role } = plan;
      const [title, began] = [`${round}: ${fault}, ${role ? `${node}'s ${role}` : node}`, performance.now()];
      try {
        if (round === first) await world.start();
        const isHit = await Promise.race([playRound(world, round, plan), stopped]);
        if (signal?.aborted) break;
        results.push({ round, fault, isHit });
        say(`${title}, ${isHit ? 'hit' : 'missed'}, ${Math.round(performance.now() - began)} ms`);
      } catch (error) {
        // Ctrl-C reaches the nodes too.
        if (signal?.aborted) break;
        const only = faults ? ` --faults ${faults.join(' ')}` : '';
        const replay = `npm run chaos -- --seed ${seed} --from ${first} --rounds ${round - first + 1} --pairs 1${only}`;
        results.push({ round, fault, replay });
        say(`${title}, FAILED ${JSON.stringify(plan)}\n${error.message}\nReplay it with: ${replay}`);
        if (round < last) shares.unshift({ first: round + 1, last });
        break;
      }
    }
    for (const [what, { length }] of Object.entries(world.seen)) told[what] = (told[what] ?? 0) + length;
    await world.stop();
  }

  async function playInTurn() {
    while (shares.length > 0 && !signal?.aborted) await playShare(shares.shift());
  }
  await Promise.all(Array.from({ length: pairs }, playInTurn));
  return { results, told };
}
