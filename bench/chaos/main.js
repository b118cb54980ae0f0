import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError } from 'commander';
import { planRound } from './plan.js';
import { playRound } from './round.js';
import { World } from './world.js';

function wholeNumber(text) {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

const { rounds, seed = randomInt(1, 1e9) } = new Command('npm run chaos --')
  .description("Kill real nodes' processes in the middle of their work, and check what survives.")
  .option('--rounds <number>', 'how many kills', wholeNumber, 200)
  .option('--seed <number>', 'repeat the choices of an earlier run', wholeNumber)
  .parse()
  .opts();

const world = new World();
process.once('SIGINT', () => void world.stop().finally(() => process.exit(130)));
let round = 1;
console.log(`Seed ${seed}, ${rounds} rounds.`);
try {
  await world.start();
  for (; round <= rounds; round++) {
    const plan = planRound(seed, round);
    const began = Date.now();
    const underWay = await playRound(world, round, plan);
    console.log(
      `${round}: killed ${plan.node}'s ${plan.role} amid ${underWay} acts, ${Date.now() - began} ms`,
    );
  }
  const counts = Object.entries(world.seen).map(([what, all]) => `${all.length} ${what}`);
  console.log(`Every check held, over ${counts.join(', ')}.`);
} catch (error) {
  console.error(`Seed ${seed} failed in round ${round}: ${JSON.stringify(planRound(seed, round))}`);
  console.error(error.message);
  console.error(`Replay it with: npm run chaos -- --seed ${seed} --rounds ${round}`);
  process.exitCode = 1;
} finally {
  await world.stop();
}
