import { mkdirSync, readdirSync, readFileSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { findBubblewrap, findQueueServer } from '../../../src/sandbox/programs.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';
import { foliage, pages, picture, programs } from '../../confined/vault/pictures.js';

const COVER = `The lease of the flat runs until June. ${'Both parties have read and signed each page. '.repeat(5)}`;
const DIARY =
  'I told nobody that the audition in Vienna went badly, and that I cried on the night train home.';
const byPath = ({ files }) => Object.fromEntries(files.map((file) => [file.path, file]));

test('a node reads scans in its sandbox, keeps them within their labels, and does not read them twice', async () => {
  const photo = await picture('jpeg', foliage);
  const files = {
    'house/lease.pdf': await pages(
      COVER,
      await picture('jpeg', 'The boiler is serviced by Hartmann every October.'),
    ),
    'house/trees.jpg': photo,
    'house/page.png': await picture('png', DIARY),
    'own/diary.md': DIARY,
    'own/safe.png': await picture('png', 'The spare passport is behind the wardrobe.'),
  };
  const [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { house: 'friends', own: 'private' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  onTestFinished(() => removeAll(alice, bob));
  await bond(alice, bob);
  expect(byPath(await alice.indexed())).toMatchObject({
    'house/lease.pdf': { state: 'indexed', reason: null },
    'house/trees.jpg': { state: 'ignored', reason: 'no text was found in it' },
    'house/page.png': { state: 'indexed', sensitivity: 'private' },
    'own/safe.png': { state: 'indexed', sensitivity: 'private' },
  });
  const asked = async (question) => JSON.stringify(await bob.ask(alice, question).catch(({ code }) => code));
  expect(await asked('Who services the boiler?')).toMatch(/Hartmann.*"page":2/);
  expect(await asked('How did the audition go?')).not.toContain('Vienna');
  expect(await asked('Where is the spare passport?')).not.toContain('wardrobe');
  const get = (path) => bob.call('get', { peer: 'alice', path, out: join(bob.folder, 'got') });
  await expect(get('house/page.png')).resolves.toMatchObject({ outcome: 'not-found' });
  const { request } = await get('house/trees.jpg');
  await alice.call('approve', { id: (await alice.call('inbox')).items.at(-1).id });
  expect((await bob.cli(['wait', request])).status).toBe(0);
  expect(readFileSync(join(bob.folder, 'got'))).toEqual(photo);
  expect((await alice.cli(['doctor'])).stdout).toMatch(/tesseract reads eng/);

  const scans = join(alice.home.index, 'scans');
  const work = () =>
    readdirSync(scans, { recursive: true }).map((name) => statSync(join(scans, name)).mtimeMs);
  const done = work();
  await alice.down();
  // As an upgrade does.
  for (const name of readdirSync(alice.home.index))
    if (name !== 'scans') rmSync(join(alice.home.index, name));
  await alice.up();
  expect(byPath(await alice.indexed())['house/lease.pdf']).toMatchObject({ state: 'indexed', reason: null });
  expect(work()).toEqual(done);
  expect((await alice.call('status')).processes.filter(({ restarts }) => restarts > 0)).toEqual([]);
});

test('without Tesseract the typed pages answer and the others are named, until it is installed', async () => {
  const scan = await picture('png', 'The boiler is serviced by Hartmann every October.');
  const alice = await TestNode.create({
    files: { 'lease.pdf': await pages(COVER, scan, scan), 'a.png': scan },
  });
  onTestFinished(() => alice.remove());
  const bin = join(alice.folder, 'bin');
  mkdirSync(bin);
  const install = (all) => Object.entries(all).forEach(([name, path]) => symlinkSync(path, join(bin, name)));
  install({ bwrap: findBubblewrap(), 'valkey-server': findQueueServer(), ldd: '/usr/bin/ldd' });
  await alice.up({ env: { PATH: bin, MAMBA_EXE: '', XDG_CACHE_HOME: join(dirname(bin), 'cache') } });
  expect(byPath(await alice.indexed())).toMatchObject({
    'lease.pdf': {
      state: 'indexed',
      reason: expect.stringMatching(/^Pages 2–3 have not been read.*no micromamba/),
    },
    'a.png': { state: 'failed', reason: expect.stringMatching(/^It has not been read.*apt-get install/) },
  });
  expect(await alice.call('vault.progress')).toEqual({ waiting: 0, total: 2, unembedded: 0 });

  install(programs);
  const statesNow = async () => (await alice.indexed().catch(() => undefined))?.files;
  await expect
    .poll(statesNow, { timeout: 90_000 })
    .toMatchObject(Array(2).fill({ state: 'indexed', reason: null }));
});
