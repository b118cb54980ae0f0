import * as fs from 'node:fs';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterEach, expect, onTestFinished, test, vi } from 'vitest';
import { Models } from '../../../../src/features/sharing/models/models.ts';
import { folderSource } from '../../../../src/features/sharing/models/sources.ts';
import { temporaryFolder } from '../../../sandbox/support.js';
import { startHub } from './hub.js';

afterEach(() => vi.useRealTimers());

function open(hub, { folder = temporaryFolder(), env = {}, pins = hub.pins, isWanted = true } = {}) {
  const node = { folder, isWanted, changes: [], file: (role) => join(folder, role, 'model.safetensors') };
  node.models = new Models({
    pins,
    env: { HF_ENDPOINT: `${hub.url}/`, NUNCIO_MODELS_DIR: folder, ...env },
    log: pino({ enabled: false }),
    isWanted: () => node.isWanted,
    onChange: () => node.changes.push(node.models.folderIsReady()),
  });
  node.settled = async () => {
    await expect.poll(() => node.models.report().isFetching).toBe(false);
    return node.models.report();
  };
  node.start = () => (node.models.start(), node.settled());
  onTestFinished(() => node.models.stop());
  return node;
}

function later({ models }, seconds) {
  vi.setSystemTime(Date.now() + seconds * 1000);
  models.apply();
}

const sendPart = (hub) => (response, role) => {
  response
    .writeHead(200, { 'content-length': hub.contents[role].length })
    .write(hub.contents[role].subarray(0, 50_000));
  hub.cut = () => response.destroy();
  return true;
};
const held = ({ models }) => models.report().models[0].bytesHeld;

test('nothing is downloaded until meaning is wanted, and then each file once for two nodes', async () => {
  const hub = await startHub();
  const one = open(hub, { isWanted: false });
  expect((await one.start()).search).toMatchObject({
    by: 'keywords',
    reason: expect.stringContaining('search.by'),
  });
  expect(hub.asked).toEqual([]);
  const other = open(hub, { folder: one.folder });
  one.isWanted = true;
  one.models.apply();
  for (const report of await Promise.all([one.settled(), other.start()]))
    expect(report).toMatchObject({
      search: { by: 'meaning' },
      models: [{ state: 'ready' }, { state: 'ready' }],
    });
  expect(hub.served).toEqual(['embed from 0', 'rerank from 0']);
  expect(fs.readFileSync(one.file('embed')).equals(hub.contents.embed)).toBe(true);
  one.isWanted = false;
  one.models.apply();
  expect(one.changes).toEqual([true, false]);
});

test.each([
  ['resumes', () => () => false, []],
  [
    'starts over where the hub ignores ranges',
    (hub) => (response, role) => response.end(hub.contents[role]),
    [],
  ],
  ['starts over if its first part is damaged', () => () => false, ['embed from 0']],
])('a download that is cut off shows its progress, and %s', async (_how, answer, again) => {
  const hub = await startHub();
  hub.answer = sendPart(hub);
  const node = open(hub);
  node.models.start();
  await expect.poll(() => held(node)).toBe(50_000);
  expect(node.models.report().models[0].state).toBe('downloading');
  hub.cut();
  expect((await node.settled()).failure).toMatchObject({
    code: 'unreachable',
    message: expect.stringContaining('connection broke'),
  });
  expect(fs.existsSync(node.file('embed'))).toBe(false);
  if (again.length > 0) fs.writeFileSync(`${node.file('embed')}.part`, Buffer.alloc(50_000));
  hub.answer = answer(hub);
  later(node, 11);
  expect(await node.settled()).toMatchObject({ failure: null, search: { by: 'meaning' } });
  expect(hub.served).toEqual(['embed from 0', 'embed from 50000', ...again, 'rerank from 0']);
});

test('choosing keywords stops a download, and leaves the folder to another node', async () => {
  const hub = await startHub();
  hub.answer = sendPart(hub);
  const node = open(hub);
  node.models.start();
  await expect.poll(() => held(node)).toBe(50_000);
  node.isWanted = false;
  node.models.apply();
  expect((await node.settled()).failure).toBeNull();
  hub.answer = () => false;
  expect((await open(hub, { folder: node.folder }).start()).search.by).toBe('meaning');
});

test('a hub that is away is named without its password, and tried at growing pauses', async () => {
  const hub = await startHub();
  hub.answer = (response) => response.writeHead(503).end();
  vi.setSystemTime(Date.now());
  const node = open(hub, { env: { HF_ENDPOINT: hub.url.replace('//', '//me:hunter2@') } });
  const report = await node.start();
  expect(report.search.reason).toContain(`from ${hub.url}: it answered with status 503`);
  expect(JSON.stringify(report)).not.toContain('hunter2');
  const tries = [];
  for (const seconds of [5, 6, 11, 10]) {
    later(node, seconds);
    await node.settled();
    tries.push(hub.served.length);
  }
  expect(tries).toEqual([1, 2, 2, 3]);
});

test.each([
  ['other bytes', (response) => response.end(Buffer.alloc(200_000))],
  ['a sign-in page', (response) => response.end('<html>')],
  ['too much, and no end', (response) => (response.write(Buffer.alloc(300_000)), true)],
])('a hub that sends %s installs nothing', async (_what, answer) => {
  const hub = await startHub();
  hub.answer = answer;
  const node = open(hub);
  expect((await node.start()).failure).toMatchObject({
    code: 'wrong-hash',
    message: expect.stringContaining('embed/model.safetensors'),
  });
  expect(fs.readdirSync(join(node.folder, 'embed'))).toEqual([]);
});

test('a file that is changed or deleted is named, and it alone is fetched again', async () => {
  const hub = await startHub();
  const node = open(hub);
  await node.start();
  fs.writeFileSync(node.file('rerank'), Buffer.alloc(100_000));
  node.models.apply();
  expect(await node.settled()).toMatchObject({
    damaged: ['rerank/model.safetensors'],
    search: { by: 'meaning' },
  });
  fs.rmSync(node.file('embed'));
  node.models.apply();
  await node.settled();
  expect(hub.served.slice(2)).toEqual(['rerank from 0', 'embed from 0']);
  expect(node.changes).toEqual([true, false, true, false, true]);
});

test('a model that fails though its files are whole gives way to keywords for a while', async () => {
  const hub = await startHub();
  const node = open(hub);
  await node.start();
  node.models.reportFailure('rerank');
  expect(node.models.folderIsReady()).toBe(false);
  expect(await node.settled()).toMatchObject({
    search: { by: 'keywords', reason: expect.stringContaining('rerank model could not be run') },
    models: [{ state: 'ready' }, { state: 'failed' }],
  });
  later(node, 11);
  expect(node.changes).toEqual([true, false, true]);
  expect(hub.served).toHaveLength(2);
});

test("the owner's folder is copied only if its files are the pinned ones", async () => {
  const hub = await startHub();
  const [source, node] = [open(hub), open(hub)];
  const failure = async () => (
    await node.models.fetch(folderSource(source.folder)),
    node.models.report().failure
  );
  expect(await failure()).toMatchObject({
    code: 'not-found',
    message: expect.stringContaining(source.file('embed')),
  });
  await source.models.fetch();
  fs.truncateSync(source.file('rerank'), 10);
  expect(await failure()).toMatchObject({ code: 'wrong-hash', message: expect.stringContaining('rerank/') });
  fs.writeFileSync(source.file('rerank'), hub.contents.rerank);
  expect(await failure()).toBeNull();
  expect((await node.start()).search.by).toBe('meaning');
  expect(hub.served).toHaveLength(2);
});

test('a proxy is used, except where NO_PROXY says', async () => {
  const [hub, proxy] = [await startHub(), await startHub()];
  const env = { HF_ENDPOINT: hub.url, HTTP_PROXY: proxy.url };
  expect((await open(proxy, { env }).start()).search.by).toBe('meaning');
  expect(proxy.asked[0]).toContain(`${hub.url}/makers/embed`);
  expect(hub.asked).toEqual([]);
  expect((await open(hub, { env: { ...env, NO_PROXY: '127.0.0.1' } }).start()).search.by).toBe('meaning');
});

test('too small a disk, a folder that cannot be made and HF_HUB_OFFLINE are each said before any request', async () => {
  const hub = await startHub();
  const pins = [{ ...hub.pins[0], files: { 'model.safetensors': { bytes: 2 ** 52, sha256: '' } } }];
  expect((await open(hub, { pins }).start()).failure.code).toBe('disk-full');
  const file = join(temporaryFolder(), 'file');
  fs.writeFileSync(file, '');
  expect((await open(hub, { folder: join(file, 'models') }).start()).failure.code).toBe('unusable-output');
  expect((await open(hub, { env: { HF_HUB_OFFLINE: '1' } }).start()).failure.message).toContain(
    'HF_HUB_OFFLINE',
  );
  expect(hub.asked).toEqual([]);
});
