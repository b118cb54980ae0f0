import { cacheFolder, require, ROOT, say, SetupError } from './common.js';
import { prepareToolchain } from './toolchain.js';

const { existsSync } = require('node:fs');
const { join } = require('node:path');

const LIFELINE_DESCRIPTOR = 3;
const QUIET_FLAG = '--disable-warning=ExperimentalWarning';

/** Calls `main` under the toolchain, starting `script` again under a newer Node where this one is too old. */
export async function launch(script, main, prepare = buildCheckout) {
  try {
    endWithLauncher();
    const node = await prepareToolchain();
    if (node !== process.execPath) {
      const env = { ...process.env, NUNCIO_RELAUNCHED: '1' };
      const stdio = ['inherit', 'inherit', 'inherit', 'pipe'];
      handOver(node, [require('node:url').fileURLToPath(script), ...process.argv.slice(2)], { env, stdio });
      return;
    }
    await prepare();
    silenceExperimentalWarnings();
    require('node:module').enableCompileCache(join(cacheFolder(), 'compiled'));
    await main();
  } catch (error) {
    if (!(error instanceof SetupError)) throw error;
    say(error.message);
    process.exitCode = 1;
  }
}

/** An installed package comes built, and has no build code. */
async function buildCheckout() {
  if (existsSync(join(ROOT, 'scripts/build')))
    await (await import('../scripts/build/stamp.js')).ensureBuilt();
}

/** Runs a program in this one's stead: it gets our signals, and we end as it ends. */
export function handOver(program, args, options) {
  const child = require('node:child_process').spawn(program, args, { stdio: 'inherit', ...options });
  for (const signal of ['SIGTERM', 'SIGHUP', 'SIGQUIT', 'SIGINT']) {
    // A terminal sends Ctrl-C to the child too, and a second one would cut its clean-up short.
    process.on(signal, () => (signal === 'SIGINT' && require('node:tty').isatty(0)) || child.kill(signal));
  }
  child.on('error', (error) => {
    say(`could not run ${program}: ${error.message}`);
    process.exit(1);
  });
  child.on('exit', (status, signal) => {
    if (signal) {
      process.removeAllListeners(signal);
      process.kill(process.pid, signal);
    }
    process.exit(status ?? 128 + require('node:os').constants.signals[signal]);
  });
}

/** SIGKILL cannot be passed on, so a relaunched process watches a pipe that closes with its launcher. */
function endWithLauncher() {
  if (!process.env.NUNCIO_RELAUNCHED) return;
  delete process.env.NUNCIO_RELAUNCHED;
  const { Socket } = require('node:net');
  const lifeline = new Socket({ fd: LIFELINE_DESCRIPTOR, writable: false });
  lifeline.on('close', () => process.kill(process.pid, 'SIGKILL'));
  lifeline.resume().unref();
}

/** Early releases of Node 24 warn whenever node:sqlite loads. */
function silenceExperimentalWarnings() {
  const options = process.env.NODE_OPTIONS ?? '';
  if (!options.includes(QUIET_FLAG)) process.env.NODE_OPTIONS = `${options} ${QUIET_FLAG}`.trim();
  const printers = process.listeners('warning');
  process.removeAllListeners('warning');
  process.on('warning', (warning) => {
    if (warning.name !== 'ExperimentalWarning') for (const print of printers) print(warning);
  });
}
