import { cpSync, existsSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { homePaths } from '../../../src/protocol/home.ts';
import { secretsOf } from '../../../src/store/secrets.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob, file;

beforeAll(async () => {
  const files = { 'open/figs.md': 'The figs are ripe.', 'open/plans/move.md': 'The move is in June.' };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { open: 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  file = join(alice.folder, 'alice.nuncio');
});
afterAll(() => removeAll(alice, bob));

const restore = async (from, home, more = [], options = {}) =>
  (await alice.cli(['restore', from, '--home', home, '--json', ...more], options)).json;

test('a backup of a running node is one encrypted file, which replaces nothing unasked', async () => {
  await alice.call('rules.add', { effect: 'deny', kind: 'read', pattern: 'open/plans' });
  await alice.call('triggers.add', { name: 'ci', source: 'github', note: 'Hello' });
  await alice.call('triggers.secret', { name: 'ci', secret: 'a-webhook-secret' });
  await bob.ask(alice, 'figs');
  await bob.call('get', { peer: 'alice', path: 'open/figs.md', out: join(bob.folder, 'figs.md') });
  expect((await alice.cli(['backup', file])).status).toBe(0);
  expect(readFileSync(file, 'latin1')).not.toMatch(/figs|SQLite|a-webhook-secret/);
  await expect(alice.call('backup', { out: file })).rejects.toMatchObject({ code: 'unusable-output' });
  expect(await alice.call('backup', { out: file, force: true })).toMatchObject({ file });
});

test('a wrong passphrase, a cut file, an agent or a home in use restores nothing', async () => {
  const [home, cut, wrong] = ['refused', 'cut', 'wrong'].map((name) => join(alice.folder, name));
  writeFileSync(cut, readFileSync(file).subarray(0, -20));
  writeFileSync(wrong, 'another passphrase');
  expect((await restore(file, home, [], { env: { NUNCIO_PASSPHRASE_FILE: wrong } })).error.code).toBe(
    'wrong-passphrase',
  );
  expect((await restore(cut, home)).error.code).toBe('unusable-backup');
  expect((await restore(wrong, home)).error.code).toBe('unusable-backup');
  expect((await restore(file, home, [], { as: 'agent' })).error.code).toBe('owner-only');
  expect((await restore(file, alice.home.root)).error.code).toBe('already-initialised');
  expect(readdirSync(home)).toEqual(['lock']);
});

test('restored elsewhere, it is paused with its cards void, and then answers its friend with no new pairing', async () => {
  const before = await alice.audit();
  await alice.down();
  const [home, vault] = ['new-home', 'new-notes'].map((name) => join(alice.folder, name));
  cpSync(alice.vault, vault, { recursive: true });
  const { id, created } = await restore(file, home, ['--vault', vault]);
  alice.home = homePaths(home);
  await alice.up();
  expect([id, alice.status]).toMatchObject([alice.id, { isPaused: true, restoredFrom: created }]);
  expect((await alice.call('inbox', { all: true })).items).toMatchObject([{ state: 'void' }]);
  const backedUp = before.slice(
    0,
    before.findLastIndex(({ intent, decision }) => intent === 'backup' && decision === 'allow') + 1,
  );
  expect(backedUp.map(({ intent }) => intent)).toContain('summary.read');
  expect((await alice.audit()).slice(0, backedUp.length)).toEqual(backedUp);
  expect(await secretsOf(alice.home).get('trigger ci')).toBe('a-webhook-secret');

  const { outcome, request } = await bob.ask(alice, 'figs');
  expect(outcome).toBe('queued');
  await alice.call('resume');
  expect((await bob.call('wait', { request })).answer).toBe('The figs are ripe.');
  expect((await bob.ask(alice, 'When is the move?')).outcome).toBe('not-found');
  expect(await alice.call('audit.verify')).toMatchObject({ ok: true });
});

test('an archived audit still verifies, and an edit in an archive is found', async () => {
  const {
    files: [first],
  } = await alice.call('audit.archive', { keep: 5 });
  await alice.call('audit.archive', { keep: 1 });
  const stored = await alice.audit();
  expect(stored[0].sequence).toBeGreaterThan(10);
  expect(await alice.call('audit.verify')).toMatchObject({ ok: true, absentArchives: [] });

  const intact = readFileSync(first);
  writeFileSync(first, gzipSync(gunzipSync(intact).toString().replace('ripe', 'rare')));
  await expect(alice.call('audit.verify')).rejects.toMatchObject({ code: 'audit-broken' });
  renameSync(first, `${first}.away`);
  expect(await alice.call('audit.verify')).toMatchObject({ ok: true, absentArchives: [first] });
  expect(existsSync(first)).toBe(false);
});

test('records that were removed cannot pass for archived', async () => {
  await alice.call('audit.checkpoint');
  await alice.call('pause');
  await alice.down();
  alice.withStore(({ audit }) => audit.addArchive(audit.lastCheckpoint()));
  expect((await alice.cli(['audit', 'verify', '--json'])).json.error).toMatchObject({
    code: 'audit-broken',
    message: expect.stringContaining('not signed'),
  });
});
