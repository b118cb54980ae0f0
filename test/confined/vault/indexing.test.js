import { execFileSync } from 'node:child_process';
import { cpSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { expect, test } from 'vitest';
import { createVaultHandlers } from '../../../src/confined/vault/handlers.ts';
import { FILE_LIMITS } from '../../../src/confined/vault/limits.ts';
import { indexedFolder, scopeOf } from './folder.js';

test('each bad file fails alone, private and with its reason', async () => {
  const { root, folders, write, index, found } = await indexedFolder({});
  writeFileSync(join(root, 'outside.md'), 'The boat is stolen.');
  symlinkSync(join(root, 'outside.md'), join(folders.vault, 'link.md'));
  symlinkSync(root, join(folders.vault, 'up'));
  execFileSync('mkfifo', [join(folders.vault, 'pipe.md')]);
  write('huge.md', 'a'.repeat(FILE_LIMITS.textBytes + 1));
  write('long.md', 'a\n'.repeat(100_001));
  write('binary.txt', Buffer.of(65, 0, 1));
  write('latin.txt', Buffer.from('Café', 'latin1'));
  write('rich.txt', '{\\rtf1\\ansi sensitivity: private}');
  write('good.md', 'The boat is red.');
  const reasons = {
    'link.md': /symbolic link/,
    'up/outside.md': /symbolic link/,
    '../outside.md': /not a plain path/,
    [join(root, 'outside.md')]: /not a plain path/,
    'pipe.md': /not a regular file/,
    'huge.md': /larger than 4 MiB/,
    'long.md': /100,000 lines/,
    'binary.txt': /binary/,
    'latin.txt': /Save it as UTF-8/,
    'rich.txt': /rich text/,
    'gone.md': /no longer exists/,
  };
  const files = await index(
    [...Object.keys(reasons), 'good.md'].map((path, at) => ({ document: at + 1, path })),
  );
  expect(files).toMatchObject([
    ...Object.values(reasons).map((reason) => ({
      state: 'failed',
      declared: 'private',
      reason: expect.stringMatching(reason),
    })),
    { state: 'indexed' },
  ]);
  expect(found('boat', { documents: files.map((file) => file.document) })).toEqual(['The boat is red.']);
});

test('an edit, a rename, a failure and forgetting each replace what was there', async () => {
  const { vault, write, index, found } = await indexedFolder({
    'dinghy.md': 'It is red.',
    'car.md': 'It is green.',
  });
  write('yacht.md', 'It is blue.');
  const [renamed] = await index([{ document: 1, path: 'yacht.md' }]);
  expect(found('dinghy red')).toEqual([]);
  expect(found('yacht')).toEqual(['It is blue.']);

  write('car.md', Buffer.of(0));
  await index([{ document: 2, path: 'car.md' }]);
  expect(found('green')).toEqual([]);
  expect(vault.inventory({}).documents).toEqual([[1, renamed.hash]]);

  await vault.forget({ documents: [1, 99] });
  expect(found('yacht')).toEqual([]);
  expect(vault.inventory({}).documents).toEqual([]);
});

/** The index as a killed process leaves it. */
async function leftBehind() {
  const { root, folders } = await indexedFolder({ 'boat.md': 'The boat is red.' });
  const index = join(root, 'copy');
  cpSync(folders.index, index, { recursive: true });
  return { folders: { ...folders, index }, file: join(index, 'index.sqlite') };
}

test('the index outlasts a restart', async () => {
  const vault = createVaultHandlers((await leftBehind()).folders);
  expect(vault.search({ question: 'boat', scope: scopeOf([1]), view: 'redacted' }).passages).toHaveLength(1);
});

test.each([
  ['another format', 'PRAGMA user_version = 999', undefined],
  ['a table missing', 'DROP TABLE pieces', undefined],
  ['damage', 'PRAGMA wal_checkpoint', 'not a database'.repeat(500)],
])('an index with %s starts afresh', async (_name, statement, overwrite) => {
  const { folders, file } = await leftBehind();
  const database = new DatabaseSync(file);
  database.exec(statement);
  database.close();
  if (overwrite) writeFileSync(file, overwrite);
  const vault = createVaultHandlers(folders);
  expect(vault.inventory({}).documents).toEqual([]);
  await vault.index({ files: [{ document: 1, path: 'boat.md' }] });
  expect(vault.inventory({}).documents).toHaveLength(1);
});

test('a search is answered while files are being indexed', async () => {
  const { index, found } = await indexedFolder({ 'boat.md': 'The boat is red.' });
  let isDone = false;
  const files = Array.from({ length: 3000 }, (_, at) => ({ document: at + 2, path: 'boat.md' }));
  const indexing = index(files).then(() => (isDone = true));
  await new Promise((resolve) => setImmediate(resolve));
  expect([isDone, found('boat')]).toEqual([false, ['The boat is red.']]);
  await indexing;
});
