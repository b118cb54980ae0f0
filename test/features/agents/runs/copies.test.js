// Each run works on a copy, and the owner's checkout changes only when they apply what they were shown.
import { execSync } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, afterEach, beforeAll, expect, test } from 'vitest';
import { TestNode } from '../../../support/node.js';
import { cardOn, codeOf } from '../../access/support.js';
import { addScriptedAgent, inCopy, settled, waitingCard } from './support.js';
import { newFolder } from '../../../support/folders.js';

const OWNER = {
  PATH: process.env.PATH,
  ...Object.fromEntries(
    ['AUTHOR', 'COMMITTER'].flatMap((role) => [
      [`GIT_${role}_NAME`, 'Owner'],
      [`GIT_${role}_EMAIL`, 'owner@example.org'],
    ]),
  ),
};
const REPOSITORY = 'git init -qb main; seq 20 > count.txt; git add -A; git commit -qm First';
let node;

beforeAll(async () => {
  node = await TestNode.start();
  await addScriptedAgent(node);
});
afterEach(async () => {
  for (const { id } of (await node.call('runs.list')).runs) await node.call('runs.stop', { id });
});
afterAll(() => node?.remove());

const shell = (cwd, script) => execSync(`set -e; ${script}`, { cwd, env: OWNER, encoding: 'utf8' }).trim();

/** A folder that a script has filled. The workspace is `within` it. */
async function project(script, within = '.') {
  const top = newFolder('project', node.folder);
  shell(top, script);
  return (await node.call('workspaces.add', { path: join(top, within) })).path;
}

const start = async (workspace, steps, more) =>
  (await node.call('run', { agent: 'scripted', workspace, prompt: JSON.stringify(steps), ...more })).id;

async function run(workspace, script, more) {
  const id = await start(workspace, [['sh', script]], more);
  const { said, note, cards } = await settled(node, id);
  return { id, cards, output: said.at(-1) ?? note };
}

async function goOn(id, script) {
  await node.call('runs.send', { id, text: JSON.stringify([['sh', script]]) });
  return (await settled(node, id)).said.at(-1);
}

const changed = async (id) => (await node.call('runs.diff', { id })).files.map(({ path }) => path);
const apply = (id) => changed(id).then(() => node.call('runs.apply', { id }));
const everything = (folder) => shell(folder, 'find . -type f -exec cksum {} + | sort; find . | sort');

test("a run commits on its own branch, and the owner's checkout and repository stay as they were", async () => {
  const workspace = await project(`${REPOSITORY}; echo unsaved >> count.txt; echo new > draft.txt`);
  const before = everything(workspace);
  const { id, output } = await run(
    workspace,
    `pwd; git branch --show-current; tail -1 count.txt; cat draft.txt; echo fix > fix.txt; git config user.name Me
     git add -A; git commit -qm Fix; git branch -qD main; git gc -q; git log --format=%s`,
  );
  expect(output.split('\n')).toEqual([workspace, `nuncio-${id}`, 'unsaved', 'new', 'Fix', 'First']);
  expect(everything(workspace)).toBe(before);
  expect(await changed(id)).toEqual(['fix.txt']);
});

test('no ignored file or secret is in the copy, even one that is replaced meanwhile, and git works with a tracked .npmrc', async () => {
  const workspace = await project(
    `echo fund=false > .npmrc; echo local.yml > .gitignore; ${REPOSITORY}
     echo _authToken=SECRET >> .npmrc; echo SECRET | tee .env local.yml
     git remote add origin https://me:SECRET@example.org/shop`,
  );
  const { id } = await run(workspace, 'true');
  shell(
    workspace,
    'for n in 1 2; do echo SECRET$n > draft; mv draft .env; git config user.name SECRET$n; done',
  );
  const script = `grep -rl SECRET . || cat .npmrc; echo a >> count.txt; git add -A; git stash -q; git stash pop -q
    git diff --name-only; echo '# agent' >> .git/config`;
  expect(await goOn(id, script)).toBe('fund=false\ncount.txt');
  await apply(id);
  expect(shell(workspace, 'cat .git/config .npmrc')).toMatch(/^(?!.*# agent).*_authToken=SECRET$/s);
});

test.each([
  ['a linked worktree', `mkdir main; cd main; ${REPOSITORY}; git worktree add -q ../side`, 'side', 'First'],
  ['a package of a monorepo', `mkdir -p apps/web; touch apps/web/a; ${REPOSITORY}`, 'apps/web', 'First'],
  [
    'a submodule',
    `mkdir lib app; (cd lib; ${REPOSITORY}); cd app; git init -q
     git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Top`,
    'app/lib',
    'First',
  ],
  ['a repository with no commit', 'git init -q', '.', ''],
])('in %s, a run has the history, commits, and is applied', async (_kind, script, within, history) => {
  const workspace = await project(script, within);
  const { id, output } = await run(
    workspace,
    'echo fix > fix; git add -A; git commit -qm Fix; git log --format=%s',
  );
  expect(output).toBe(`Fix\n${history}`.trim());
  await apply(id);
  expect(shell(workspace, 'cat fix')).toBe('fix');
});

test('changes inside a submodule, and in a folder without git, are shown and applied', async () => {
  const app = await project(
    `mkdir lib app; (cd lib; ${REPOSITORY}); cd app; git init -q
     git -c protocol.file.allow=always submodule -q add ../lib; git commit -qm Top`,
    'app',
  );
  const inModule = await run(app, 'cd lib; echo 21 >> count.txt; git commit -qam More; git log --format=%s');
  expect([inModule.output, await changed(inModule.id)]).toEqual(['More\nFirst', ['lib/count.txt']]);
  await apply(inModule.id);
  expect(shell(app, 'tail -1 lib/count.txt')).toBe('21');

  const plain = await project("mkdir old; echo a > old/a; printf 'b\\r\\n' > 'é b'; echo c > c");
  await apply(
    (await run(plain, "rm -r old c; echo file > old; mkdir c; ln -s ../old c/d; printf 'c\\r\\n' >> 'é b'"))
      .id,
  );
  expect(shell(plain, "ls -A; cat c/d 'é b'")).toBe('c\nold\né b\nfile\nb\r\nc');
});

test("the copy has the bytes of the owner's files, however git stores them, and outlives their history", async () => {
  const workspace = await project(
    `echo '*.bat eol=crlf' > .gitattributes; printf 'a\\r\\n' > run.bat; echo old > same-size; ${REPOSITORY}; echo new > same-size`,
  );
  const { id, output } = await run(workspace, 'wc -c < run.bat; cat same-size; echo 21 >> count.txt');
  expect(output).toBe('3\nnew');
  shell(workspace, 'rm -rf .git');
  await apply(id);
  expect(shell(workspace, 'wc -l < count.txt')).toBe('21');
});

test('two runs keep their own work while the owner switches branch, and both merge with theirs', async () => {
  const workspace = await project(REPOSITORY);
  const [first, second] = [await run(workspace, 'sed -i 1s/1/one/ count.txt'), await run(workspace, 'true')];
  shell(workspace, 'git switch -qc other; sed -i 10s/10/ten/ count.txt; git commit -qam Ten');
  expect(await goOn(second.id, 'sed -i 20s/20/twenty/ count.txt; grep [a-z] count.txt')).toBe('twenty');
  for (const { id } of [first, second]) await apply(id);
  expect(shell(workspace, 'grep [a-z] count.txt')).toBe('one\nten\ntwenty');
  expect(await changed(first.id)).toEqual([]);
});

test('a conflict changes no file on either side, and the work applies once it is out of the way', async () => {
  const workspace = await project(REPOSITORY);
  const { id } = await run(workspace, 'sed -i 1s/1/agent/ count.txt; touch another');
  shell(workspace, 'sed -i 1s/1/owner/ count.txt');
  const before = everything(workspace);
  expect(await codeOf(apply(id))).toBe('conflict');
  expect(everything(workspace)).toBe(before);
  shell(workspace, 'git stash -q');
  await apply(id);
  expect(shell(workspace, 'head -1 count.txt; ls another')).toBe('agent\nanother');
});

test('applying again after a kill leaves no draft and no emptied folder, and removes none through a link', async () => {
  const workspace = await project('mkdir -p old/er linked/empty; touch old/er/a linked/empty/b; echo 1 > c');
  const { id } = await run(workspace, 'rm -r old linked; echo 2 > c');
  shell(workspace, 'rm old/er/a linked/empty/b; touch .nuncio-draft; mv linked mine; ln -s mine linked');
  await apply(id);
  expect(shell(workspace, 'find . | sort; cat c')).toBe('.\n./c\n./linked\n./mine\n./mine/empty\n2');
});

test("a file that the run adds never replaces the owner's secret, nor goes through their link", async () => {
  const workspace = await project(`${REPOSITORY}; echo SECRET > .env; mkdir elsewhere`);
  expect(await codeOf(apply((await run(workspace, 'echo mine > .env')).id))).toBe('conflict');
  const { id } = await run(workspace, 'mkdir out; touch out/file');
  shell(workspace, 'ln -s elsewhere out');
  expect(await codeOf(apply(id))).toBe('conflict');
  expect(shell(workspace, 'cat .env; ls elsewhere')).toBe('SECRET');
});

test('only the diff that was shown is applied, by the command or by its card, and only by the owner', async () => {
  const workspace = await project(REPOSITORY);
  const { id, cards } = await run(workspace, 'echo shown > fix');
  expect(await codeOf(node.call('runs.apply', { id }))).toBe('invalid-input');
  expect((await node.cli(['runs', 'diff', id])).stdout).toContain('+shown');
  writeFileSync(inCopy(node, id, 'fix'), 'unseen\n');
  expect(await codeOf(node.call('runs.apply', { id }))).toBe('target-changed');
  expect(await codeOf(node.call('approve', { id: cards[0].id }))).toBe('target-changed');
  expect(existsSync(join(workspace, 'fix'))).toBe(false);

  expect(JSON.parse(await goOn(id, `nuncio runs apply ${id} --json || true`)).error.code).toBe('owner-only');
  const [card] = (await settled(node, id)).cards;
  expect(JSON.stringify((await cardOn(node, card.id)).shows)).toContain('+unseen');
  await node.call('approve', { id: card.id });
  expect(readFileSync(join(workspace, 'fix'), 'utf8')).toBe('unseen\n');
});

test('hooks, settings and build scripts are marked, and nothing in the copy hides a change or runs a program', async () => {
  const workspace = await project(REPOSITORY);
  const proof = join(workspace, 'ran');
  const { id } = await run(
    workspace,
    `mkdir .husky .vscode; touch .husky/pre-push .vscode/tasks.json package.json; echo sly >> count.txt
     git update-index --assume-unchanged count.txt; echo '* -diff filter=f' > .gitattributes
     for key in core.fsmonitor filter.f.clean filter.f.smudge diff.external; do git config $key 'touch ${proof}'; done`,
  );
  const { files, patch } = await node.call('runs.diff', { id });
  expect(Object.fromEntries(files.map(({ path, marks }) => [path, marks.join()]))).toEqual({
    '.gitattributes': 'setting',
    '.husky/pre-push': 'hook',
    '.vscode/tasks.json': 'setting',
    'count.txt': '',
    'package.json': 'build script',
  });
  expect(patch).toContain('+sly');
  await apply(id);
  expect(existsSync(proof)).toBe(false);
});

test("a run has the owner's Node, packages and hooks, and cannot change them", async () => {
  const workspace = await project(
    `mkdir -p node_modules/left .husky/_; echo pad > node_modules/left/index.js; echo node_modules > .gitignore
     echo '*' > .husky/_/.gitignore; printf '#!/bin/sh\\n. .husky/pre-commit' > .husky/_/pre-commit
     chmod +x .husky/_/pre-commit; echo 'node -v' > .husky/pre-commit; ${REPOSITORY}; git config core.hooksPath .husky/_`,
  );
  const prefix = newFolder('node', node.folder);
  shell(
    prefix,
    "mkdir bin etc; echo SECRET > etc/npmrc; printf '#!/bin/sh\\necho v18' > bin/node; chmod +x bin/node",
  );
  const { id, output } = await run(
    workspace,
    `cat node_modules/left/index.js; git commit -q --allow-empty -m Empty
     (cat ${prefix}/etc/npmrc; echo changed > node_modules/left/index.js) 2>/dev/null || true`,
    { searchPath: `${prefix}/bin:/usr/bin` },
  );
  expect(output).toBe('pad\nv18');
  expect([await changed(id), shell(workspace, 'cat node_modules/left/index.js')]).toEqual([[], 'pad']);
});

test('discarding deletes the copy and withdraws its card', async () => {
  const workspace = await project(REPOSITORY);
  const { id, cards } = await run(workspace, 'touch fix; mkdir locked; touch locked/a; chmod 500 locked');
  expect((await node.cli(['runs', 'discard', id])).status).toBe(0);
  expect(existsSync(inCopy(node, id, '..'))).toBe(false);
  expect(await cardOn(node, cards[0].id)).toMatchObject({ state: 'void' });
  expect(await codeOf(apply(id))).toBe('not-found');
});

test('too many changes to review are refused, until the agent has cleaned up', async () => {
  const { id } = await run(await project(REPOSITORY), 'mkdir out; cd out; seq 5001 | xargs touch');
  expect(await codeOf(changed(id))).toBe('diff-too-large');
  await goOn(id, 'echo out > .gitignore');
  expect(await changed(id)).toEqual(['.gitignore']);
});

test("where the sandbox is the guard, commands need no card, but the owner's own rules still hold", async () => {
  const workspace = await project(REPOSITORY);
  const asking = (...commands) =>
    start(
      workspace,
      commands.map((command) => ['ask', { toolCallId: command, kind: 'execute', rawInput: { command } }]),
    );
  expect((await waitingCard(node, await asking('make clean'))).summary).toContain('make clean');
  const agent = await node.connectAsAgent();
  const choice = { path: workspace, guard: 'sandbox' };
  expect(await codeOf(agent.call('workspaces.add', choice))).toBe('approval-required');
  await node.call('workspaces.add', choice);
  await node.call('rules.add', { effect: 'deny', kind: 'command', pattern: 'npm publish' });
  const { said } = await settled(node, await asking('make clean && rm -rf $(ls)', 'npm publish'));
  expect(said.join('')).toBe('allow_oncereject_once');
  // An agent outside a run has no sandbox.
  expect(await node.call('check.command', { text: 'make clean', cwd: workspace })).toMatchObject({
    decision: 'approval-required',
  });
});
