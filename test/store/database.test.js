import { mkdtempSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';

let folder, path;
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), 'nuncio-store-'));
  path = join(folder, 'store.sqlite');
});
afterEach(() => rmSync(folder, { recursive: true }));

test('work that shares a commit fails alone, and what it cached is forgotten', async () => {
  const { database, labels } = openStore(path);
  const failing = database.groupCommit(() => {
    labels.set('diary', 'public', 'owner');
    labels.current();
    throw new Error('no');
  });
  const passing = database.groupCommit(() => labels.current().owner.size);
  await expect(failing).rejects.toThrow('no');
  expect(await passing).toBe(0);
  database.close();
});

test('a store from a newer version is refused, untouched', () => {
  const { database } = openStore(path);
  database.run('pragma user_version = 999');
  database.close();
  const before = readFileSync(path);
  expect(() => openStore(path)).toThrow(expect.objectContaining({ code: 'unusable-home' }));
  expect(readFileSync(path).equals(before)).toBe(true);
});
