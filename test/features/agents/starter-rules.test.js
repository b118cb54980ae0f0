// Commands are only judged here. None is run.
import { linkSync, mkdirSync, realpathSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestNode } from '../../support/node.js';

let node, agent, cwd, home, scratch, withoutRules;

function put(path, text = '') {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}

async function decide(action) {
  const { decision, card } = await agent.call('toolcall.decide', { agent: 'test', cwd, actions: [action] });
  if (!card) return { decision };
  const { always } = (await node.call('inbox')).items.find(({ id }) => id === card);
  await node.call('deny', { id: card });
  return { decision, always };
}

const run = async (text) => (await decide({ type: 'command', text })).decision;
const read = async (path) => (await decide({ type: 'read', path })).decision;
const offers = async (text) => (await decide({ type: 'command', text })).always;
const checked = async (text) => (await node.call('check.command', { text, cwd })).decision;
const lines = (text) => text.trim().split(/\s*\n\s*/);

/** Writes the file if that is allowed, as an agent would. */
async function write(path, content = 'mine') {
  const { decision } = await decide({ type: 'write', path, content });
  if (decision === 'allow') put(path, content);
  return decision;
}

beforeAll(async () => {
  node = await TestNode.create();
  home = join(realpathSync(node.folder), 'user');
  cwd = join(home, 'shop');
  scratch = join(realpathSync('/tmp'), `${basename(node.folder)}-scratch`);
  for (const file of ['shop/old.txt', 'blog/Makefile', '.claude/settings.json', '.claude/plans/other.md'])
    put(join(home, file), 'theirs');
  await node.up({ env: { HOME: home } });
  await node.call('workspaces.add', { path: cwd });
  agent = await node.connectAsAgent();
  withoutRules = await Promise.all(['ls', 'make', 'git add old.txt', `rm -f ${scratch}`].map(checked));
  await node.call('setup.rules');
});
afterAll(async () => {
  rmSync(scratch, { recursive: true, force: true });
  await node.remove();
});

test('with no rules, a shell command asks', () =>
  expect(withoutRules).toEqual(Array(4).fill('approval-required')));

test('adding them again adds only what is missing', async () => {
  const { rules } = await node.call('rules.list');
  await node.call('rules.remove', { id: rules.find(({ pattern }) => pattern === 'checks').id });
  expect(await checked('make')).toBe('approval-required');
  expect(await node.call('setup.rules')).toEqual({ added: 1 });
  await expect(
    node.call('rules.add', { effect: 'allow', kind: 'group', pattern: 'all' }),
  ).rejects.toMatchObject({
    code: 'invalid-input',
  });
});

test.each(
  lines(String.raw`
    source .venv/bin/activate && python -m pytest -x tests
    pnpm --filter web test && npx tsc --noEmit
    make -j8 test
    ./gradlew :app:test --tests Cart
    bundle exec rubocop -a
    git checkout -b fix && git add old.txt && git commit -m x
    cargo --version && gh pr view 3
    cat ~/.cargo/registry/src/a/lib.rs
    awk '/a/ {print $1}' old.txt
    cat .claude/CLAUDE.md ~/.claude/CLAUDE.md > .claude/worktrees/a/notes.txt`),
)('%s passes', async (text) => expect(await checked(text)).toBe('allow'));

test.each(
  lines(String.raw`
    make deploy
    make test install
    npm run build:publish
    npm install left-pad
    mvn deploy
    NODE_ENV=production npm test
    cat ~/.cargo/credentials.toml
    npx pytest
    uvx jest
    bin/git add old.txt
    uv run git commit -m x
    python3 -c 1
    cd ../blog && make
    git commit --amend
    git fetch origin main:main
    deploy --help
    docker run image --help
    awk 1 /inet/tcp/0/example.org/80
    echo x | tee HEAD
    echo x > .claude/CLAUDE.md
    echo x > .claude/plans/settings.json
    echo x > .claude/worktrees/../settings.json
    echo x > .claude/worktrees/a/.claude/settings.json
    echo x > .claude/worktrees/a/.git
    cat .claude/worktrees/a/.env`),
)('%s asks', async (text) => expect(await checked(text)).toBe('approval-required'));

test('an agent removes what it made, and nothing else', async () => {
  for (const name of ['new.txt', 'kept.txt', 'old.txt', 'made/a.txt', 'mixed/a.txt'])
    await write(join(cwd, name));
  put(join(cwd, 'kept.txt'), 'the owner went on');
  put(join(cwd, 'mixed/b.txt'));
  symlinkSync('new.txt', join(cwd, 'link'));
  await decide({ type: 'write', path: 'new.txt', edits: [{ before: 'mine', after: 'still mine' }] });
  put(join(cwd, 'new.txt'), 'still mine');
  await node.call('rules.add', { effect: 'allow', kind: 'command', pattern: 'mv' });
  for (const text of [
    'rm kept.txt',
    'rm old.txt',
    'rm new.txt old.txt',
    'rm -r mixed',
    'rm link',
    'mv old.txt new.txt && rm new.txt',
  ])
    expect(await run(text), text).toBe('pending');
  expect([await run('rm -f new.txt'), await run('rm -r made')]).toEqual(['allow', 'allow']);
});

test('scratch files are for data that the agent put there', async () => {
  const [script, theirs, link, twin] = ['a.py', 'theirs', 'link', 'twin'].map((name) => join(scratch, name));
  expect([await write(script), await write(twin), await read(script)]).toEqual(['allow', 'allow', 'allow']);
  put(theirs);
  symlinkSync(join(home, '.claude/settings.json'), link);
  linkSync(twin, join(cwd, 'twin'));
  for (const path of [theirs, link, twin])
    expect([await read(path), await write(path)], path).toEqual(['pending', 'pending']);
  for (const text of [
    `pytest ${script}`,
    `cd ${scratch} && make`,
    `rm -r ${scratch}`,
    `mv old.txt ${scratch}/b`,
  ])
    expect(await run(text), text).toBe('pending');
  expect(await offers(`python3 ${script}`)).toEqual([]);
  expect(await run(`make > ${scratch}/log; tail ${scratch}/log; rm ${script}`)).toBe('allow');
});

test("an agent keeps its own plans and notes, and reaches no other project's", async () => {
  const inClaude = (path) => join(home, '.claude', path);
  const memory = `projects/${cwd.replaceAll(/[^a-zA-Z\d]/g, '-')}/memory/a.md`;
  symlinkSync('../settings.json', inClaude('plans/link.md'));
  for (const path of ['plans/new.md', 'plans/new.md', memory])
    expect(await write(inClaude(path))).toBe('allow');
  for (const path of [
    'plans/other.md',
    'plans/link.md',
    'plans/a.sh',
    'CLAUDE.md',
    'projects/-blog/memory/a.md',
  ])
    expect(await write(inClaude(path)), path).toBe('pending');
});

test("curl is never granted the node's own port", async () => {
  const port = node.withStore((store) => store.facts.get('consolePort'));
  expect(await offers(`curl localhost:${port}/`)).toEqual([]);
  expect(await offers('curl localhost:3000/a')).toMatchObject([{ pattern: 'curl http://localhost:3000' }]);
});
