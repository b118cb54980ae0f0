import { spawnSync } from 'node:child_process';
import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { quote } from 'shlex';
import { TestNode } from '../../test/support/node.js';
import { compare, median } from '../measure.js';

const ROUNDS = 5;
const CALLS = 20;

/** The environment is empty, since a variable such as NODE_EXTRA_CA_CERTS slows both and flatters the ratio. */
function timeOf(command, input) {
  const start = performance.now();
  const { status, stderr } = spawnSync(command, { shell: true, input, env: {} });
  if (status !== 0) throw new Error(`${command} failed: ${stderr}`);
  return performance.now() - start;
}

/** An allowed shell command through the installed hook, beside a Node that does nothing. A shell starts both. */
export async function hook({ cleanup }) {
  const node = await TestNode.start();
  cleanup.defer(() => node.remove());
  const cwd = join(node.folder, 'project');
  mkdirSync(cwd);
  const { command } = (await node.cli(['setup', 'claude', '--starter-rules', '--json'], { cwd })).json;
  const event = JSON.stringify({ cwd, tool_name: 'Bash', tool_input: { command: 'git status' } });
  const rounds = { 'installed hook': [], "node -e ''": [] };
  for (let round = 0; round < ROUNDS; round++) {
    const pairs = Array.from({ length: CALLS }, () => [
      timeOf(command, event),
      timeOf(`${quote(process.execPath)} -e ''`),
    ]);
    for (const [index, each] of Object.values(rounds).entries())
      each.push({ medianMs: median(pairs.map((pair) => pair[index])) });
  }
  return {
    input: `${ROUNDS} rounds of ${CALLS} allowed calls of "git status"`,
    rows: compare(rounds, { figure: 'medianMs', unit: 'ms', digits: 1 }),
  };
}
