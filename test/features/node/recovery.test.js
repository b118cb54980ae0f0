import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { join } from 'node:path';
import { DatabaseSync } from 'node:sqlite';
import { text } from 'node:stream/consumers';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { DAY } from '../../../src/protocol/time.ts';
import { bond, removeAll, TestNode } from '../../support/node.js';

const RIPE = 'The figs are ripe in August.';
const eventually = (check) => vi.waitFor(check, { timeout: 25_000, interval: 100 });
const toPhone = [];
const ntfy = createServer(async (request, response) =>
  response.end(String(toPhone.push(await text(request)))),
);
let alice, bob;

const clockOf = (node) => join(node.folder, 'clock');

function shiftClock(node, ms) {
  writeFileSync(`${clockOf(node)}.new`, String(ms));
  renameSync(`${clockOf(node)}.new`, clockOf(node));
}

function up(node) {
  shiftClock(node, 0);
  const nodeOptions = ['--import', join(import.meta.dirname, 'shifted-clock.js')];
  return node.up({ nodeOptions, env: { CLOCK_SHIFT: clockOf(node) } });
}

/** The first outcome that is not "try again". */
async function askForFigs() {
  const first = await bob.ask(alice, 'When are the figs ripe?');
  return first.outcome === 'queued' ? bob.call('wait', { request: first.request }) : first;
}

/** Overwrites the first page of a table, in a database that nothing has open. */
function spoilTable(path, table) {
  const database = new DatabaseSync(path);
  const { rootpage } = database.prepare('select rootpage from sqlite_schema where name = ?').get(table);
  database.close();
  writeFileSync(path, readFileSync(path).fill(0xaa, (rootpage - 1) * 4096, rootpage * 4096));
}

async function takeNotices() {
  const notices = (await alice.call('inbox')).items.filter(({ kind }) => kind === 'notice');
  for (const { id } of notices) await alice.call('approve', { id });
  return notices.map(({ summary }) => summary);
}

async function expectFault(kind, words) {
  const { status, json } = await alice.cli(['health', '--json'], { as: 'agent' });
  expect([status, json.faults]).toMatchObject([1, [{ kind, message: expect.stringMatching(words) }]]);
  const [{ message, hint }] = json.faults;
  expect(json.troubles).toContain(`${message} ${hint}`);
  await eventually(() => expect(toPhone.join()).toContain(`${message} ${hint}`));
}

const expectHealth = () => eventually(async () => expect((await alice.call('health')).troubles).toEqual([]));

beforeAll(async () => {
  const files = { 'open/figs.md': RIPE, 'open/boat.md': 'The boat is in the shed.' };
  const nodes = [TestNode.create({ files, labels: { open: 'friends' } }), TestNode.create({ name: 'bob' })];
  [alice, bob] = await Promise.all(nodes.map(async (node) => up(await node)));
  await bond(alice, bob);
  await once(ntfy.listen(0, '127.0.0.1'), 'listening');
  await alice.call('ntfy.on', { topicUrl: `http://127.0.0.1:${ntfy.address().port}/topic` });
});
afterAll(() => Promise.all([removeAll(alice, bob), ntfy.close()]));

test('a vault that is deleted and made again is indexed again', async () => {
  const copy = join(alice.folder, 'origin');
  cpSync(alice.vault, copy, { recursive: true });
  rmSync(alice.vault, { recursive: true });
  cpSync(copy, alice.vault, { recursive: true });
  await eventually(async () =>
    expect((await alice.indexed()).files.map(({ state }) => state)).toEqual(['indexed', 'indexed']),
  );
  await eventually(async () => expect((await askForFigs()).answer).toBe(RIPE));
});

test.each([
  ['a table of it is overwritten', (path) => spoilTable(path, 'search_data')],
  [
    'a letter of a passage is changed, which only a question finds',
    (path) => {
      new DatabaseSync(path).exec('pragma wal_checkpoint(truncate)');
      writeFileSync(path, readFileSync(path, 'latin1').replaceAll('August', 'Augast'), 'latin1');
    },
  ],
])('the index is rebuilt when %s, and the owner is told', async (_, spoil) => {
  await alice.down();
  spoil(join(alice.home.index, 'index.sqlite'));
  await up(alice);
  expect((await askForFigs()).answer).toBe(RIPE);
  expect(await takeNotices()).toEqual(['The search index was damaged']);
});

test('while the clock is days off the folder is followed, and a request outlasts it on both sides', async () => {
  const { request } = await bob.call('quote', { peer: 'alice', path: 'open/boat.md', question: 'boat' });
  for (const days of [40, -40]) {
    for (const node of [alice, bob]) {
      shiftClock(node, days * DAY);
      expect((await bob.call('wait', { request, timeout: 1 })).outcome).toBe('pending');
      const before = (await alice.call('vault.progress')).total;
      alice.write(`open/${node.name}${days}.md`, 'A new note.');
      await eventually(async () => expect((await alice.call('vault.progress')).total).toBe(before + 1));
      expect((await alice.call('inbox')).items).toHaveLength(1);
      shiftClock(node, 0);
    }
  }
  const [card] = (await alice.call('inbox')).items;
  expect(Math.round((card.deadline - Date.now()) / DAY)).toBe(7);
  await alice.call('approve', { id: card.id });
  expect((await bob.call('wait', { request })).answer).toContain('shed');
});

test('a vault that is missing, or an empty folder in its place, is a fault and no "not found"', async () => {
  renameSync(alice.vault, `${alice.vault}.away`);
  await expectFault('vault', /missing/);
  await expect.poll(() => alice.pidOf('vault')).toBeNull();
  expect((await alice.indexed()).absence.message).toContain('missing');
  mkdirSync(alice.vault);
  await eventually(async () => expect((await alice.call('health')).faults[0].message).toMatch(/empty/));
  const { outcome, request } = await bob.ask(alice, 'When are the figs ripe?');
  expect(outcome).toBe('queued');
  renameSync(`${alice.vault}.away`, alice.vault);
  expect((await bob.call('wait', { request })).answer).toBe(RIPE);
  await expectHealth();
});

test('a disk that takes no writes is a fault until there is room', async () => {
  const core = await alice.pidOf('core');
  const limit = (bytes) => execFileSync('prlimit', [`--pid=${core}`, `--fsize=${bytes}:`]);
  limit(0);
  await expectFault('disk', /full/).finally(() => limit('unlimited'));
  await expectHealth();
});

test('a damaged store is a fault, though nothing has read that part yet', async () => {
  await alice.down();
  spoilTable(alice.home.store, 'tools');
  await up(alice);
  await eventually(async () => expect((await alice.call('health')).health).toBe('degraded'));
  await expectFault('store', /damaged/);
});
