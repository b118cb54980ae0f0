import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { beforeAll, expect, onTestFinished, test } from 'vitest';
import { models } from '../../../support/models.js';
import { TestNode } from '../../../support/node.js';
import { startHub } from './hub.js';

beforeAll(models, 3_600_000);

/** Its hub lacks the real models, and notes each request. */
async function create() {
  const [node, hub] = await Promise.all([TestNode.create(), startHub()]);
  onTestFinished(() => node.remove());
  return { node, hub, env: { HF_ENDPOINT: hub.url, HF_HUB_OFFLINE: '' } };
}

test('init says what will be downloaded, from where and how large, and downloads nothing itself', async () => {
  const { node, hub, env } = await create();
  const run = (home, ...words) => node.cli([...words, '--home', join(node.folder, home)], { env });
  expect((await run('a', 'init', '--name', 'a')).stdout).toContain(
    `951 MB in all, downloaded once from ${hub.url}`,
  );
  expect((await run('b', 'init', '--name', 'b', '--no-models')).stdout).toContain('Nothing is downloaded');
  expect((await run('a', 'config', 'get', 'search.by')).stdout).toBe('meaning\n');
  expect((await run('b', 'config', 'get', 'search.by')).stdout).toBe('keywords\n');
  expect(hub.asked).toEqual([]);
  expect(await run('a', 'models', 'fetch', '--json')).toMatchObject({
    status: 1,
    json: { error: { code: 'unreachable' } },
  });
});

test("the owner's folder reaches a running node, and damage is named and repaired", async () => {
  const { node, hub, env } = await create();
  await node.up({ env });
  const { processes } = await node.call('status');
  const fetch = (from) => node.cli(['models', 'fetch', '--from', from, '--json']);
  const finding = async () =>
    (await node.cli(['doctor', '--json'])).json.checks.find(({ name }) => name === 'search');
  expect((await fetch(node.vault)).json.error.code).toBe('not-found');
  expect((await node.call('config.get', { key: 'search.by' })).value).toBe('keywords');
  const fetched = await fetch(await models());
  expect(fetched.json.models).toMatchObject([
    { role: 'embed', state: 'ready' },
    { role: 'rerank', state: 'ready' },
  ]);
  expect(fetched.stderr).toContain('951 MB of 951 MB');
  expect(await node.call('status')).toMatchObject({ search: { by: 'meaning', reason: null }, processes });
  const seenBy = ({ pid }) => existsSync(`/proc/${pid}/root/models/rerank/model.safetensors`);
  expect(processes.filter(seenBy).map(({ role }) => role)).toEqual(['vault', 'brain']);
  expect(hub.asked).toEqual([]);

  writeFileSync(join(node.models, 'embed/config.json'), '{}');
  await expect.poll(() => hub.asked[0]).toMatch(/e8f8c211\w+\/config\.json$/);
  expect(await finding()).toMatchObject({
    ok: false,
    detail: expect.stringContaining('embed/config.json is damaged'),
  });
  expect((await node.cli(['status'])).stdout).toMatch(/by keywords.*embed\/config\.json is damaged/);
  expect((await fetch(await models())).json).toMatchObject({
    damaged: ['embed/config.json'],
    search: { by: 'meaning' },
  });
}, 300_000);

test('an upgraded node asks once, and downloads only when its owner approves', async () => {
  const { node, hub, env } = await create();
  const stored = join(import.meta.dirname, '../../../store/formats/1');
  rmSync(node.home.root, { recursive: true });
  mkdirSync(node.home.root, { mode: 0o700 });
  copyFileSync(join(stored, 'identity.json'), node.home.key);
  {
    using sqlite = new DatabaseSync(node.home.store);
    sqlite.exec(readFileSync(join(stored, 'store.sql'), 'utf8'));
    // The stored peer and listeners have addresses of another machine.
    sqlite.exec(
      "pragma foreign_keys = off; delete from peers; delete from outbox; delete from settings where key like '%.listen'",
    );
  }
  node.withStore(({ settings }) => {
    settings.set('vault', node.vault);
    settings.set('network.listen', ['/ip4/127.0.0.1/tcp/0']);
    settings.set('notify.desktop', false);
  });
  await node.up({ env });
  await node.down();
  await node.up({ env });
  const cards = (await node.call('inbox')).items.filter(({ call }) => call.method === 'config.set');
  expect(cards).toMatchObject([
    { asker: 'node', repeats: 0, shows: [{ text: expect.stringContaining('951 MB') }] },
  ]);
  expect(node.status.search.by).toBe('keywords');
  expect(hub.asked).toEqual([]);
  await node.call('approve', { id: cards[0].id });
  await expect.poll(() => hub.asked).toHaveLength(1);
});
