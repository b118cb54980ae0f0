import { spawnSync } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { filesHolding } from '../access/support.js';
import { LAUNCHER, TestNode } from '../../support/node.js';

let alice;

beforeAll(async () => {
  alice = await TestNode.create();
});
afterAll(() => alice?.remove());

test("the copy of the store from a killed backup is gone once the node opens, and the owner's files stay", async () => {
  const fault = join(alice.folder, 'fault.cjs');
  writeFileSync(
    fault,
    `require('node:fs').createWriteStream = () => process.kill(process.pid, 'SIGKILL');
    require('node:module').syncBuiltinESMExports();`,
  );
  const copies = () =>
    filesHolding(alice.home.root, 'SQLite format 3').filter(
      (path) => path.endsWith('store.sqlite') && path !== alice.home.store,
    );
  const kept = join(alice.home.root, 'backup-monday');
  expect((await alice.cli(['backup', kept])).status).toBe(0);
  await alice.cli(['backup', join(alice.folder, 'cut')], { env: { NODE_OPTIONS: `--require "${fault}"` } });
  expect(copies()).toHaveLength(1);
  expect((await alice.cli(['config', 'get', 'name'])).status).toBe(0);
  expect(copies()).toEqual([]);
  expect(filesHolding(alice.home.root, 'nuncio-backup')).toEqual([kept]);
});

test('an init with room for the key but not the store leaves neither, and can be repeated', async () => {
  const home = join(alice.folder, 'small');
  const init = ['init', '--name', 'carol', '--home', home, '--json'];
  const { stdout } = spawnSync(
    'sh',
    ['-c', 'ulimit -f 80; exec "$@"', 'sh', process.execPath, LAUNCHER, ...init],
    {
      env: { ...process.env, NUNCIO_PASSPHRASE_FILE: alice.passphraseFile },
    },
  );
  expect(JSON.parse(stdout).error.code).toBe('disk-full');
  expect(readdirSync(home, { recursive: true }).toSorted()).toEqual(['lock', 'shared_vault']);
  expect((await alice.cli(init)).json.labelledFolders).toEqual(['public', 'friends', 'trusted']);
});
