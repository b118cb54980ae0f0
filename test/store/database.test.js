import { randomBytes } from 'node:crypto';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test } from 'vitest';
import { openStore } from '../../src/store/store.ts';
import { newFolder } from '../support/folders.js';
import { slowClock } from '../support/slow-clock.js';

let folder, path;
beforeEach(() => {
  folder = newFolder('nuncio-store');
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

test('work that does not fit into a commit has the next, in its order, also when the store closes', async () => {
  using _clock = slowClock();
  const { database, labels } = openStore(path);
  const label = (name) =>
    database.groupCommit(() => {
      labels.set(name, 'private', 'owner');
      return labels.current().owner.size;
    });
  const all = Promise.all(['a', 'b', 'c', 'd'].map(label));
  await new Promise(setImmediate);
  expect(labels.current().owner.size).toBe(1);
  database.close();
  expect(await all).toEqual([1, 2, 3, 4]);
});

test('a value can be supposed only in a transaction that is rolled back', () => {
  const { database, labels } = openStore(path);
  const other = { ...labels.current(), owner: new Map([['diary', 'public']]) };
  expect(() => labels.suppose(other)).toThrow('rolled back');
  expect(
    database.supposing(
      () => labels.suppose(other),
      () => labels.current(),
    ),
  ).toBe(other);
  expect(labels.current().owner.size).toBe(0);
  database.close();
});

test("a large delivery's body comes back whole, also after a pruning that came in between", async () => {
  const { database, deliveries } = openStore(path);
  const [body, abandoned] = [randomBytes(5e6), randomBytes(5e6)];
  for (const each of [body, abandoned]) await deliveries.bodies.putAhead(each);
  deliveries.prune(Date.now());
  const delivery = { id: '1', trigger: 'hook', event: null, subject: null, outcome: 'ran', reason: '' };
  const number = deliveries.add(delivery, { headers: {}, body });
  deliveries.prune(Date.now());
  expect(deliveries.bodies.get(number).body.equals(body)).toBe(true);
  expect(database.all('select distinct hash from delivery_parts')).toHaveLength(1);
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
