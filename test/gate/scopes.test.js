import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Scopes } from '../../src/gate/scopes.ts';
import { openStore } from '../../src/store/store.ts';

test('a kept scope follows each change to a document', () => {
  const folder = mkdtempSync(join(tmpdir(), 'nuncio-scopes-'));
  const store = openStore(join(folder, 'store.sqlite'));
  const { documents, labels } = store;
  onTestFinished(() => {
    store.database.close();
    rmSync(folder, { recursive: true });
  });
  const scopes = new Scopes(store);
  const seen = () =>
    scopes.for({ id: 'bob', level: 'friend', ceiling: null }, 'summary.read').documents.map(({ id }) => id);
  function add(path) {
    const id = documents.add({ path, diskPath: path, inode: path, stamp: path, state: 'waiting' });
    documents.update(id, { state: 'indexed' });
    return id;
  }

  labels.set('shared', 'friends', 'owner');
  const [first, second, hidden] = ['shared/a.md', 'shared/b.md', 'c.md'].map(add);
  expect(seen()).toEqual([first, second]);
  const added = add('shared/d.md');
  expect(seen()).toEqual([first, second, added]);
  documents.update(first, { declared: 'private' });
  expect(seen()).toEqual([second, added]);
  documents.update(second, { path: 'b.md' });
  documents.update(hidden, { path: 'shared/c.md' });
  expect(seen()).toEqual([hidden, added]);
});
