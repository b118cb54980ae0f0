// Usage: npm run bench -- [DATA_FOLDER] [--only NAME]
import { availableParallelism, cpus } from 'node:os';
import { parseArgs } from 'node:util';
import { flood } from './scenarios/flood.js';
import { hook } from './scenarios/hook.js';
import { latency } from './scenarios/latency.js';
import { throughput } from './scenarios/throughput.js';

/** Each takes `{ dataFolder, cleanup }` and resolves to `{ input, rows }`. What it starts goes on `cleanup`. */
const SCENARIOS = { throughput, latency, hook, flood };

function readArguments() {
  const { values, positionals } = parseArgs({
    options: { only: { type: 'string', multiple: true } },
    allowPositionals: true,
  });
  if (positionals.length > 1) throw new Error('Usage: npm run bench -- [DATA_FOLDER] [--only NAME]');
  const names = values.only ?? Object.keys(SCENARIOS);
  const unknown = names.find((name) => !Object.hasOwn(SCENARIOS, name));
  if (unknown !== undefined)
    throw new Error(`There is no scenario "${unknown}". There are: ${Object.keys(SCENARIOS).join(', ')}.`);
  return { names, dataFolder: positionals[0] };
}

async function run(name, dataFolder) {
  await using cleanup = new AsyncDisposableStack();
  const { input, rows } = await SCENARIOS[name]({ dataFolder, cleanup });
  console.log(`\n${name}: ${input}`);
  for (const [label, figure] of Object.entries(rows)) console.log(`  ${label.padEnd(22)}${figure}`);
}

try {
  const { names, dataFolder } = readArguments();
  console.log(`${availableParallelism()} cores, ${cpus()[0].model}, Node ${process.version}`);
  for (const name of names) await run(name, dataFolder);
} catch (error) {
  console.error(`The benchmark failed: ${error.message}`);
  process.exitCode = 1;
}
