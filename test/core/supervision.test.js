import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { cardFrom, cardOn, codeOf, freeze } from '../features/access/support.js';
import { isAlive } from '../sandbox/support.js';
import { bond, removeAll, TestNode } from '../support/node.js';

let alice, bob;

const soon = (check) => vi.waitFor(check, { timeout: 30_000, interval: 5 });
const processes = async () => (await alice.call('status')).processes;
const stateOf = async (role) => (await processes()).find((each) => each.role === role);
const healthStatus = async () => (await fetch(`${alice.status.consoleUrl}/health`)).status;
const ask = () => alice.ask('self', 'When does the quince ripen?');
const answersAgain = () =>
  soon(async () => {
    expect(await healthStatus()).toBe(200);
    expect(JSON.stringify(await ask())).toContain('October');
  });

/** Starts the node with code of the test's, which SIGUSR2 sets off. */
async function restartWith(code) {
  const file = join(alice.folder, 'fault.mjs');
  writeFileSync(file, `process.on('SIGUSR2', () => { ${code} });`);
  await alice.down();
  await alice.up({ nodeOptions: ['--import', file] });
}

beforeAll(async () => {
  [alice, bob] = await Promise.all([
    TestNode.start({ files: { 'quince.md': 'The quince ripens in October.' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
});
afterAll(() => removeAll(alice, bob));

test.each(['diplomat', 'vault', 'brain', 'tools'])(
  'a killed %s shows as restarting, and comes back',
  async (role) => {
    let restarts;
    // A busy machine can miss the moment, so it is killed until that is seen.
    await soon(async () => {
      const before = await stateOf(role);
      expect(before.state).toBe('running');
      ({ restarts } = before);
      process.kill(before.pid, 'SIGKILL');
      await soon(async () => expect((await stateOf(role)).pid).not.toBe(before.pid));
      expect(await healthStatus()).toBe(503);
      expect(await stateOf(role)).toMatchObject({ state: 'restarting', pid: null });
    });
    await answersAgain();
    expect(await stateOf(role)).toMatchObject({ state: 'running', restarts: restarts + 1 });
    expect((await alice.call('metrics')).text).toContain(`restarts_total{role="${role}"} ${restarts + 1}`);
    await soon(async () => expect((await alice.call('list', { peer: 'bob' })).outcome).toBe('answered'));
  },
);

test('while Valkey is stopped, deny and revoke work, a question is refused, and the workers come back', async () => {
  // The watchdog looks at Valkey only while a job waits, so none may until the question is asked.
  await alice.indexed();
  const card = await cardFrom((await alice.connectAsAgent()).call('invite', { level: 'friend' }));
  const pid = await alice.pidOf('valkey');
  freeze(pid);
  await alice.call('deny', { id: card });
  await alice.call('revoke', { peer: 'bob' });
  expect(await alice.pidOf('valkey')).toBe(pid);
  expect(await cardOn(alice, card)).toMatchObject({ state: 'denied' });
  expect(JSON.stringify(await ask().catch((error) => error))).toContain('unavailable');
  await answersAgain();
  expect(isAlive(pid)).toBe(false);
  expect(await alice.cli(['health'], { as: 'agent' })).toMatchObject({ status: 0, stdout: 'ok\n' });
});

test('SIGTERM ends everything with a request, a wait and a console stream open', async () => {
  const url = alice.status.consoleUrl;
  const body = JSON.stringify({ ownerKey: await alice.ownerKey });
  const { token } = await (await fetch(`${url}/login`, { method: 'POST', body })).json();
  const stream = await fetch(`${url}/events`, { headers: { authorization: `Bearer ${token}` } });
  expect(stream.status).toBe(200);
  const agent = await alice.connectAsAgent();
  const request = await cardFrom(agent.call('invite', { level: 'friend' }));
  const open = [stream.text(), agent.call('wait', { request, timeout: 600 })].map(codeOf);
  freeze(await alice.pidOf('brain'));
  open.push(codeOf(ask()));
  const before = await processes();

  await alice.down('SIGTERM');
  // Past its deadline the node would have ended with status 1.
  expect(await alice.ended).toEqual([0, null]);
  await Promise.all(open);
  await soon(() => expect(before.filter(({ pid }) => isAlive(pid))).toEqual([]));
});

test('an uncaught error reaches the log, and the stale socket is no obstacle', async () => {
  await restartWith(`throw new Error('a planted fault');`);
  process.kill(await alice.pidOf('core'), 'SIGUSR2');
  await alice.ended;
  expect(readFileSync(alice.home.log, 'utf8')).toContain('a planted fault');
  expect(existsSync(alice.home.controlSocket)).toBe(true);
  expect((await alice.cli(['health'], { as: 'agent' })).status).toBe(3);
  await alice.up();
  await answersAgain();
});

test('a stop that hangs is ended by the deadline, and leaves no process', async () => {
  await restartWith(`AsyncDisposableStack.prototype.disposeAsync = () => new Promise(() => {});`);
  const before = await processes();
  process.kill(await alice.pidOf('core'), 'SIGUSR2');
  await alice.call('status');
  await alice.down('SIGTERM');
  expect(await alice.ended).toEqual([1, null]);
  await soon(() => expect(before.filter(({ pid }) => isAlive(pid))).toEqual([]));
});
