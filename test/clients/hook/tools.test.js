import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { toolCallIn } from '../../../src/clients/hook/event.ts';
import { judgeWithSweeps } from '../../../src/features/agents/judge.ts';
import { diffOf } from '../../../src/features/agents/write-diff.ts';
import { homePaths } from '../../../src/protocol/home.ts';
import { SWEEP_LIMITS } from '../../../src/protocol/sweeps.ts';
import { forbidTerminals, restoreTerminals } from '../../../src/system/agent-settings/codex-config.ts';
import { newFolder } from '../../support/folders.js';

const cwd = newFolder('tools');
afterAll(() => rmSync(cwd, { recursive: true }));
const FILES = {
  '.npmrc': '//registry.example.org/:_authToken=made-up',
  '.claude/settings.json': 'a',
  'src/deep/er/code.js': 'old one\nsame\nold two\n',
  'src/twin.js': 'a',
  'lib/twin.js': 'a',
  '@types/a.ts': 'a',
  'book.ipynb': JSON.stringify({ cells: [{ id: 'c1', source: ['keep()\n', 'this()'] }] }),
};
for (const [path, content] of Object.entries(FILES)) {
  mkdirSync(dirname(join(cwd, path)), { recursive: true });
  writeFileSync(join(cwd, path), content);
}
symlinkSync('src/deep/er', join(cwd, 'link'));
symlinkSync('.npmrc', join(cwd, 'alias'));

const actionsOf = (host, tool_name, tool_input) => toolCallIn(host, { cwd, tool_name, tool_input })?.actions;
const surroundings = {
  cwd,
  workspace: cwd,
  userHome: '/home/ann',
  forbidden: [],

  rules: [],
};
const places = { home: homePaths('/home/ann/.nuncio'), vault: '/home/ann/vault' };
// A busy machine must not turn an answer into "cannot be told".
SWEEP_LIMITS.timeMs = 60_000;
const judged = (...call) => judgeWithSweeps(actionsOf(...call), surroundings, places);
const summary = (...call) =>
  actionsOf(...call).map((each) => `${each.type} ${each.text ?? each.path ?? each.name}`);
const diff = (...call) =>
  actionsOf(...call)
    .map((write) => diffOf(write, cwd))
    .join('\n');

test.each([
  ['gemini', 'read_file', '@.npmrc'],
  ['gemini', 'read_file', '@/.npmrc'],
  ['gemini', 'read_file', '.np\0mrc'],
  ['gemini', 'read_file', '%2enpmrc'],
  ['gemini', 'read_file', '@%252enpmrc'],
  ['gemini', 'read_file', `file://${cwd}/%2enpmrc`],
  ['gemini', 'read_file', `${cwd}/link/../alias`],
  ['claude', 'Read', ` ${cwd}/.npmrc\n`],
  ['claude', 'Read', String.raw`\.npmrc`],
  ['claude', 'Read', 'link/../alias'],
  ['claude', 'Artifact', '.npmrc'],
])("%s's %s of %j is a read of .npmrc", async (host, tool, file_path) => {
  const { verdict, paths } = await judged(host, tool, { file_path });
  expect(verdict).toBe('approval-required');
  expect(paths).toContain(join(cwd, '.npmrc'));
});

test.each(['@src/twin.js', '@types/a.ts', '100%.txt', 'a b.txt'])(
  '%s is an ordinary file',
  async (file_path) => {
    expect((await judged('gemini', 'write_file', { file_path, content: '' })).verdict).toBe('allow');
  },
);

test('an edit by a bare name is of the one file that has it', () => {
  const replace = (file_path) =>
    summary('gemini', 'replace', { file_path, old_string: 'a', new_string: 'b' });
  expect(replace('settings.json')).toEqual([`write ${cwd}/.claude/settings.json`]);
  expect(replace('@er/code.js')).toEqual([`write ${cwd}/src/deep/er/code.js`]);
  for (const name of ['twin.js', 'nowhere.js']) expect(() => replace(name)).toThrow('Give its whole path');
});

test('a wildcard is judged by the files that it brings in', async () => {
  const reasons = async (pattern) =>
    (await judged('gemini', 'read_many_files', { include: [pattern] })).reasons.join();
  expect(await reasons('.NPM*')).toContain('.npmrc');
  expect(await reasons('**/*.js')).not.toContain('.npmrc');
});

test.each([
  ['claude', 'Monitor', { command: 'tail -f log' }, ['command tail -f log']],
  ['claude', 'Monitor', { ws: { url: 'wss://example.org' } }, ['tool Monitor']],
  ['claude', 'PowerShell', { command: 'rm a' }, ['command rm a', 'tool PowerShell']],
  ['claude', 'Bash', { command: 'ls', dangerouslyDisableSandbox: true }, ['command ls', 'tool Bash']],
  ['claude', 'Bash', { command: 'ls', allowed_domains: [] }, ['command ls']],
  ['claude', 'Agent', { isolation: 'remote' }, ['tool Agent']],
  ['claude', 'mcp__db__query', { command: 'select 1' }, ['tool mcp__db__query']],
  ['codex', 'Bash', { command: 'python3 build.py' }, ['command python3 build.py']],
  [
    'gemini',
    'run_shell_command',
    { command: 'sh -c cat .npmrc' },
    ['command sh -c cat .npmrc', 'command cat .npmrc'],
  ],
  ['gemini', 'run_shell_command', { command: 'sh -c "ls a"' }, ['command sh -c "ls a"']],
])("%s's %s with %j is %j", (host, tool, input, actions) =>
  expect(summary(host, tool, input)).toEqual(actions),
);

test('Codex may wait for a program, but not type into one', () => {
  expect(actionsOf('codex', 'write_stdin', { chars: '' })).toBeUndefined();
  for (const [tool, input] of [
    ['write_stdin', { chars: 'rm a\n' }],
    ['exec_command', { cmd: 'less a', tty: true }],
    ...['bash', '/bin/zsh -il', 'python3 -q', 'node'].map((command) => ['Bash', { command }]),
  ])
    expect(() => actionsOf('codex', tool, input)).toThrow('typed into a running program');
});

const EDIT = { file_path: 'src/deep/er/code.js', old_string: 'old', new_string: '$&new' };

test.each([
  ['claude', 'Edit', { ...EDIT, replace_all: true }],
  [
    'claude',
    'MultiEdit',
    {
      ...EDIT,
      edits: [
        { old_string: 'same', new_string: 'old' },
        { ...EDIT, replace_all: true },
      ],
    },
  ],
  ['gemini', 'replace', { ...EDIT, allow_multiple: true }],
  ['gemini', 'replace', { ...EDIT, expected_replacements: 2 }],
])("the diff of %s's %s has each occurrence", (...call) => {
  expect(diff(...call).split('\n')).toEqual(
    expect.arrayContaining(['-old one', '+$&new one', '-old two', '+$&new two']),
  );
});

test('where the occurrences cannot be found, the diff says that all are meant', () => {
  expect(diff('gemini', 'replace', { ...EDIT, old_string: 'old  one', allow_multiple: true })).toContain(
    'At every place',
  );
});

test.each([{ cell_id: 'c1' }, { cell_id: 'cell-0', edit_mode: 'delete' }])(
  'a notebook edit %j shows what goes',
  (how) => {
    expect(
      diff('claude', 'NotebookEdit', { notebook_path: 'book.ipynb', new_source: 'x', ...how }),
    ).toContain('-keep()\n-this()');
  },
);

test.each([
  'Delete File: link/code.js',
  'Add File: link/code.js\n+x',
  'Update File: src/twin.js\n*** Move to: link/code.js',
])('the patch %j shows the text that is lost', (header) =>
  expect(
    diff('codex', 'apply_patch', { command: `*** Begin Patch\n*** ${header}\n*** End Patch` }),
  ).toContain('-old one\n-same'),
);

test.each([
  ['[features]\nhooks = true\n', /^\[features\]\nunified_exec_tty = false .*\nhooks/],
  ['features.hooks = true\n[tui]\n', /^features\.unified_exec_tty = false .*\nfeatures\.hooks/],
  ['[features]\nunified_exec_tty = false\n', /^\[features\]\nunified_exec_tty = false\n$/],
])("Codex's settings %j lose their terminals, and get them back", (original, changed) => {
  const file = join(cwd, 'config.toml');
  writeFileSync(file, original);
  forbidTerminals(file);
  expect(readFileSync(file, 'utf8')).toMatch(changed);
  restoreTerminals(file);
  expect(readFileSync(file, 'utf8')).toBe(original);
});

test("Codex's settings are made where there are none, and refused where they want terminals", () => {
  const file = join(cwd, 'other.toml');
  forbidTerminals(file);
  expect(readFileSync(file, 'utf8')).toContain('unified_exec_tty = false');
  restoreTerminals(file);
  expect(existsSync(file)).toBe(false);
  writeFileSync(file, '[features]\nunified_exec_tty = true\n');
  expect(() => forbidTerminals(file)).toThrow(expect.objectContaining({ code: 'unusable-output' }));
});
