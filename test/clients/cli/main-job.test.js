import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { METHODS } from '../../../src/protocol/catalog/catalog.ts';
import { PASSPHRASE, runCli } from '../../support/node.js';
import { newFolder } from '../../support/folders.js';

const folder = newFolder('nuncio-cli');
const homes = {
  alice: join(folder, 'a-very-long-folder-name-'.repeat(8), 'alice'),
  bob: join(folder, 'bob'),
};
const file = (name, content) => (writeFileSync(join(folder, name), content), join(folder, name));
const passphraseFile = file('passphrase', `${PASSPHRASE}\n`);
const as =
  (name, env = { NUNCIO_PASSPHRASE_FILE: passphraseFile }) =>
  (...words) =>
    runCli([...words, '--home', homes[name]], { env });
const [alice, bob] = [as('alice'), as('bob')];
const LOOPBACK = ['--listen', '/ip4/127.0.0.1/tcp/0'];

afterAll(async () => {
  await Promise.all([alice('down'), bob('down')]);
  rmSync(folder, { recursive: true });
});

test('init needs a passphrase, says that nothing is shared, and never replaces a node', async () => {
  mkdirSync(join(folder, 'notes'));
  file('notes/bees.md', 'The hives are inspected every ninth day in summer.\n');
  const init = ['init', '--name', 'alice', '--vault', join(folder, 'notes')];
  expect((await as('alice', {})(...init, '--json')).json.error.code).toBe('invalid-input');
  expect((await alice(...init)).stdout).toMatch(/would see 0 documents[^]*nuncio label FOLDER friends/);
  expect((await alice(...init, '--json')).json.error.code).toBe('already-initialised');
  const made = (await bob('init', '--name', 'bob', '--json')).json;
  expect(readdirSync(made.vault)).toEqual(['friends', 'public', 'trusted']);
});

test('up returns when the node is ready, in a closed home, and a second up is refused', async () => {
  expect(await alice('status', '--json')).toMatchObject({
    status: 3,
    json: { error: { code: 'not-running' } },
  });
  await Promise.all([alice('up', '--detach', ...LOOPBACK), bob('up', '--detach', ...LOOPBACK)]);
  const { processes, addresses } = (await alice('status', '--json')).json;
  expect(processes.map(({ role }) => role)).toEqual(
    expect.arrayContaining(['core', 'diplomat', 'vault', 'brain', 'valkey']),
  );
  expect(addresses).toEqual([expect.stringMatching(/^\/ip4\/127\.0\.0\.1\/tcp\/\d+\/p2p\/\w+$/)]);
  const modeOf = (path) => (statSync(join(homes.alice, path)).mode & 0o777).toString(8);
  expect(['.', 'identity.json', 'store.sqlite', 'run/control.sock'].map(modeOf)).toEqual([
    '700',
    '600',
    '600',
    '600',
  ]);
  expect(await alice('up', '--detach', '--json')).toMatchObject({
    status: 1,
    json: { error: { code: 'already-running' } },
  });
});

test('invite, join, label, ask, list and audit', async () => {
  const invited = await alice('invite');
  expect(invited.stdout).toContain('nuncio label FOLDER friends');
  expect((await bob('join', invited.stdout, '--json')).json.peer.name).toBe('alice');
  expect((await alice('peers', '--json')).json.peers).toMatchObject([{ name: 'bob', level: 'friend' }]);
  expect((await alice('label', 'bes.md', 'friends', '--json')).json.error.code).toBe('not-found');
  expect((await alice('label', './', 'friends')).stdout).toContain('friends see 1');
  expect((await bob('ask', 'alice', 'How often are the hives inspected?')).stdout).toMatch(
    /every ninth day[^]*source: bees.md, line 1/,
  );
  expect((await bob('list', 'alice', '--json')).json.documents).toEqual([{ path: 'bees.md' }]);
  const { lines } = await alice('audit', '--peer', 'bob', '--json');
  expect(lines.map(({ intent }) => intent)).toEqual(
    expect.arrayContaining(['bond.join', 'summary.read', 'metadata.read']),
  );
});

test('a batch and a passphrase file saved on Windows read as clean ones do', async () => {
  const windows = as('bob', {
    NUNCIO_PASSPHRASE_FILE: file('windows', Buffer.from(`\uFEFF${PASSPHRASE} \r\n \r\n`, 'utf16le')),
  });
  const questions = file(
    'questions',
    `\uFEFFWhen are the hives inspected?\r\n\r\n${'x'.repeat(1001)}\r\nWho won the cup?\r\n`,
  );
  const { status, lines } = await windows('ask', 'alice', '--batch', questions, '--json');
  expect(lines.map((line) => line.outcome ?? line.error.code)).toEqual([
    'answered',
    'invalid-input',
    'not-found',
  ]);
  expect(status).toBe(1);
});

test('a misspelt setting or a bad value is named', async () => {
  const misspelt = await alice('config', 'set', 'limits.requestPerMinute', '5', '--json');
  expect(misspelt).toMatchObject({
    status: 2,
    json: { error: { code: 'invalid-input', message: expect.stringContaining('limits.requestPerMinute') } },
  });
  expect((await alice('config', 'set', 'limits.requestsPerMinute', 'many')).stderr).toContain(
    'limits.requestsPerMinute: ',
  );
  await alice('config', 'set', 'limits.requestsPerMinute', '500');
  expect((await alice('config', 'get', 'limits.requestsPerMinute', '--json')).json.value).toBe(500);
});

test.each([
  ['is empty', ''],
  ['more than one line', `${PASSPHRASE}\nlogin: alice\n`],
  ['not UTF-8', Buffer.from('Grüße vom Pferd', 'latin1')],
])('a passphrase file is refused with its cause: %s', async (cause, content) => {
  const env = { NUNCIO_PASSPHRASE_FILE: file('odd', content) };
  const { json } = await runCli(['init', '--name', 'odd', '--home', join(folder, 'new'), '--json'], { env });
  expect(json.error).toMatchObject({ code: 'invalid-input', message: expect.stringContaining(cause) });
});

test('a wrong passphrase is refused, not taken for an agent', async () => {
  const guesser = as('alice', { NUNCIO_PASSPHRASE_FILE: file('wrong', 'not the passphrase') });
  expect(await guesser('invite', '--json')).toMatchObject({
    status: 1,
    json: { error: { code: 'wrong-passphrase' } },
  });
});

test('down leaves no process, and a question for the absent node is queued and answered on its return', async () => {
  const { processes } = (await alice('status', '--json')).json;
  expect((await alice('down')).status).toBe(0);
  await expect
    .poll(() => processes.filter(({ pid }) => statSync(`/proc/${pid}/fd/1`, { throwIfNoEntry: false })))
    .toEqual([]);
  const queued = await bob('ask', 'alice', 'When are the hives inspected?', '--json');
  expect(queued).toMatchObject({ status: 4, json: { outcome: 'queued' } });
  await alice('up', '--detach');
  expect((await bob('wait', queued.json.request, '--json')).json.answer).toContain('ninth');
});

test('wrong usage exits with 2, and every command has help with an example', async () => {
  expect(await alice('ask', '--json')).toMatchObject({
    status: 2,
    json: { error: { code: 'invalid-input' } },
  });
  const help = await runCli(['--help']);
  for (const [, { command }] of METHODS.filter(([, method]) => method.command)) {
    expect(help.stdout).toContain(`  ${command.words.split(' ')[0]} `);
    expect(command.example).toContain(command.words);
  }
  expect((await runCli(['vault', 'status', '--help'])).stdout).toContain('Example:\n  nuncio vault status');
});
