import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { makeCopy } from '../../src/features/agents/runs/copies.ts';
import { TestNode } from '../../test/support/node.js';
import { compare, timed } from '../measure.js';

const [FOLDERS, FILES_IN_EACH, ROUNDS] = [1000, 20, 5];

/** A run's copy of a repository, beside git's own way to get a second checkout. */
export async function copy({ cleanup }) {
  const node = await TestNode.create();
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

  const core = { home: node.home, documents: { root: node.vault } };
  const rounds = { "a run's copy": [], 'git worktree add': [] };
  for (let round = 0; round < ROUNDS; round++) {
    rounds["a run's copy"].push(await timed(() => makeCopy(core, { id: `run${round}`, workspace })));
    rounds['git worktree add'].push(await timed(() => git('worktree', 'add', '--quiet', `../tree${round}`)));
  }
  return {
    input: `${FOLDERS * FILES_IN_EACH} files of 4 kB on average, in ${FOLDERS} folders`,
    rows: compare(rounds, { figure: 'ms', unit: 'ms', digits: 0 }),
  };
}
