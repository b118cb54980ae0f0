// Every npm script starts here, so that each works on a fresh clone under Node 20.
import { spawnSync } from 'node:child_process';
import { join } from 'node:path';
import { ensureDependencies } from './build/build.js';
import { ensureBuilt } from './build/stamp.js';
import { ROOT } from '../bin/common.js';
import { handOver, launch } from '../bin/launch.js';

const [name, ...args] = process.argv.slice(2);

function tool(program) {
  return join(ROOT, 'node_modules', '.bin', program);
}

/** npm moves to the package's root; the user's relative paths start where they typed the command. */
function runWhereTyped(script, ...leading) {
  const cwd = process.env.INIT_CWD ?? process.cwd();
  handOver(process.execPath, [join(ROOT, script), ...leading, ...args], { cwd });
}

function check(program, ...leading) {
  const { status } = spawnSync(tool(program), [...leading, ...args], { cwd: ROOT, stdio: 'inherit' });
  if (status !== 0) process.exitCode = 1;
}

function vitest(config, within = []) {
  const [program, ...words] = [...within, tool('vitest'), 'run', '--config', config, ...args];
  return () => handOver(program, words, { cwd: ROOT });
}

const NEEDING_A_BUILD = {
  build: () => {},
  audit: () => runWhereTyped('scripts/audit.js'),
  demo: () => runWhereTyped('bin/nuncio.js', 'demo'),
  bench: () => runWhereTyped('bench/main.js'),
  eval: () => runWhereTyped('bench/eval.js'),
  chaos: () => runWhereTyped('bench/chaos/main.js'),
  test: vitest('vitest.config.js'),
  'test:quick': vitest('vitest.quick.config.js'),
  'test:containers': vitest('test/containers/vitest.config.js'),
  // The lab starts with no network, and all that it starts ends with it, however it ends.
  'test:lab': vitest('test/lab/vitest.config.js', 'unshare --net --pid --mount-proc --kill-child'.split(' ')),
};

const ON_SOURCES = {
  'test:installed': vitest('test/installed/vitest.config.js'),
  docs: () => runWhereTyped('scripts/write-docs.js'),
  lint: () => {
    check('oxlint', '--deny-warnings', '--type-aware', 'src');
    check('oxlint', '--deny-warnings', '--ignore-pattern', '/src/');
  },
  typecheck: () => {
    check('tsc');
    for (const page of ['console', 'guest']) check('tsc', '--project', `src/clients/${page}`);
  },
  format: () => check('oxfmt'),
  'format:check': () => check('oxfmt', '--check'),
  boundaries: () => check('depcruise', 'src'),
};

async function prepare() {
  await ensureDependencies();
  if (name in NEEDING_A_BUILD) await ensureBuilt();
}

await launch(import.meta.url, NEEDING_A_BUILD[name] ?? ON_SOURCES[name], prepare);
