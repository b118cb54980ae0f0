import { afterAll, beforeAll, expect, test } from 'vitest';
import { install } from '../features/tools/support.js';
import { isAlive } from '../sandbox/support.js';
import { TestNode } from '../support/node.js';

let alice;

const workers = async () =>
  (await alice.call('status')).processes.filter(({ role }) => ['brain', 'tools'].includes(role));
const untilBoth = (state) =>
  expect.poll(workers, { timeout: 60_000 }).toMatchObject([
    { state, restarts: 0 },
    { state, restarts: 0 },
  ]);

beforeAll(async () => {
  const files = { 'quince.md': 'The quince ripens in October.' };
  alice = await TestNode.start({ files });
});
afterAll(() => alice?.remove());

test('idle workers end, and the node is still called well', async () => {
  const started = alice.status.processes.filter(({ role }) => ['brain', 'tools'].includes(role));
  expect(started).toMatchObject([{ state: 'running' }, { state: 'running' }]);
  await alice.call('config.set', { key: 'workers.rest', value: true });
  await untilBoth('resting');
  await expect.poll(() => started.filter(({ pid }) => isAlive(pid))).toEqual([]);
  expect(await alice.call('health')).toMatchObject({ health: 'ok' });
  expect((await alice.call('metrics')).text).toContain('nuncio_process_up{role="tools"} 1');
});

test('the setting keeps them running', async () => {
  await alice.call('config.set', { key: 'workers.rest', value: false });
  await untilBoth('running');
  await alice.call('config.set', { key: 'workers.rest', value: true });
  await untilBoth('resting');
});

test('calls wake them, also several at once, and after Valkey has been restarted', async () => {
  const valkey = await alice.pidOf('valkey');
  process.kill(valkey, 'SIGKILL');
  const vault = async () => (await alice.call('status')).processes.find(({ role }) => role === 'vault');
  await expect.poll(vault, { timeout: 60_000 }).toMatchObject({ state: 'running', restarts: 1 });
  const answers = await Promise.all([1, 2, 3].map(() => alice.ask('self', 'When does the quince ripen?')));
  for (const { answer } of answers) expect(answer).toContain('October');
  await install(alice, 'echo', 'export default async (input) => input;');
  expect((await alice.call('task', { peer: 'self', tool: 'echo', input: { a: 1 } })).output).toEqual({
    a: 1,
  });
  await untilBoth('running');
});
