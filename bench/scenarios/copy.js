import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { addScriptedAgent } from '../../test/features/agents/runs/support.js';
import { TestNode } from '../../test/support/node.js';
import { compare, timed } from '../measure.js';

const [FOLDERS, FILES_IN_EACH, ROUNDS] = [1000, 20, 5];

/** From `run` until its agent has the prompt, in a copy of a large repository, beside git's own way to get a second checkout. */
export async function copy({ cleanup }) {
  const node = await TestNode.start();
  cleanup.defer(() => node.remove());
  const workspace = join(node.folder, 'project');
  for (let folder = 0; folder < FOLDERS; folder++) {
    const path = join(workspace, `package${folder % 40}`, `module${folder}`);
    mkdirSync(path, { recursive: true });
    for (let file = 0; file < FILES_IN_EACH; file++)
      writeFileSync(join(path, `${file}.js`), randomBytes(100 + file * 200).toString('hex'));
  }
  const settings = ['user.name=Owner', 'user.email=owner@example.org', 'gc.autoDetach=false'];
  const git = (...words) =>
    execFileSync('git', [...settings.flatMap((setting) => ['-c', setting]), ...words], { cwd: workspace });
  git('init', '--quiet');
  git('add', '--all');
  git('commit', '--quiet', '--message=First');

  await node.call('workspaces.add', { path: workspace });
  await addScriptedAgent(node);
  async function begin() {
    const { id } = await node.call('run', { agent: 'scripted', workspace, prompt: '[["hang"]]' });
    const { run } = await node.call('runs.follow', { id, timeout: 50 });
    if (run.state !== 'working') throw new Error(`The run is ${run.state}. ${run.note}`);
    return run;
  }
  const rounds = { "a run's start": [], 'git worktree add': [] };
  for (let round = 0; round < ROUNDS; round++) {
    const { id, ms } = await timed(begin);
    rounds["a run's start"].push({ ms });
    await node.call('runs.stop', { id });
    rounds['git worktree add'].push(await timed(() => git('worktree', 'add', '--quiet', `../tree${round}`)));
  }
  return {
    input: `${FOLDERS * FILES_IN_EACH} files of 4 kB on average, in ${FOLDERS} folders`,
    rows: compare(rounds, { figure: 'ms', unit: 'ms', digits: 0 }),
  };
}
