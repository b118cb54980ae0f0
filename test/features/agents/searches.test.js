import { homePaths } from '../../../src/protocol/home.ts';
import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, rmSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { judgeWithSweeps } from '../../../src/features/agents/judge.ts';
import { SWEEP_LIMITS } from '../../../src/protocol/sweeps.ts';
import { READING_COMMANDS } from '../../../src/protocol/starter-rules.ts';
import { toolCallIn } from '../../../src/clients/hook/event.ts';
import { newFolder } from '../../support/folders.js';

const ASK = 'approval-required';
const REFUSED = { verdict: 'deny', rules: ['limit:search-reaches-secret'] };
const home = newFolder('searches');
afterAll(() => rmSync(home, { recursive: true }));
// A busy machine must not turn an answer into "cannot be told".
SWEEP_LIMITS.timeMs = 60_000;

function project(name, files) {
  const folder = join(home, name);
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
  const git = (...words) =>
    execFileSync('git', ['-C', folder, '-c', 'user.name=A', '-c', 'user.email=a@b.c', ...words]);
  git('init', '-q');
  git('add', '-A');
  git('commit', '-qm', 'First');
  return { folder, git };
}

const { folder: shop } = project('shop', {
  '.gitignore': '.env\r\n*.key\r\nnode_modules\r\ndist/\r\n',
  '.env': 'KEY=hidden',
  '.env.example': 'KEY=',
  '.npmrc': 'save-exact=true',
  '.claude/settings.json': '{"model":"x"}',
  'certs/server.key': 'KEY=hidden',
  'certs/roots.pem': '-----BEGIN CERTIFICATE-----',
  'dist/app.key': 'KEY=hidden',
  'node_modules/a/test.key': '',
  'src/a.ts': 'KEY',
  'src/notes/plan.md': 'KEY',
});
symlinkSync('certs', join(shop, 'linked'));
const careless = project('careless', { '.env': 'KEY=hidden', 'a.ts': 'KEY' });
writeFileSync(join(careless.folder, 'a.ts'), 'KEY changed');

const rule = (effect, kind, pattern) => ({ id: pattern, effect, kind, pattern, overrides: [] });
const allowed = [...READING_COMMANDS, 'tar', 'cp', 'zip', 'git add'];
const places = { home: homePaths(join(home, 'node')), vault: join(home, 'vault') };
const judged = (actions, { cwd = shop, rules = [] } = {}) =>
  judgeWithSweeps(
    actions,
    {
      cwd,
      workspace: cwd,
      userHome: home,
      forbidden: [join(home, 'vault')],
      rules: [...allowed.map((pattern) => rule('allow', 'command', pattern)), ...rules],
    },
    places,
  );
const shell = (text, options) => judged([{ type: 'command', text }], options);
const tool = (host, tool_name, tool_input) =>
  judged(toolCallIn(host, { cwd: shop, tool_name, tool_input }).actions);
const lines = (text) => text.trim().split(/\s*\n\s*/);

test.each(
  lines(`
    grep -rn KEY src
    grep -rn process.env . --include='*.ts'
    grep -r KEY --exclude .env --exclude='*.key'
    grep -r KEY . --exclude-dir={certs,dist} --exclude=.env
    rg KEY
    rg --hidden -A 3 KEY .
    rg -uu -t ts KEY
    rg -g '*.{ts,md}' KEY
    rg -u KEY -g '!certs/**' -g '!dist/'
    rg --files -uu
    git grep -n KEY
    git log -p
    git log -p -n 3 --author A -S KEY --stat --format=%h -U5 -w -- src
    git show HEAD:src/a.ts
    git add -A
    find . -name '*.ts'
    cat src/**/*.ts
    tar czf src.tgz src`),
)('%s reaches no secret', async (text) => expect(await shell(text)).toMatchObject({ verdict: 'allow' }));

test.each(
  lines(`
    grep -r KEY
    grep -rl KEY .
    grep -r KEY *s
    grep -r KEY linked
    grep -r KEY . --exclude='*.key'
    grep -r KEY . --exclude=a.ts --include='*.ts'
    grep -r KEY . --include='*.ts' --include='.e[n]v'
    cd certs && egrep -r KEY
    rg -u KEY
    rg --hidden --no-ignore KEY -g '!*.key'
    rg -g '*' KEY
    rg -g '!.env' -g '.e*' KEY
    rg -u -t sh KEY -g '!*.key'
    rg KEY dist
    echo '!.env' > .ignore; rg KEY`),
)('%s is refused', async (text) => expect(await shell(text)).toMatchObject(REFUSED));

test.each(
  lines(`
    grep -d recurse KEY .
    grep -r --inc='*' KEY .
    cat .en*
    cat .e[n]v
    cat */*
    cat **/*.key
    tar czf all.tgz .
    zip -r all.zip certs
    cp -a certs copy
    diff -rN certs src
    git diff --no-index certs src
    git add -f .
    git status -v
    git grep --textconv KEY HEAD
    git show --line-prefix=a/
    git log -p --remerge-diff
    echo 'ref: refs/heads/a' > src/HEAD
    find . -type f -exec cat {} +`),
)('%s asks', async (text) => expect((await shell(text)).verdict).toBe(ASK));

test.each([
  ['grep -r KEY .', shop],
  ['rg -uu KEY', shop],
  ['git grep KEY', careless.folder],
  ['git log -p --oneline', careless.folder],
  ['git show', careless.folder],
])('the refusal of %s says what to add, and that is allowed and shows no secret', async (text, cwd) => {
  const refusal = await shell(text, { cwd });
  expect(refusal).toMatchObject(REFUSED);
  const mended = `${text} ${/(?:add|end it with) (.*?)(?:, or an|\. If)/.exec(refusal.reasons[0])[1]}`;
  expect((await shell(mended, { cwd })).verdict).toBe('allow');
  if (text.startsWith('rg')) return;
  const shown = execFileSync('sh', ['-c', mended], { cwd, encoding: 'utf8' });
  expect([shown.includes('KEY'), shown.includes('hidden')]).toEqual([true, false]);
});

test('git is judged by the files that it would show', async () => {
  const verdict = async (text) => (await shell(text, { cwd: careless.folder })).verdict;
  for (const text of [
    'git diff',
    'git show --stat',
    'git log',
    'git log -p a.ts',
    'git diff missing',
    'git show HEAD --no-color --stat',
  ])
    expect(await verdict(text), text).toBe('allow');
  const blob = careless.git('rev-parse', 'HEAD:.env').toString().trim();
  for (const text of [`git show ${blob}`, 'git show HEAD:.env', 'git add .'])
    expect(await verdict(text), text).toBe(ASK);
  for (const text of [
    'git show --stat -p',
    'git grep KEY HEAD',
    'git show -- . --stat',
    'git log -p --invert-grep --grep -p',
  ])
    expect(await verdict(text), text).toBe('deny');
});

test("the node's own git runs nothing that a repository or an option names", async () => {
  const { folder: cwd, git } = project('configured', {
    '.gitattributes': '* diff=x filter=x',
    'a.ts': 'KEY',
  });
  const signed = git('cat-file', 'commit', 'HEAD')
    .toString()
    .replace('\n\n', '\ngpgsig -----BEGIN PGP SIGNATURE-----\n -----END PGP SIGNATURE-----\n\n');
  writeFileSync(join(home, 'signed'), signed);
  git('update-ref', 'HEAD', git('hash-object', '-wt', 'commit', join(home, 'signed')).toString().trim());
  const traces = newFolder('traces', home);
  const program = (path, name) => writeFileSync(path, `#!/bin/sh\ntouch ${traces}/${name}`, { mode: 0o755 });
  const keys = ['core.fsmonitor', 'diff.external', 'diff.x.textconv', 'filter.x.clean', 'gpg.program'];
  for (const key of keys) {
    program(join(home, key), key);
    git('config', key, join(home, key));
  }
  git('config', 'log.showSignature', 'true');
  // A file that is newer than the index is one whose contents git must look at.
  utimesSync(join(cwd, '.git/index'), 1, 1);

  for (const text of [
    'git diff',
    'git diff HEAD',
    'git show --format=%GG',
    'git log -p -SKEY',
    'git grep KEY',
  ])
    expect((await shell(text, { cwd })).verdict, text).toBe('allow');
  for (const option of ['--textconv -SKEY', '--show-signature', '--ext-diff', `--output=${traces}/output`]) {
    const rules = [rule('allow', 'command', `git show ${option}`), rule('allow', 'path', traces)];
    expect((await shell(`git show ${option}`, { cwd, rules })).verdict, option).toBe(ASK);
  }
  expect(readdirSync(traces)).toEqual([]);

  for (const words of [['diff'], ['show']]) git(...words);
  expect(readdirSync(traces).toSorted()).toEqual(keys);
});

test('git asks in a folder that it would take for a bare repository', async () => {
  const { folder: cwd } = project('nested', { 'a/HEAD': '', 'a/objects/b': '', 'src/HEAD': '' });
  for (const text of ['git -C a status', 'cd a/objects && git log'])
    expect((await shell(text, { cwd })).rules, text).toEqual(['limit:not-understood']);
  expect((await shell('git -C src status', { cwd })).verdict).toBe('allow');
});

test("agents' own search tools", async () => {
  for (const [host, name, input] of [
    ['claude', 'Grep', { pattern: 'KEY' }],
    ['claude', 'Grep', { pattern: 'KEY', glob: '*.ts,*.{md,js}' }],
    ['claude', 'Glob', { pattern: '**/*' }],
    ['gemini', 'grep_search', { pattern: 'KEY', include_pattern: 'src/**/*.ts', no_ignore: true }],
  ])
    expect((await tool(host, name, input)).verdict).toBe('allow');
  for (const [host, name, input] of [
    ['claude', 'Grep', { pattern: 'KEY', glob: '*.ts .e*' }],
    ['gemini', 'grep_search', { pattern: 'KEY', no_ignore: true }],
    ['gemini', 'read_many_files', { include: ['certs'] }],
  ])
    expect(await tool(host, name, input)).toMatchObject(REFUSED);
  for (const [name, input] of [
    ['Grep', { pattern: 'KEY', path: '..' }],
    ['Glob', { pattern: `${home}/**/*.md` }],
  ])
    expect((await tool('claude', name, input)).rules).toEqual(['limit:forbidden-folder']);
});

test("the owner's rules keep a search from a file, or open one to it", async () => {
  const denied = { rules: [rule('deny', 'path', 'src/notes')] };
  expect(await shell('rg KEY', denied)).toMatchObject(REFUSED);
  expect((await shell('tar cf a.tar src', denied)).rules).toEqual(['src/notes']);
  expect((await shell('rg -t ts KEY', denied)).verdict).toBe('allow');
  expect((await shell('grep -r KEY certs', { rules: [rule('allow', 'read-path', '*.key')] })).verdict).toBe(
    'allow',
  );
});

test('settings count where they hold a credential', async () => {
  const { folder: cwd } = project('token', {
    '.npmrc': '//host/:_authToken=abc',
    'a/.mcp.json': '{"password": "tr0ub4dor&3xyz"}',
  });
  expect((await shell('grep -r KEY', { cwd })).reasons[0]).toContain('.npmrc, a/.mcp.json');
});

test('a search of more files than the limit asks', async () => {
  const { names } = SWEEP_LIMITS;
  SWEEP_LIMITS.names = 2;
  const judgement = await shell('grep -r KEY src');
  SWEEP_LIMITS.names = names;
  expect(judgement).toMatchObject({ verdict: ASK, rules: ['limit:not-understood'], always: [] });
});

test('a linked worktree is judged through its repository, and a pointer to nothing asks', async () => {
  const cwd = join(home, 'worktree');
  careless.git('worktree', 'add', '-q', cwd);
  expect(await shell('git show', { cwd })).toMatchObject(REFUSED);
  expect((await shell('git show -- a.ts', { cwd })).verdict).toBe('allow');
  writeFileSync(join(cwd, '.git'), `gitdir: ${home}/missing`);
  expect(await shell('git show -- a.ts', { cwd })).toMatchObject({
    verdict: ASK,
    rules: ['limit:not-understood'],
  });
});

test('without a sandbox a search asks, and a call that has none needs no process', async () => {
  vi.stubEnv('PATH', '');
  onTestFinished(() => vi.unstubAllEnvs());
  expect(await shell('rg KEY')).toMatchObject({ verdict: ASK, rules: ['limit:not-understood'] });
  expect((await shell('cat src/a.ts')).verdict).toBe('allow');
});
