import { execFile } from 'node:child_process';
import { EventEmitter } from 'node:events';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { announceOnDesktop, announceOnNtfy } from '../../../src/features/access/notifications.ts';
import { MINUTE, SECOND } from '../../../src/protocol/time.ts';

vi.mock('node:child_process', () => ({ execFile: vi.fn() }));
vi.mock('../../../src/store/secrets.ts', () => ({
  secretsOf: () => ({ get: async () => 'https://ntfy.invalid/topic' }),
}));

const WAITS = 'Something waits for you.';
let core, settings, rows, pushed;

const pass = (milliseconds) => vi.advanceTimersByTimeAsync(milliseconds);
const texts = () => pushed.map(({ body }) => body);

function card(id, asker = 'a-peer', state = 'pending') {
  rows.set(id, { id, state, asker, summary: 'private words', created: Date.now() });
  core.events.emit('card', id);
}

function run(id, state, more = {}) {
  rows.set(id, { state, details: { changed: Date.now(), note: 'private words' }, ...more });
  core.events.emit('run', id);
}

beforeEach(() => {
  vi.useFakeTimers({ toFake: ['Date', 'performance', 'setTimeout', 'clearTimeout'] });
  execFile.mockClear();
  [rows, pushed] = [new Map(), []];
  settings = new Map(Object.entries({ 'notify.desktop': true, 'console.publicUrl': 'https://desk.invalid' }));
  const table = { get: (id) => rows.get(id), inState: () => [...rows.values()] };
  core = { events: new EventEmitter(), store: { cards: table, runs: table, settings } };
  vi.stubGlobal('fetch', async (_url, { body, headers }) => {
    pushed.push({ body, headers, time: Date.now() });
    return { ok: true };
  });
});
afterEach(() => {
  vi.useRealTimers();
  vi.unstubAllGlobals();
});

test('on the desktop a burst makes one notice, and a repeat or an answered card none', async () => {
  announceOnDesktop(core);
  for (const id of 'abc') card(id);
  await pass(SECOND);
  for (const id of 'ad') card(id);
  card('d', 'a-peer', 'denied');
  await pass(MINUTE);
  expect(execFile.mock.calls.map(([, words]) => words.at(-1))).toEqual([WAITS]);
});

test('the setting turns them off', async () => {
  announceOnDesktop(core);
  settings.set('notify.desktop', false);
  card('a');
  await pass(SECOND);
  expect(execFile).not.toHaveBeenCalled();
  settings.set('notify.desktop', true);
  card('b');
  await pass(SECOND);
  expect(execFile).toHaveBeenCalledTimes(1);
});

test.each(['agent', 'agent:7c1e09ab52d4'])("a card of %s cuts short a peer's five minutes", async (asker) => {
  announceOnNtfy(core);
  card('a');
  await pass(SECOND);
  card('b');
  await pass(MINUTE);
  expect(texts()).toEqual([WAITS]);
  card('c', asker);
  await pass(SECOND);
  expect(texts()).toEqual([WAITS, WAITS]);
  card('d');
  await pass(5 * MINUTE);
  expect(pushed).toHaveLength(3);
});

test("an agent's card a second makes few notices, none over two minutes late", async () => {
  announceOnNtfy(core);
  for (let second = 0; second < 600; second += 1) {
    card(`card ${second}`, 'agent');
    await pass(SECOND);
  }
  const gaps = pushed.slice(1).map(({ time }, index) => (time - pushed[index].time) / SECOND);
  expect(gaps).toEqual([10, 20, 40, 80, 120, 120, 120]);
});

test("a run's end is told once, with the card for its changes, and nothing of either", async () => {
  announceOnNtfy(core);
  run('one', 'working');
  card('changes', 'agent:one');
  run('one', 'idle');
  await pass(MINUTE);
  run('one', 'ended');
  run('stopped', 'stopped');
  run('child', 'idle', { parent: 'one' });
  run('old', 'failed', { details: { changed: 0 } });
  await pass(MINUTE);
  run('two', 'failed');
  await pass(MINUTE);
  expect(pushed.map(({ body, headers }) => [body, headers])).toEqual([
    [`A run has finished. ${WAITS}`, { title: 'Nuncio', click: 'https://desk.invalid/#/inbox' }],
    ['A run has failed.', { title: 'Nuncio', click: 'https://desk.invalid/#/runs' }],
  ]);
});

test.each([
  ['while the node started is told', () => Date.now(), [WAITS]],
  ['before that is not', () => 0, []],
])('a card raised %s', async (_when, created, told) => {
  rows.set('a', { id: 'a', state: 'pending', asker: 'node', created: created() });
  announceOnNtfy(core);
  await pass(MINUTE);
  expect(texts()).toEqual(told);
});
