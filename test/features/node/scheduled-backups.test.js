import {
  copyFileSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  writeFileSync,
} from 'node:fs';
import { basename, join } from 'node:path';
import { Encrypter } from 'age-encryption';
import { split } from 'shlex';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Identity } from '../../../src/identity/identity.ts';
import { deriveOwnerKey } from '../../../src/identity/passphrase.ts';
import { homePaths } from '../../../src/protocol/home.ts';
import { DAY } from '../../../src/protocol/time.ts';
import { TestNode } from '../../support/node.js';
import { filesHolding } from '../access/support.js';

let alice, folder;

const newest = async () => (await alice.call('backups.status')).kept[0];
const notices = async () => (await alice.call('inbox')).items.map(({ summary }) => summary);
const restore = async (file, home, ...more) =>
  (await alice.cli(['restore', file, '--home', join(alice.folder, home), '--json', ...more])).json;

beforeAll(async () => {
  alice = await TestNode.start({ files: { 'figs.md': 'The figs are ripe.' } });
  folder = join(alice.folder, 'backups');
});
afterAll(() => alice?.remove());

test('a folder in the vault, or one that cannot be made, sets up nothing', async () => {
  for (const refused of [alice.vault, join(folder, 'not/there')])
    await expect(alice.call('backups.schedule', { folder: refused })).rejects.toMatchObject({
      code: 'unusable-output',
    });
  await expect(alice.call('backups.now')).rejects.toMatchObject({ code: 'not-found' });
  const { json } = await alice.cli(['backups', 'schedule', folder, '--keep', '2', '--json']);
  expect(json).toMatchObject({ schedule: { folder, every: '1d' }, kept: [{ isOutdated: false }] });
  expect(readFileSync(json.kept[0].file, 'latin1')).not.toMatch(/figs|SQLite/);
  expect(filesHolding(alice.home.root, 'AGE-SECRET-KEY')).toEqual([]);
});

test("only the node's own oldest files are deleted", async () => {
  const { file: taken } = await newest();
  const copy = taken.replace('Z-', 'Z-copy-');
  renameSync(taken, copy);
  writeFileSync(taken, 'Now a file of the owner.');
  const made = [];
  for (let round = 0; round < 3; round++) made.push((await alice.call('backups.now')).last.file);
  expect(readdirSync(folder).toSorted()).toEqual(
    [taken, copy, ...made.slice(1)].map((file) => basename(file)).toSorted(),
  );
});

test('one that fell due while the node was off is made at its start, and fails health until it can be', async () => {
  const before = await newest();
  await alice.down();
  alice.withStore(({ facts }) =>
    facts.set(
      'scheduledBackups',
      facts.get('scheduledBackups').map((made) => ({ ...made, created: made.created - 3 * DAY })),
    ),
  );
  renameSync(folder, `${folder}.away`);
  await alice.up();
  await expect
    .poll(async () => (await alice.call('health')).faults)
    .toMatchObject([{ kind: 'backup', message: expect.stringContaining('folder is missing') }]);
  expect(existsSync(folder)).toBe(false);
  renameSync(`${folder}.away`, folder);
  await expect.poll(async () => (await alice.call('health')).health).toBe('ok');
  expect((await newest()).created).toBeGreaterThan(before.created);
});

test('after a new key and passphrase the owner is told, and a new backup has both', async () => {
  // A backup may fall due after each of the two changes, and only two are kept.
  const older = join(alice.folder, 'older.nuncio');
  copyFileSync((await newest()).file, older);
  await alice.call('key.rotate');
  await alice.call('passphrase.change', { passphrase: 'another long passphrase' });
  writeFileSync(alice.passphraseFile, 'another long passphrase');
  alice.owner = await alice.connectAsAgent();
  await alice.call('session.open', {
    ownerKey: await deriveOwnerKey('another long passphrase', Identity.load(alice.home.key).salt),
  });
  expect((await notices()).toSorted()).toEqual([
    'Your backups have the old key',
    'Your backups have the old passphrase',
  ]);
  expect((await restore(older, 'refused')).error.code).toBe('wrong-passphrase');
  await expect.poll(async () => (await newest()).isOutdated).toBe(false);
  expect(await restore((await newest()).file, 'restored')).toMatchObject({ id: alice.id });
  expect(Identity.load(homePaths(join(alice.folder, 'restored')).key).keys).toHaveLength(2);
});

test("where the vault's old path is missing, restore gives a command that works", async () => {
  const { file } = await newest();
  await alice.down();
  renameSync(alice.vault, `${alice.vault}.away`);
  const { error } = await restore(file, 'new home');
  expect(error.code).toBe('unusable-vault');
  const { json } = await alice.cli([...split(error.hint.split(': nuncio ')[1]), '--json']);
  expect(json).toMatchObject({ id: alice.id, vault: join(alice.folder, 'new home/shared_vault') });
  mkdirSync(alice.vault);
});

test('a backup of format 1 restores', async () => {
  const [file, { salt }] = [join(alice.folder, 'first.nuncio'), Identity.load(alice.home.key)];
  const encrypter = new Encrypter();
  encrypter.setPassphrase(await deriveOwnerKey(readFileSync(alice.passphraseFile, 'utf8'), salt));
  encrypter.setScryptWorkFactor(10);
  const line = JSON.stringify({ created: 1, keyFile: readFileSync(alice.home.key, 'utf8'), secrets: {} });
  const inside = Buffer.concat([Buffer.from(`${line}\n`), readFileSync(alice.home.store)]);
  writeFileSync(
    file,
    Buffer.concat([Buffer.from(`nuncio-backup 1 ${salt}\n`), await encrypter.encrypt(inside)]),
  );
  expect(await restore(file, 'from format 1')).toMatchObject({ id: alice.id, created: 1 });
});

test.each([
  ['init', () => ['init', '--name', 'carol']],
  ['restore', () => ['restore', alice.withStore(({ facts }) => facts.get('lastBackup').file)]],
])('%s starts clean after a kill between its renames', async (name, words) => {
  const [home, fault] = [homePaths(join(alice.folder, `cut-${name}`)), join(alice.folder, 'fault.cjs')];
  writeFileSync(
    fault,
    `const fs = require('node:fs'), rename = fs.renameSync;
    fs.renameSync = (from, to) => (to === ${JSON.stringify(home.key)} ? process.kill(process.pid, 'SIGKILL') : rename(from, to));
    require('node:module').syncBuiltinESMExports();`,
  );
  const run = (command, env) => alice.cli([...command, '--home', home.root, '--json'], { env });
  await run(words(), { NODE_OPTIONS: `--require "${fault}"` });
  expect([home.store, home.key].map((path) => existsSync(path))).toEqual([true, false]);
  expect((await run(['config', 'get', 'name'])).json.error.code).toBe('not-initialised');
  expect((await run(words())).json).toMatchObject(
    name === 'init' ? { labelledFolders: ['public', 'friends', 'trusted'] } : { id: alice.id },
  );
  expect((await run(['config', 'get', 'name'])).status).toBe(0);
});
