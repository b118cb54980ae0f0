import { copyFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { chainHash } from '../../../src/store/audit.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';

let alice, bob;

beforeAll(async () => {
  const files = {
    'garden/beans.md': 'The beans are sown in May.',
    'garden-tools.md': 'The rake hangs in the shed.',
  };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { '.': 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  for (const question of ['When are the beans sown?', 'Where is the rake?', '\u001B[2J\u202Eunicorn'])
    await bob.ask(alice, question);
});
afterAll(() => removeAll(alice, bob));

test('filters by peer, document and time', async () => {
  expect((await alice.audit({ document: 'garden' })).map(({ resources }) => resources)).toEqual([
    ['garden/beans.md'],
  ]);
  expect(new Set((await alice.audit({ peer: 'bob' })).map(({ peer }) => peer))).toEqual(new Set([bob.id]));
  const all = await alice.audit();
  expect(await alice.audit({ since: '1h', until: '2999-01-01' })).toEqual(all);
  expect(await alice.audit({ until: '1h' })).toEqual([]);
  expect(await alice.audit({ since: all[1].time })).toEqual(all.slice(1));
  await expect(alice.audit({ since: '01/02/2026' })).rejects.toMatchObject({ code: 'invalid-input' });
});

test('a sentence quotes a card to the owner, and not to an agent that names it', async () => {
  const agent = await alice.connectAsAgent();
  const { card: id } = await agent.call('resume').catch((error) => error);
  const lastTold = async (client) => Object.values((await client.call('audit.list', { last: 1 })).told)[0];
  await agent.call('approve', { id }).catch(() => {});
  expect((await lastTold(agent)).sentence).toContain(`approve the card ${id}`);
  await alice.call('deny', { id });
  expect((await lastTold(alice)).sentence).toMatch(/^You chose to deny the card “An agent wants/);
});

test('in CSV, formulas and escape codes stay text', async () => {
  const agent = await alice.connectAsAgent();
  await agent.call('label', { path: '=HYPERLINK("x")', sensitivity: 'private' });
  const { stdout } = await alice.cli(['audit', '--csv']);
  const rows = stdout.trim().split('\n');
  expect(rows).toHaveLength((await alice.audit()).length + 1);
  expect(stdout).toContain('HYPERLINK');
  expect(stdout).not.toMatch(/(^|,)"?[=+@-]/m);
  expect(stdout).toContain(String.raw`\u001b[2J\u202eunicorn`);
});

test('away sums up what happened since the last look', async () => {
  expect(await alice.call('away')).toMatchObject({
    newBonds: ['bob'],
    peers: [{ name: 'bob', answered: 2, notFound: 1, documents: ['garden/beans.md', 'garden-tools.md'] }],
  });
  expect(await alice.call('away')).toMatchObject({ newBonds: [], peers: [] });
});

describe('verify', () => {
  let intact, exported;
  const verify = async (...words) => (await alice.cli(['audit', 'verify', '--json', ...words])).json;

  beforeAll(async () => {
    exported = join(alice.folder, 'checkpoint.json');
    writeFileSync(exported, (await alice.cli(['audit', 'checkpoint'])).stdout);
    await alice.down();
    intact = join(alice.folder, 'intact.sqlite');
    copyFileSync(alice.home.store, intact);
  });

  function tamper(change) {
    copyFileSync(intact, alice.home.store);
    alice.withStore(({ database }) => change(database));
  }

  function editAndRehash(database) {
    let previous = '';
    for (const { sequence, record } of database.all('select * from audit order by sequence')) {
      const edited = record.replace('May', 'June');
      previous = chainHash(previous, edited);
      database.run('update audit set record = ?, hash = ? where sequence = ?', edited, previous, sequence);
    }
  }

  function swap(database) {
    for (const [to, from] of [
      [-1, 2],
      [2, 3],
      [3, -1],
    ])
      database.run('update audit set sequence = ? where sequence = ?', to, from);
  }

  test('passes an untouched chain', async () => {
    expect(await verify('--checkpoint', exported)).toMatchObject({ ok: true });
  });

  test.each([
    [
      'an edited record',
      (database) => database.run("update audit set record = replace(record, 'May', 'June')"),
      /edited or moved/,
    ],
    [
      'a removed record',
      (database) => database.run('delete from audit where sequence = 3'),
      /Record 3 is missing/,
    ],
    ['reordered records', swap, /Record 2 was edited or moved/],
    ['an edit with every hash made again', editAndRehash, /differ from those signed/],
    ['a cut tail', (database) => database.run('delete from audit where sequence > 3'), /tail was cut/],
  ])('finds %s', async (_name, change, message) => {
    tamper(change);
    expect((await verify()).error).toMatchObject({
      code: 'audit-broken',
      message: expect.stringMatching(message),
    });
  });

  test('finds a tail that was cut with its checkpoints only against an exported one', async () => {
    tamper((database) =>
      ['audit', 'checkpoints'].forEach((table) => database.run(`delete from ${table} where sequence > 3`)),
    );
    expect(await verify()).toMatchObject({ ok: true });
    expect((await verify('--checkpoint', exported)).error.code).toBe('audit-broken');
  });
});
