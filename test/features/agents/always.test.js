import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { judge } from '../../../src/features/agents/judge.ts';
import { READING_COMMANDS, STARTER_RULES } from '../../../src/protocol/starter-rules.ts';
import { describeRule } from '../../../src/policy/explain.ts';
import { newFolder } from '../../support/folders.js';

const ASK = 'approval-required';
const home = newFolder('always');
const [shop, blog] = [join(home, 'shop'), join(home, 'blog')];
for (const file of [
  'shop/a.txt',
  'shop/web/b.txt',
  'blog/a.txt',
  'out/x.txt',
  'out/y.txt',
  'out/deep/z.txt',
  'out/deep/w.txt',
  'lib/.git/HEAD',
  '.config/tool/a',
]) {
  mkdirSync(dirname(join(home, file)), { recursive: true });
  writeFileSync(join(home, file), '');
}
afterAll(() => rmSync(home, { recursive: true }));

const stored = (rule) => ({
  id: rule.pattern,
  effect: 'allow',
  subject: 'agent',
  expires: null,
  overrides: [],
  ...rule,
});
const judged = (action, rules = [], workspace = shop) =>
  judge([typeof action === 'string' ? { type: 'command', text: action } : action], {
    cwd: workspace,
    workspace,
    workspaces: [shop, blog],
    userHome: home,
    forbidden: [],
    ownPorts: [4748],
    rules: [...READING_COMMANDS.map((pattern) => ({ kind: 'command', pattern })), ...rules].map(stored),
  });

/** The verdict on `then`, after "always" on `first`, which must itself pass from then on. */
function after(first, then, workspace) {
  const { verdict, always } = judged(first);
  expect([verdict, judged(first, always).verdict]).toEqual([ASK, 'allow']);
  return judged(then, always, workspace).verdict;
}

const pairs = (text) =>
  text
    .trim()
    .split(/\s*\n\s*/)
    .map((line) => line.split(' => '));
const tool = (name, input) => ({ type: 'tool', name, input });
const fetching = (url, more) => tool('WebFetch', { url, prompt: 'Sum it up.', ...more });

test.each(
  pairs(String.raw`
    git clean -n => git clean -fdx
    git clean -n => env CI=1 bash -c 'git -C web clean --force'
    git checkout -b fix => git checkout -- .
    git checkout -b fix => git checkout -b other -f
    git checkout main => git checkout a.txt
    git switch main => git switch --discard-changes main
    git restore --staged a.txt => git restore a.txt
    git restore --staged a.txt => git restore --staged -W a.txt
    git push -u origin feature => git push origin main
    git push -u origin feature => git push https://example.org/x.git feature
    git push -u origin feature => git push origin feature:main
    git push -u origin feature => git push -uf origin feature
    git push => git push --tags
    git stash => git stash drop
    git commit -m x => git commit --amend -m x
    git commit -m x => git commit -anm x
    prisma --help => prisma migrate reset
    npx prisma --help => npx prisma migrate reset
    vercel --version => vercel --prod
    vercel --version => vercel
    pytest --help => pytest
    tsc -v => tsc
    psql -c "select 1" => psql -c "drop table t"
    psql => echo "drop table t" | psql
    psql => echo "drop table t" | bash -c psql
    psql => psql <<< "drop table t"
    psql => { psql; } < a.txt
    psql => echo "drop table t" > >(psql)
    npm run migrate => NODE_ENV=production npm run migrate
    npm run deploy -- --dry-run => npm run deploy
    npm test => npm test --prefix=web
    npm test => npm test -t --prefix web
    npm test => sudo npm test
    npm test => npm test https://example.org
    npm install => npm install left-pad
    npm install zod => npm install -g zod
    make test => make test -j deploy
    prettier --check . => prettier --write .
    python3 manage.py check => python3 manage.py flush
    uv run pytest => uv run rm a.txt
    ./reset.sh => cd web && ../reset.sh
    ls ../out => cat ../out/x.txt
    ls ../out => grep -r a ../out
    cd ../out && ls => cd ../out && cat x.txt
    find ../out -name x => cp ../out/x.txt .
    git -C ../out status => git -C ../out log -p
    git -C ../out log => git -C ../out commit -m x
    cat ../out/x.txt => cat ../out/y.txt
    ls ~ => ls ~/out
    sed -i '' s/a/b/ a.txt => sed -i '' 's/a/b/w x' a.txt
    sed -i '' s/a/b/ a.txt => sed -i '' 's/[^]/]/;s/w x/b/' a.txt
    sed -i '' s/a/b/ a.txt => sed -i.json s/a/b/ .mcp
    sed -i '' s/a/b/ a.txt => sed -i '' s/a/b/ ../out/x.txt
    git stash push -m x => git stash push -a
    curl localhost:3000/a => curl localhost:3001/a
    curl localhost:3000/a => curl localhost:3000/a localhost:3001/a
    curl localhost:3000/a => curl http://localhost:3000@example.org/
    curl localhost:3000/a => curl -L localhost:3000/a
    curl localhost:3000/a => curl -x example.org localhost:3000/a
    curl localhost:3000/a => curl --unix-socket s localhost:3000/a
    curl localhost:3000/a => curl -H 'Host: example.org' localhost:3000/a
    curl localhost:3000/a => curl -sXDELETE localhost:3000/a
    curl localhost:3000/a => curl -d x localhost:3000/a
    curl localhost:3000/a => curl -w '%output{x}' localhost:3000/a
    curl localhost:3000/a => curl -o .git/config localhost:3000/a
    curl -d 'select 1' localhost:3000/a => curl -d 'drop table t' localhost:3000/a
    cd ../out && make => cat ../out/x.txt`),
)('after "always" on %s, %s asks', (first, then) => {
  expect(after(first, then)).toBe(ASK);
  const isCheck = /^(pytest|tsc|prettier)/.test(then);
  expect(judged(then, [...STARTER_RULES, ...judged(first).always]).verdict).toBe(isCheck ? 'allow' : ASK);
});

test.each(
  pairs(String.raw`
    npm test a => npm test b
    npm test => cd web && timeout 60 npm test -- -t 'second page' --reporter=dot
    git commit -m x => git commit -m y
    git commit -m x => git -C web commit -qam 'See https://example.org'
    git commit -m x => echo y | git commit -F -
    git checkout -b fix => git checkout -b other main
    git restore --staged a.txt => git restore --staged web/b.txt
    git push -u origin feature => git push origin feature
    uv run pytest a.py => uv run pytest -xvs --tb=short b.py::one
    npx eslint --fix a.js => npx eslint web --fix
    cargo test a => cargo test --release b -- --nocapture
    make test => make test -j4
    make docs => make -j8 docs
    git stash push -m x => git stash push -m y a.txt
    source .venv/bin/activate => cd web && source .venv/bin/activate
    sed -i '' s/a/b/ a.txt => sed -E -i '' -e 's|http://a;|[b]|g' -e '/^x/,/y/{/z/!d;}' web/b.txt
    sed -i s/a/b/ a.txt => sed -i.bak '3a one more' a.txt
    curl localhost:3000/a => curl -sS -o /dev/null -w '%{http_code}' 'http://localhost:3000/b?c=d'
    prisma --help => prisma --help | head
    ls ../out => cd ../out/deep && ls -la
    git -C ../out log => git -C ../out show HEAD`),
)('after "always" on %s, %s passes', (first, then) => expect(after(first, then)).toBe('allow'));

test.each([
  'curl https://example.org',
  'curl -d @a.txt localhost:3000',
  'curl localhost:4748/',
  'echo 1 | psql',
  'psql -f <(echo 1)',
  'git reset --hard',
  `tool ${'a'.repeat(2000)}`,
])('no rule can be made of %s', (text) => expect(judged(text)).toMatchObject({ verdict: ASK, always: [] }));

test("an agent's listing tool grants no reading", () => {
  const read = (path, more) => ({ type: 'read', path: join(home, path), ...more });
  const then = [read('out/deep'), read('out/**/*.txt'), read('out/x.txt'), read('out', { search: {} })];
  expect(then.map((each) => after(read('out'), each))).toEqual(['allow', 'allow', ASK, ASK]);
});

test('a second file outside the workspace offers its repository or folder', () => {
  const offers = (type, ...paths) => {
    const rules = [];
    for (const path of paths) rules.push(...judged({ type, path: join(home, path) }, rules).always);
    return rules.map(({ pattern }) => pattern.slice(home.length + 1));
  };
  expect(offers('read', 'lib/a', 'lib/src/b', 'lib/c', 'lib/.env')).toEqual(['lib/a', 'lib', 'lib/.env']);
  expect(offers('write', 'lib/a', 'lib/b', 'lib/.git/config')).toEqual(['lib/a', 'lib', 'lib/.git/config']);
  expect(offers('read', 'out/deep/z.txt', 'out/deep/w.txt')).toEqual(['out/deep/z.txt', 'out/deep']);
  expect(offers('read', 'go/pkg/mod/a/b.go', 'go/pkg/mod/c/d.go')).toEqual(['go/pkg/mod']);
  for (const [type, ...paths] of [
    ['write', 'out/deep/z.txt', 'out/deep/w.txt'],
    ['read', 'out/x.txt', 'out/y.txt'],
    ['read', '.config/tool/a', '.config/tool/b'],
  ])
    expect(offers(type, ...paths)).toEqual(paths);
});

test('fetching is granted by host', () => {
  const first = fetching('https://docs.example.org/a');
  expect(after(first, fetching('https://DOCS.example.org/b?c'))).toBe('allow');
  for (const other of [
    fetching('https://example.org/a'),
    fetching('https://docs.example.org.example.net/'),
    fetching('https://docs.example.org@example.net/'),
    fetching('https://docs.example.org:8443/'),
    fetching('example.net', { prompt: 'https://docs.example.org' }),
    fetching('https://docs.example.org/a', { method: 'DELETE' }),
    tool('web_fetch', { prompt: 'Compare https://docs.example.org/a,https://example.net/b' }),
  ])
    expect(after(first, other)).toBe(ASK);
});

test('a tool is granted for one input, unless it only looks things up', () => {
  const twice = (name) => after(tool(name, { text: 'select 1' }), tool(name, { text: 'drop table t' }));
  expect(['WebSearch', 'mcp__docs__get_page'].map(twice)).toEqual(['allow', 'allow']);
  expect(['mcp__db__query', 'mcp__search__send', 'find_and_replace'].map(twice)).toEqual([ASK, ASK, ASK]);
});

test.each([
  'npm test',
  'prisma --help',
  'cat ../out/x.txt',
  fetching('https://example.org'),
  tool('WebSearch', {}),
])('%j in one workspace grants nothing in another', (action) =>
  expect(after(action, action, blog)).toBe(ASK),
);

test('a grant does not follow a command out of its workspace', () => {
  const rules = [...judged('git commit -m x').always, { kind: 'path', pattern: blog }];
  expect(judged('git -C ../blog commit -m x', rules).reasons).toEqual([
    expect.stringContaining('git commit'),
  ]);
});

test('rules written by hand keep their meaning', () => {
  const rules = [
    { kind: 'command', pattern: 'git clean' },
    { kind: 'read-path', pattern: '~/out' },
    { kind: 'tool', pattern: 'WebFetch' },
    { kind: 'fetch', pattern: '*.example.net', effect: 'deny' },
  ];
  for (const action of ['git clean -fdx', 'cat ../out/deep/z.txt', fetching('https://example.org')])
    expect(judged(action, rules, blog).verdict).toBe('allow');
  expect(judged(fetching('https://a.example.net:81', { headers: {} }), rules).verdict).toBe('deny');
});

test('the offer says what it grants, and where', () => {
  const words = (text) => judged(text).always.map((rule) => describeRule(stored(rule), 'agents'));
  expect(words('git push -u origin fix')).toEqual([
    `allow command "git push origin fix" for agents, only in ${shop}: these words, also with options known to be harmless`,
  ]);
  expect(words('git clean -n && ls ../out')).toEqual([
    `allow command "git clean -n" for agents, only in ${shop}: exactly these words`,
    `allow read-path "${home}/out" for agents, only in ${shop}: list the names beneath it, and read no file`,
  ]);
});
