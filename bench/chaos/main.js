import { randomInt } from 'node:crypto';
import { Command, InvalidArgumentError, Option } from 'commander';
import { DRAWS } from './plan.js';
import { playRounds } from './rounds.js';

function wholeNumber(text) {
  if (!/^[1-9]\d{0,14}$/.test(text)) throw new InvalidArgumentError('It must be a whole number from 1.');
  return Number(text);
}

const options = new Command('npm run chaos --')
  .description('Let faults strike real nodes in the middle of their work, and check what survives.')
  .option('--rounds <number>', 'how many rounds, each with one fault', wholeNumber, 200)
  .option('--seed <number>', 'repeat the choices of an earlier run', wholeNumber)
  .option('--from <number>', 'the number of the first round', wholeNumber, 1)
  .option('--pairs <number>', 'how many pairs of nodes play at once', wholeNumber, 6)
  .addOption(new Option('--faults <names...>', 'only these').choices(Object.keys(DRAWS)))
  .parse()
  .opts();
options.seed ??= randomInt(1, 1e9);

const stopping = new AbortController();
for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, () => stopping.abort());
const began = performance.now();
console.log(`Seed ${options.seed}, ${options.rounds} rounds.`);
const { results, told } = await playRounds({ ...options, signal: stopping.signal }, console.log);

const failures = results.filter(({ replay }) => replay);
const rows = [...Map.groupBy(results, ({ fault }) => fault)].map(([fault, all]) => [
  fault,
  {
    rounds: all.length,
    'hit its moment': all.filter(({ isHit }) => isHit).length,
    failed: all.filter(({ replay }) => replay).length,
  },
]);
console.table(Object.fromEntries(rows));
const counts = Object.entries(told).map(([what, count]) => `${count} ${what}`);
console.log(`Checked ${counts.join(', ')}.`);
const seconds = Math.round((performance.now() - began) / 1000);
console.log(`${failures.length} of ${results.length} rounds failed, in ${seconds} s.`);
for (const { round, fault, replay } of failures) console.log(`Round ${round} (${fault}): ${replay}`);
// A round that was given up may still be waiting for something.
process.exit(stopping.signal.aborted ? 130 : Number(failures.length > 0));
