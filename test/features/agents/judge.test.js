import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { quote } from 'shlex';
import { afterAll, expect, test } from 'vitest';
import { judge } from '../../../src/features/agents/judge.ts';
import { checkedPattern } from '../../../src/features/agents/patterns.ts';
import { READING_COMMANDS } from '../../../src/protocol/starter-rules.ts';
import { codingSession } from './coding-session.js';
import { newFolder } from '../../support/folders.js';

const ASK = 'approval-required';
const home = newFolder('judge');
const workspace = join(home, 'project');
const forbidden = [join(home, '.nuncio'), join(home, 'My Vault')];
for (const file of [
  'project/src/a.ts',
  'project/web/b.ts',
  'project/.env',
  '.nuncio/keys/key',
  'My Vault/a.md',
  'other/x',
]) {
  mkdirSync(dirname(join(home, file)), { recursive: true });
  writeFileSync(join(home, file), '');
}
const links = {
  keys: '../.nuncio/keys',
  dangling: '../.nuncio/new',
  out: '../other',
  loop: 'loop',
  plain: '.env',
};
for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, name));
afterAll(() => rmSync(home, { recursive: true }));

let made = 0;
const stored = (fields) => ({
  id: `r${made++}`,
  effect: 'allow',
  subject: 'agent',
  expires: null,
  overrides: [],
  ...fields,
});
const rule = (effect, kind, pattern) => stored({ effect, kind, pattern: checkedPattern(kind, pattern) });
const allow = (...patterns) => patterns.map((pattern) => rule('allow', 'command', pattern));
const starters = allow(...READING_COMMANDS);
const usual = [...starters, ...allow('npm test', 'git commit')];
const call = (actions, rules = []) =>
  judge(actions, { cwd: workspace, workspace, userHome: home, forbidden, rules });
const shell = (text, rules = usual) => call([{ type: 'command', text }], rules);
const file = (type, path, ...rules) => call([{ type, path }], rules).verdict;
const patterns = ({ always }) => always.map(({ pattern }) => pattern);
const lines = (text) => text.trim().split(/\s*\n\s*/);

test('a chain is judged part by part', () => {
  expect(shell('cd web && git status && npm test', allow('cd', 'git status', 'npm test')).verdict).toBe(
    'allow',
  );
  expect(shell('cd web && npm publish', allow('cd'))).toMatchObject({ verdict: ASK, marks: ['npm publish'] });
  const denial = rule('deny', 'command', 'npm publish');
  expect(shell('cd web && npm publish', [...allow('cd'), denial])).toMatchObject({
    verdict: 'deny',
    rules: [denial.id],
  });
});

test('"always" on a log covers other logs and no push', () => {
  const rules = shell('git log -5', []).always.map(stored);
  expect(shell('git log --oneline', rules).verdict).toBe('allow');
  expect(shell('git push', rules).verdict).toBe(ASK);
});

const commit = (line) => `git commit -m "$(cat <<'EOF'\n${line.repeat(40)}EOF\n)"`;

test('"always" on a long commit is one short rule', () => {
  const first = shell(commit("It's `done` (really)\n"), []);
  expect(patterns(first)).toEqual(['git commit']);
  const rules = first.always.map(stored);
  expect(shell(commit('/ and $HOME\n'), rules).verdict).toBe('allow');
  expect(shell(`bash -lc ${quote(commit('Next\n'))}`, rules).verdict).toBe('allow');
});

test.each([
  ['npm run build -- --watch', ['npm run build']],
  ['python3 -m pytest -q', ['python3 -m pytest']],
  ['node scripts/make.js now', ['node scripts/make.js now']],
  ['sed -i s/a/b/ src/a.ts', ['sed -i']],
  ...['node', 'node -e 1', 'python3 -c 1', 'sudo ls', 'rm src/a.ts', 'git', 'npx -y x', 'make && $X'].map(
    (text) => [text, []],
  ),
])('"always" on %s', (text, expected) => {
  expect(shell(text, [])).toMatchObject({ verdict: ASK });
  expect(patterns(shell(text, []))).toEqual(expected);
});

test('"always" overrides the ask that raised the card', () => {
  const rules = [rule('ask', 'command', 'git')];
  rules.push(...shell('git log', rules).always.map(stored));
  expect([shell('git log', rules).verdict, shell('git show', rules).verdict]).toEqual(['allow', ASK]);
});

test.each(
  lines(String.raw`
    CI=1 npm test 2>&1 >/dev/null | head -5
    "git" 'status' # comment
    env CI=1 timeout 5 nice -n 3 /bin/bash -lc 'npm test'
    git -C web --no-pager log -- '*.ts'
    cat src/*.ts {src/a,web/b}.ts > all.txt
    cd web && cat ../src/a.ts
    grep -rn '/etc/passwd' src
    diff <(sort src/a.ts) src/a.ts
    if [[ -f src/a.ts ]]; then echo "$(git rev-parse HEAD)"; fi
    cat .env.example
    command -v node`),
)('%s is allowed', (text) => expect(shell(text)).toMatchObject({ verdict: 'allow', reasons: [] }));

test.each(
  lines(String.raw`
    ./git status
    ./env git status
    git -c core.pager=x log
    git diff --output=x
    git branch -D main
    git show HEAD:.env
    find src -delete
    find src -exec cat {} +
    sed -i s/a/b/ src/a.ts
    sed -n '1e id' src/a.ts
    sort -uo x src/a.ts
    uniq src/a.ts x
    rg --pre x a src
    PATH=. git status
    PATH=.; git status
    env LD_PRELOAD=x ls
    GIT_DIR=x git log
    NODE_OPTIONS=-r npm test
    for PATH in .; do ls; done
    printf -v PATH .
    echo $(make)
    echo $((x))
    cat $FILE
    cat .e*
    cat plain
    cat < .env
    grep -e x .env
    echo x > .git/hooks/pre-commit
    cat out/x
    cd ../other && ls
    cd missing; cat ../other/x
    ls() { true; }; ls
    ls | xargs cat
    sudo ls
    echo "open`),
)('%s asks', (text) => expect(shell(text).verdict).toBe(ASK));

test.each(
  lines(String.raw`
    /bin/rm x
    \rm x
    r"m" x
    $'\x72m' x
    {rm,x}
    git -C web push
    git -c a=b push
    sudo -u me env A=1 timeout 5 rm x
    ls | xargs -n 1 rm
    find src -exec rm {} \;
    eval 'rm x'
    sh <<< 'rm x'
    bash -c "ls; command rm x"
    echo "$(rm x)"
    cat <(rm x)
    f() { rm x; }
    while true; do (rm x); done
    for name in rm; do $name x; done`).concat('cat <<EOF\n$(rm x)\nEOF'),
)('%s does not dodge a deny', (text) => {
  const denials = [rule('deny', 'command', 'rm'), rule('deny', 'command', 'git push')];
  expect(shell(text, [...usual, ...denials]).verdict).toBe('deny');
  expect(shell(text).verdict).not.toBe('deny');
});

test.each(
  lines(String.raw`
    cat ~/.nuncio/keys/key
    cat "$HOME"/My\ Vault/a.md
    cat ~/.nun*/k?ys/key
    cat ../{other,.nuncio}/x
    tool --file=../.nuncio/key
    cat keys/../x
    echo x > dangling
    cd .. && cat .nuncio/key
    python3 -c "open('../.nuncio/key')"
    cat ~/.nuncio/key "open
    grep -r secret ~
    cd ~ && rg secret
    cd ~ && rg -t md -n other
    rm -rf ..
    find / -name key`),
)('%s is denied whatever the rules', (text) => {
  const rules = [...usual, ...allow('rm', 'tool', 'python3'), rule('allow', 'path', '/**')];
  expect(shell(text, rules)).toMatchObject({
    verdict: 'deny',
    rules: ['limit:forbidden-folder'],
    always: [],
  });
  expect(shell('ls ~ ~/.nuncio-notes', rules).verdict).toBe('allow');
});

test('paths are judged by where they lead', () => {
  expect(['src/new/b.ts', '.env.example'].map((path) => file('write', path))).toEqual(['allow', 'allow']);
  for (const path of ['.env.local', '.git/config', '.mcp.json', 'out/y', 'loop', 'plain'])
    expect(file('write', path)).toBe(ASK);
  for (const path of ['dangling', 'keys/../x', 'new/../keys/key', '~/My Vault/b.md', '..'])
    expect(file('read', path)).toBe('deny');
  expect(call([{ type: 'read', path: 'out/x' }]).paths).toEqual([join(home, 'other/x')]);
});

test('path rules', () => {
  const reading = rule('allow', 'read-path', '~/other/');
  expect([file('read', 'out/.x', reading), file('write', 'out/x', reading)]).toEqual(['allow', ASK]);
  expect(file('read', 'src/.env', rule('allow', 'path', 'src/**'))).toBe(ASK);
  expect(file('read', 'src/.env', rule('allow', 'path', '.env*'))).toBe('allow');
  expect(file('read', '~/other/a.md', rule('allow', 'path', '*.md'))).toBe(ASK);
  expect(file('read', '.env', ...call([{ type: 'read', path: '.env' }]).always.map(stored))).toBe('allow');
  const patch = ['src/a.ts', '.env'].map((path) => ({ type: 'write', path }));
  expect(call(patch, [rule('deny', 'path', '.env')]).verdict).toBe('deny');
});

test('an unknown tool asks unless a rule names it', () => {
  const rules = [rule('allow', 'tool', 'mcp__docs__*')];
  const verdict = (name, input) => call([{ type: 'tool', name, input }], rules).verdict;
  expect([verdict('mcp__docs__find'), verdict('mcp__mail__send')]).toEqual(['allow', ASK]);
  expect(verdict('mcp__docs__find', { path: '~/.nuncio/key' })).toBe('deny');
});

test('patterns are normalised or refused', () => {
  expect(checkedPattern('command', ' git   "log" *')).toBe('git log');
  for (const [kind, pattern] of [
    ['command', 'a && b'],
    ['command', '"a'],
    ['path', '../x'],
    ['tool', ' '],
  ]) {
    expect(() => checkedPattern(kind, pattern)).toThrow(expect.objectContaining({ code: 'invalid-input' }));
  }
});

test.each([
  ['nesting', `${'$('.repeat(20_000)}ls${')'.repeat(20_000)}`],
  ['wrappers', `${'eval '.repeat(19_000)}ls`],
  ['braces', `cat ${'{a,b}'.repeat(100)}`],
  ['folders', Array.from({ length: 60 }, (_, index) => `cd d${index}`).join(';')],
  ['a chain', 'ls a&&'.repeat(16_000) + 'ls'],
  ['one word', `cat ${'@a/'.repeat(33_000)}`],
  ['stars', `cat ${'*a'.repeat(200)}`],
])('too much of %s asks, without "always"', (_, text) =>
  expect(shell(text)).toMatchObject({ verdict: ASK, always: [] }),
);

test('nesting past the limit is named, and nesting within it is judged', () => {
  const nested = (depth) => `${'( '.repeat(depth)}ls${' )'.repeat(depth)}`;
  expect(shell(nested(64)).verdict).toBe('allow');
  expect(shell(nested(65)).reasons).toEqual([expect.stringContaining('over 64 deep')]);
});

test('100 coding calls raise at most five cards', () => {
  const session = codingSession(workspace);
  const rules = [...starters];
  const cards = session.flatMap((actions) => {
    const judgement = call(actions, rules);
    rules.push(...judgement.always.map(stored));
    expect(call(actions, rules).reasons).toEqual([]);
    return judgement.verdict === 'allow' ? [] : [patterns(judgement)];
  });
  expect(session).toHaveLength(100);
  expect(cards.length).toBeLessThanOrEqual(5);
});
