import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { audit } from './scenarios/audit.js';
import { acts } from './scenarios/acts/acts.js';
import { cards } from './scenarios/cards.js';
import { changes } from './scenarios/changes.js';
import { copy } from './scenarios/copy.js';
import { flood } from './scenarios/flood.js';
import { guest } from './scenarios/guest.js';
import { holds } from './scenarios/holds.js';
import { hook } from './scenarios/hook.js';
import { latency } from './scenarios/latency.js';
import { meaning } from './scenarios/meaning.js';
import { memory } from './scenarios/memory.js';
import { profile } from './scenarios/profile.js';
import { scale } from './scenarios/scale.js';
import { soak } from './scenarios/soak.js';
import { throughput } from './scenarios/throughput.js';
import { transfer } from './scenarios/transfer.js';

/** Each takes `{ dataFolder, counts, cleanup }` and resolves to `{ input, rows }`. What it starts goes on `cleanup`. */
const SCENARIOS = {
  throughput,
  latency,
  profile,
  hook,
  acts,
  cards,
  copy,
  guest,
  transfer,
  flood,
  scale,
  changes,
  holds,
  audit,
  memory,
  meaning,
  soak,
};
const ONLY_WHEN_NAMED = ['profile', 'acts', 'audit', 'meaning', 'soak'];
const COUNTS = { copies: '10', requests: '100000', reconnects: '2000' };
const USAGE =
  'npm run bench -- [DATA_FOLDER] [--only NAME] [--row PATTERN] [--copies N] [--requests N] [--reconnects N]';

function readArguments() {
  const { values, positionals } = parseArgs({
    options: {
      only: { type: 'string', multiple: true },
      row: { type: 'string' },
      ...Object.fromEntries(Object.keys(COUNTS).map((name) => [name, { type: 'string' }])),
    },
    allowPositionals: true,
  });
  if (positionals.length > 1) throw new Error(`Usage: ${USAGE}`);
  const names = values.only ?? Object.keys(SCENARIOS).filter((name) => !ONLY_WHEN_NAMED.includes(name));
  const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown !== undefined)
    throw new Error(`There is no scenario "${unknown}". There are: ${Object.keys(SCENARIOS).join(', ')}.`);
  const counts = Object.entries(COUNTS).map(([name, usual]) => {
    const text = values[name] ?? usual;
    if (!/^[1-9]\d*$/.test(text)) throw new Error(`--${name} takes a whole number above 0.`);
    return [name, Number(text)];
  });
  return { names, dataFolder: positionals[0], row: values.row, counts: Object.fromEntries(counts) };
}

async function run(name, options) {
  await using cleanup = new AsyncDisposableStack();
  const { input, rows } = await SCENARIOS[name]({ ...options, cleanup });
  console.log(`\n${name}: ${input}`);
  const width = Math.max(20, ...Object.keys(rows).map((label) => label.length)) + 2;
  for (const [label, figure] of Object.entries(rows)) console.log(`  ${label.padEnd(width)}${figure}`);
}

try {
  const { names, ...options } = readArguments();
  console.log(`${availableParallelism()} cores, ${cpus()[0].model}, Node ${process.version}`);
  for (const name of names) await run(name, options);
} catch (error) {
  console.error(`The benchmark failed: ${error.message}`);
  process.exitCode = 1;
}
