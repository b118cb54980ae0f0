import { spawnSync } from 'node:child_process';
import { cpSync, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { ROOT } from '../../bin/common.js';
import { LAUNCHER, TestNode } from '../../test/support/node.js';
import { median } from '../measure.js';
import { usageOf } from '../usage.js';

const ROUNDS = 5;
const CALLS = 8;

/** CPU time for one call, in ms. */
function timeOf(command, options) {
  const before = usageOf(process.pid).childrenSeconds;
  for (let call = 0; call < CALLS; call++) {
    const { status, stderr } = spawnSync(command, { shell: true, ...options });
    if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
  }
  return (1000 * (usageOf(process.pid).childrenSeconds - before)) / CALLS;
}

/** The installed hook and two commands, beside a Node that does nothing. A shell starts each. */
export async function hook({ cleanup }) {
  const node = await TestNode.start();
  cleanup.defer(() => node.remove());
  const [cwd, installed] = ['project', 'package'].map((name) => join(node.folder, name));
  mkdirSync(cwd);
  for (const path of ['bin', 'infra', 'package.json', 'dist/cli.js'])
    cpSync(join(ROOT, path), join(installed, path), { recursive: true });
  const { command } = (await node.cli(['setup', 'claude', '--starter-rules', '--json'], { cwd })).json;
  const input = JSON.stringify({ cwd, tool_name: 'Bash', tool_input: { command: 'git status' } });
  // Nothing more, since a variable such as NODE_EXTRA_CA_CERTS slows all alike and flatters the ratios.
  const env = { PATH: process.env.PATH, XDG_CACHE_HOME: node.folder, NUNCIO_HOME: node.home.root };
  const nuncio = quote(join(installed, 'bin/nuncio.js'));
  const commands = {
    "node -e ''": "node -e ''",
    'installed hook': command,
    'nuncio hook': `node ${nuncio} hook claude`,
    'nuncio status': `node ${nuncio} status`,
    'The same, a checkout': `node ${quote(LAUNCHER)} status`,
  };
  const rounds = Array.from({ length: ROUNDS }, () =>
    Object.values(commands).map((each) => timeOf(each, { input, env })),
  );
  const row = (index) =>
    `${median(rounds.map((round) => round[index])).toFixed(0)} ms; ratio ${median(rounds.map((round) => round[index] / round[0])).toFixed(2)}`;
  return {
    input: `CPU time, in ${ROUNDS} rounds of ${CALLS} calls; the hooks allow "git status"`,
    rows: Object.fromEntries(Object.keys(commands).map((name, index) => [name, row(index)])),
  };
}
