import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { homePaths } from '../../../src/protocol/home.ts';
import { TestNode } from '../../support/node.js';

let node, cwd, installed;
const ORIGINAL = '\uFEFF{\r\n\t// mine\r\n\t"model":   "x"\r\n}\r\n';
const settings = () => readFileSync(join(cwd, '.claude/settings.local.json'), 'utf8');
const event = (tool_name, tool_input) => JSON.stringify({ cwd, tool_name, tool_input });
const bash = (command) => event('Bash', { command });
const hook = (host, input, wait = 0, env = {}) =>
  node.cli(['hook', host, '--wait', `${wait}`], { input, env: { HOME: node.folder, ...env } });
const setup = (words, as, folder = cwd) =>
  node.cli(['setup', ...words, '--json'], { cwd: folder, as, env: { HOME: node.folder } });
const cards = async () => (await node.call('inbox')).items;

async function inShell(command, input) {
  const child = spawn(command, { shell: true });
  child.stdin.on('error', () => {}).end(input);
  const stderr = child.stderr.toArray();
  return { status: (await once(child, 'close'))[0], stderr: (await stderr).join('') };
}

beforeAll(async () => {
  node = await TestNode.start();
  cwd = join(node.folder, "Ann's project");
  mkdirSync(join(cwd, '.claude'), { recursive: true });
  writeFileSync(join(cwd, '.claude/settings.local.json'), ORIGINAL);
  installed = (await setup(['claude', '--starter-rules'])).json;
});
afterAll(() => node?.remove());

test('the installed command allows, blocks, and blocks when its file or its Node has gone', async () => {
  const { command, proof } = installed;
  expect(proof).not.toContain('could not be checked');
  expect(await inShell(command, bash('cd web && git status'))).toEqual({ status: 0, stderr: '' });
  expect((await inShell(command, event('Read', { file_path: node.home.key }))).status).toBe(2);
  for (const broken of [command.replace('hook.js', 'gone.js'), `/gone${command}`])
    expect(await inShell(broken, bash('ls'))).toEqual({
      status: 2,
      stderr: expect.stringContaining('nuncio setup'),
    });
});

test('a second setup changes nothing', async () => {
  const before = [settings(), await node.call('rules.list').then(({ rules }) => rules.length)];
  expect((await setup(['claude', '--starter-rules'])).json.changed).toBe(false);
  expect([settings(), (await node.call('rules.list')).rules.length]).toEqual(before);
});

test('a silent owner means a denial, and a late approval covers one retry', async () => {
  const silent = await hook('claude', bash('npm publish'), 0.2);
  const [card] = await cards();
  expect(silent.status).toBe(2);
  expect(silent.json.hookSpecificOutput).toMatchObject({
    permissionDecision: 'deny',
    permissionDecisionReason: expect.stringContaining(`nuncio approve ${card.id}`),
  });
  await node.call('approve', { id: card.id });
  expect((await hook('claude', bash('npm publish'))).json.hookSpecificOutput.permissionDecision).toBe(
    'allow',
  );
  expect((await hook('claude', bash('npm publish'))).status).toBe(2);
  await node.call('deny', { id: (await cards())[0].id });
});

test('an unknown tool waits for the owner', async () => {
  const waiting = hook('gemini', event('web_fetch', { prompt: 'news' }), 100);
  await expect.poll(cards).toHaveLength(1);
  await node.call('approve', { id: (await cards())[0].id });
  expect((await waiting).json.decision).toBe('allow');
});

test('a patch that also edits a denied .env is denied, in a shell command too', async () => {
  await node.call('rules.add', { effect: 'deny', kind: 'path', pattern: '**/.env' });
  const patch = (more) => `*** Begin Patch\n*** Update File: src/a.ts\n${more}@@\n-a\n+b\n*** End Patch`;
  const apply = (more) => hook('codex', event('apply_patch', { command: patch(more) }));
  const shell = (more) => hook('codex', bash(`apply_patch <<'EOF'\n${patch(more)}\nEOF`));
  const results = await Promise.all([
    apply(''),
    shell(''),
    apply('*** Move to: .env\n'),
    shell('*** Delete File: .env\n'),
  ]);
  expect(results.map(({ status }) => status)).toEqual([0, 0, 2, 2]);
  expect(await cards()).toEqual([]);
});

test.each([
  ['is not running', undefined],
  ['was malformed', '{"result":{"decision":"yes"}}\n'],
  ['did not answer', ''],
])('the call is blocked where the node or its reply %s', async (cause, reply) => {
  const home = homePaths(join(node.folder, cause));
  mkdirSync(home.run, { recursive: true });
  const server = createServer((socket) => socket.on('error', () => {}).write(reply));
  if (reply !== undefined) server.listen(home.controlSocket);
  const { status, stderr } = await hook('claude', bash('ls'), 0, { NUNCIO_HOME: home.root });
  server.close();
  expect({ status, stderr }).toEqual({ status: 2, stderr: expect.stringContaining(cause) });
});

test('Gemini CLI is handed the path that was judged, and a bare name does not pass the checks', async () => {
  for (const name of ['web/page.txt', '.vscode/tasks.json']) {
    mkdirSync(join(cwd, name, '..'), { recursive: true });
    writeFileSync(join(cwd, name), 'a\nb\na\n');
  }
  const replace = (file_path) =>
    hook('gemini', event('replace', { file_path, old_string: 'a', new_string: 'c', allow_multiple: true }));
  expect((await replace('page.txt')).json).toMatchObject({
    decision: 'allow',
    hookSpecificOutput: { tool_input: { file_path: join(cwd, 'web/page.txt'), new_string: 'c' } },
  });
  expect((await replace('tasks.json')).status).toBe(2);
  const [card] = await cards();
  expect(card.summary).toContain('.vscode/tasks.json');
  await node.call('deny', { id: card.id });
});

test("setup turns Codex's terminals off, and undo puts its settings back", async () => {
  const config = join(cwd, '.codex/config.toml');
  mkdirSync(join(cwd, '.codex'));
  writeFileSync(config, 'model = "x"\n');
  await setup(['codex']);
  expect(readFileSync(config, 'utf8')).toMatch(/^model = "x"\n\[features\].*\nunified_exec_tty = false/);
  await setup(['codex', '--undo']);
  expect(readFileSync(config, 'utf8')).toBe('model = "x"\n');
});

test('a large write is judged, and its approval covers that text alone', async () => {
  const content = 'a line of twenty-two.\n'.repeat(50_000);
  const write = (file_path, text) => hook('claude', event('Write', { file_path, content: text }));
  const { json } = await hook('gemini', event('write_file', { file_path: 'big.txt', content }));
  expect(json.decision).toBe('allow');
  expect(json.hookSpecificOutput.tool_input.content === content).toBe(true);
  expect((await write('../big.txt', `${content}one`)).status).toBe(2);
  const [card] = await cards();
  expect(card.shows[0].text.match(/^\+/gm)).toHaveLength(50_001);
  await node.call('approve', { id: card.id });
  expect((await write('../big.txt', `${content}two`)).status).toBe(2);
  expect((await write('../big.txt', `${content}one`)).status).toBe(0);
  await node.call('deny', { id: (await cards())[0].id });
});

test('the card of an edit too large to compare shows all that goes and comes', async () => {
  const lines = (word) => Array.from({ length: 40_000 }, (_, index) => `${word} ${index}`).join('\n');
  await hook(
    'claude',
    event('Edit', { file_path: '../big.txt', old_string: lines('old'), new_string: lines('new') }),
  );
  const [{ id, shows }] = await cards();
  expect([/^-old/gm, /^\+new/gm].map((sign) => shows[0].text.match(sign).length)).toEqual([40_000, 40_000]);
  await node.call('deny', { id });
});

test('past a limit the advice fits the limit', async () => {
  const patch = (files) =>
    Array.from({ length: files }, (_, index) => `*** Add File: f${index}\n+a`).join('\n');
  const results = await Promise.all([
    hook('codex', event('apply_patch', { command: patch(1000) })),
    hook('codex', event('apply_patch', { command: patch(1001) })),
    hook('claude', event('Write', { file_path: 'big.txt', content: 'é'.repeat(2_000_001) })),
    hook('claude', bash(`echo ${'a'.repeat(100_000)}`)),
    hook('claude', event('Read', { file_path: 'a/'.repeat(2500) })),
  ]);
  expect(results.map(({ status }) => status)).toEqual([0, 2, 2, 2, 2]);
  expect(results.map(({ stderr }) => stderr)).toEqual(
    [/^$/, /several calls/, /4 MB.*smaller pieces/, /file tool/, /refused it: .*path/].map((advice) =>
      expect.stringMatching(advice),
    ),
  );
  for (const { stderr } of results) expect(stderr).not.toContain('nuncio up');
});

test('setup leaves nothing to commit, and moves a hook out of the shared file', async () => {
  const top = join(node.folder, 'repository');
  const folder = join(top, 'web [1]');
  const git = (...words) =>
    execFileSync('git', words, { cwd: top, encoding: 'utf8', env: { PATH: process.env.PATH } });
  const shared = join(folder, '.claude/settings.json');
  mkdirSync(join(folder, '.claude'), { recursive: true });
  writeFileSync(shared, settings());
  git('init', '--quiet');
  git('add', '.');
  expect((await setup(['claude'], 'agent', folder)).status).toBe(4);
  await node.call('deny', { id: (await cards())[0].id });
  const { file } = (await setup(['claude'], undefined, folder)).json;
  expect([file, readFileSync(shared, 'utf8')]).toEqual([
    join(folder, '.claude/settings.local.json'),
    ORIGINAL,
  ]);
  expect((await setup(['codex'], undefined, folder)).status).toBe(0);
  expect(git('ls-files', '--others', '--exclude-standard')).toBe('');

  git('add', '--force', '.');
  expect((await setup(['codex'], undefined, folder)).json.error).toMatchObject({
    code: 'unusable-output',
    hint: expect.stringContaining('--user'),
  });
  writeFileSync(shared, settings());
  await setup(['claude', '--undo'], undefined, folder);
  expect(readFileSync(shared, 'utf8') + readFileSync(file, 'utf8')).not.toContain('hook.js');
});

test('a malformed event is blocked, and a harmless tool passes', async () => {
  const results = await Promise.all(
    ['{', event('Bash', {}), event('TodoWrite', {})].map((each) => hook('claude', each)),
  );
  expect(results.map(({ status }) => status)).toEqual([2, 2, 0]);
});

test("an agent's undo is a card, and approving it restores the file byte for byte", async () => {
  const { status, json } = await setup(['claude', '--undo'], 'agent');
  expect(status).toBe(4);
  expect(settings()).toContain('hook.js');
  await node.call('approve', { id: json.card });
  expect(settings()).toBe(ORIGINAL);
});

test("an agent's setup leaves the starter rules to the owner", async () => {
  const { json } = await setup(['gemini', '--user', '--starter-rules'], 'agent');
  expect(json.file).toBe(join(node.folder, '.gemini/settings.json'));
  expect(await cards()).toMatchObject([{ id: json.cards[0], call: { method: 'setup.rules' } }]);
});

test("only what Nuncio allows carries the mark that Gemini CLI's rule asks for", async () => {
  const policy = readFileSync(join(node.folder, '.gemini/policies/nuncio.toml'), 'utf8');
  const [, mark] = /^argsPattern = "(.+)"$/m.exec(policy);
  const [command, write, refused] = await Promise.all([
    hook('gemini', event('run_shell_command', { command: 'ls', dir_path: 'web' })),
    hook('gemini', event('write_file', { file_path: join(cwd, 'a.txt'), content: 'a' })),
    hook('gemini', event('write_file', { file_path: node.home.key, content: 'a' })),
  ]);
  expect(command.json.hookSpecificOutput.tool_input).toEqual({ command: 'ls', dir_path: `web/${mark}/..` });
  expect(write.json.hookSpecificOutput.tool_input).toMatchObject({ content: 'a', nuncio: mark });
  expect(refused.json).toEqual({ decision: 'deny', reason: expect.not.stringContaining(mark) });
});
