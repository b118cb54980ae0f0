import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { filesHolding } from '../features/access/support.js';
import { bond, removeAll, runCli, TestNode } from '../support/node.js';
import { PASSWORDS, startServer, startWorker } from './external-support.js';

let alice, bob, server, noHome;
const workers = [];

const queue = () => alice.call('queue.status');
const degraded = async () => (await alice.call('status')).degraded.join();
const eventually = (read) => expect.poll(read, { interval: 100 });
const use = (choice) =>
  alice.call('queue.use', { url: server.url('core'), authority: server.authority, ...choice });
const runWorker = (url) =>
  runCli(['worker', 'brain', '--json', '--home', noHome, '--ca-file', server.caFile], { input: url });

async function ask(count) {
  const asking = Array.from({ length: count }, () => bob.ask(alice, 'When are the tomatoes planted?'));
  for (const reply of await Promise.all(asking)) expect(JSON.stringify(reply)).toContain('in late May');
}

beforeAll(async () => {
  const files = { 'garden/plan.md': 'The tomatoes are planted in late May.' };
  [alice, bob] = await Promise.all([
    TestNode.start({ files, labels: { garden: 'friends' } }),
    TestNode.start({ name: 'bob' }),
  ]);
  await bond(alice, bob);
  noHome = join(bob.folder, 'no-home');
  server = await startServer(bob.folder, (await queue()).serverLines);
});
afterAll(() =>
  Promise.all([...workers.map((each) => each.stop()), server?.down()]).then(() => removeAll(alice, bob)),
);

test('a URL without verified TLS or the right password is refused', async () => {
  const url = server.url('core');
  await expect(use({ url: url.replace('rediss', 'redis') })).rejects.toMatchObject({ code: 'queue-not-tls' });
  await expect(use({ authority: undefined })).rejects.toMatchObject({ code: 'queue-not-tls' });
  await expect(use({ url: url.replace('word', 'ward') })).rejects.toMatchObject({ code: 'queue-sign-in' });
  await expect(use({ url: 'queue.example' })).rejects.toMatchObject({ code: 'invalid-input' });
  expect((await queue()).server).toBeNull();
});

test.each([
  ['queue-persists', 'config set save', ['60 1'], ['']],
  ['queue-persists', 'config set appendonly', ['yes'], ['no']],
  ['queue-persists', 'acl setuser core', ['-config|get'], ['+config|get']],
  ['queue-too-open', 'acl setuser core', ['-acl|list'], ['+acl|list']],
  ['queue-too-open', 'acl setuser default', ['on', 'nopass'], ['off']],
  ['queue-too-open', 'acl setuser brain', ['(~other:* +get)'], ['clearselectors']],
  ['queue-too-open', 'acl setuser brain', ['+monitor'], ['-monitor']],
])('%s after %s %j', async (code, command, change, undo) => {
  await server.admin.call(...command.split(' '), ...change);
  await expect(use()).rejects.toMatchObject({ code });
  await server.admin.call(...command.split(' '), ...undo);
  expect((await use()).server).toMatch(/^127\.0\.0\.1:\d+$/);
  expect((await alice.call('queue.off')).server).toBeNull();
});

test("a worker refuses the node's user, and a user that reaches other keys", async () => {
  const asCore = await runWorker(server.url('core'));
  expect(asCore.stdout + asCore.stderr).toContain('queue-too-open');
  await server.admin.acl('SETUSER', 'brain', '(~* +exists)');
  const tooWide = await runWorker(server.url('brain'));
  await server.admin.acl('SETUSER', 'brain', 'clearselectors');
  expect(tooWide.stdout + tooWide.stderr).toContain('queue-too-open');
});

test("with no worker the node's own Brain answers, and the password is only among the secrets", async () => {
  const { status } = await alice.cli(['queue', 'use', '--ca-file', server.caFile], {
    input: server.url('core'),
  });
  expect(status).toBe(0);
  expect(await degraded()).toContain('No worker');
  expect(await alice.call('health')).toEqual({
    health: 'degraded',
    troubles: [await degraded()],
    faults: [],
  });
  await ask(1);
  const holding = filesHolding(alice.home.root, encodeURIComponent(PASSWORDS.core));
  expect(holding.filter((path) => !path.includes('queue.secret'))).toEqual([]);
});

test('two workers share the jobs, with no home, no network and one socket', async () => {
  workers.push(...(await Promise.all([startWorker(server, noHome), startWorker(server, noHome)])));
  await eventually(async () => (await queue()).workers).toHaveLength(2);
  await eventually(() => ask(2).then(async () => (await queue()).workers.every(({ jobs }) => jobs > 0))).toBe(
    true,
  );
  expect(await degraded()).toBe('');
  expect((await alice.call('health')).health).toBe('ok');
  expect(existsSync(noHome)).toBe(false);
  const inside = `/proc/${workers[0].brainPid}`;
  expect(readFileSync(`${inside}/net/dev`, 'utf8').match(/\w+(?=:)/g)).toEqual(['lo']);
  expect(readdirSync(`${inside}/root/run`).toSorted()).toEqual(['queue', 'settings.json']);
});

/** Freezes the worker again and again, until it seems to hold a job, and kills it then. */
async function killAtWork({ brainPid, stop }) {
  const held = async () => (await server.admin.lrange('bull:brain:active', 0, -1)).join();
  for (let caught = false, tries = 0; !caught; tries++) {
    expect(tries).toBeLessThan(300);
    const asking = ask(4);
    const round = { isOver: false };
    asking.finally(() => (round.isOver = true)).catch(() => {});
    while (!round.isOver && !caught) {
      process.kill(brainPid, 'SIGSTOP');
      const first = await held();
      caught = first !== '' && (await sleep(300).then(held)) === first;
      process.kill(brainPid, caught ? 'SIGKILL' : 'SIGCONT');
      await sleep(1);
    }
    if (caught) await stop();
    await asking;
  }
}

test('the job of a worker that is killed is done by another', async () => {
  // On a busy machine the job may have been the other worker's, or the node may have taken it back.
  for (let tries = 0; ; tries++) {
    expect(tries).toBeLessThan(4);
    const { takenBack } = await queue();
    await server.admin.del('bull:brain:events');
    await killAtWork(workers[0]);
    const events = JSON.stringify(await server.admin.xrange('bull:brain:events', '-', '+'));
    if (events.includes('stalled') && (await queue()).takenBack === takenBack) break;
    workers[0] = await startWorker(server, noHome);
  }
});

test('a server that starts to persist, or goes away, is left until it is fit again', async () => {
  await server.admin.config('SET', 'save', '600 1');
  await eventually(degraded).toContain('RDB');
  const { answered } = await queue();
  await ask(2);
  await server.down();
  await eventually(degraded).toContain('does not answer');
  await ask(2);
  expect((await queue()).answered).toBe(answered);
  await server.up();
  await eventually(degraded).toBe('');
  await ask(2);
  expect((await queue()).answered).toBe(answered + 2);
});

test('a question is taken back when the last worker has just gone', async () => {
  await workers[1].stop();
  await ask(2);
  await eventually(degraded).toContain('No worker');
  await eventually(() => server.admin.llen('bull:brain:wait')).toBe(0);
  await alice.call('queue.off');
  expect(await degraded()).toBe('');
});
