import { copyFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, onTestFinished, test } from 'vitest';
import { openCore } from '../../src/core/open.ts';
import { deriveOwnerKey } from '../../src/identity/passphrase.ts';
import { homePaths } from '../../src/protocol/home.ts';
import { MIGRATIONS } from '../../src/store/database.ts';
import { openStore } from '../../src/store/store.ts';
import { PASSPHRASE } from '../support/node.js';
import { newFolder } from '../support/folders.js';

/** Each folder is the home of a throwaway node, as that format stored it. They are never edited. */
const FORMATS = join(import.meta.dirname, 'formats');

function homeOfFormat(format) {
  const home = homePaths(newFolder('nuncio-format'));
  onTestFinished(() => rmSync(home.root, { recursive: true }));
  mkdirSync(home.defaultVault);
  copyFileSync(join(FORMATS, format, 'identity.json'), home.key);
  using sqlite = new DatabaseSync(home.store);
  sqlite.exec(readFileSync(join(FORMATS, format, 'store.sql'), 'utf8'));
  return home;
}

const schemaOf = ({ database }) =>
  database.all('select sql from sqlite_schema where sql is not null order by name').map(({ sql }) => sql);

test('every format has a stored home', () => {
  expect(
    readdirSync(FORMATS)
      .map(Number)
      .toSorted((one, other) => one - other),
  ).toEqual(MIGRATIONS.map((_, index) => index + 1));
});

test('a new store has the larger allowance', () => {
  expect(openStore(':memory:').settings.get('limits.disclosureCharacters')).toBe(2400);
});

test.each([
  [2, 1],
  [1, 0],
])('of a request that met a newer peer at attempt %i, the upgrade tries %i again', (attempts, due) => {
  const home = homeOfFormat('1');
  const sqlite = new DatabaseSync(home.store);
  const reply = JSON.stringify({ outcome: 'error', code: 'unsupported-version', message: '' });
  sqlite.prepare('update outbox set reply = ?, attempts = ?').run(reply, attempts);
  sqlite.close();
  const { core, close } = openCore(home);
  onTestFinished(close);
  expect(core.store.outbox.due(Date.now())).toHaveLength(due);
});

test('dates find the records of format 1 that were made after its clock was set back', () => {
  const home = homeOfFormat('1');
  const sqlite = new DatabaseSync(home.store);
  sqlite.exec(
    `update audit set record = json_set(record, '$.time', '2020-01-01T00:00:00.000Z') where sequence = 9`,
  );
  sqlite.close();
  const { audit, database } = openStore(home.store);
  onTestFinished(() => database.close());
  expect(audit.find({ until: '2021' })).toMatchObject([{ sequence: 9 }]);
});

test.each(readdirSync(FORMATS))('a home of format %s opens whole', async (format) => {
  const { core, close } = openCore(homeOfFormat(format));
  onTestFinished(close);
  const session = core.newSession();
  await session.call('session.open', { ownerKey: await deriveOwnerKey(PASSPHRASE, core.identity.salt) });
  expect(schemaOf(core.store)).toEqual(schemaOf(openStore(':memory:')));
  expect(core.identity.keys).toHaveLength(2);
  expect(core.store.peers.all()).toMatchObject([{ name: 'bob', state: 'bonded', level: 'friend' }]);
  expect(core.store.labels.current().owner.get('friends')).toBe('friends');
  expect((await session.call('rules.list')).rules).toMatchObject([{ effect: 'deny', pattern: 'git push' }]);
  expect((await session.call('assertions.list')).assertions).toMatchObject([
    { peerName: 'bob', path: 'trusted' },
  ]);
  expect((await session.call('inbox', { all: true })).items).toMatchObject([
    { call: { method: 'file.read' } },
  ]);
  expect((await session.call('disclosures')).disclosures).toMatchObject([
    { peer: 'bob', path: 'friends/figs.md', told: 31, allowance: 400 },
  ]);
  expect((await session.call('requests')).requests).toMatchObject([
    { asked: 'Any plums?', outcome: 'not-found' },
  ]);
  expect((await session.call('triggers.list')).triggers).toMatchObject([{ name: 'reviews', state: 'draft' }]);
  expect((await session.call('tools.list')).tools).toMatchObject([{ name: 'split-bill' }]);
  expect(await session.call('audit.verify')).toMatchObject({ ok: true });
});
