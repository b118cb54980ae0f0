import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { queueSocketOf } from '../../src/sandbox/roles.ts';
import { eventually, isAlive, makePlaces, start, useFixtureBundles } from './support.js';

const bundlePath = useFixtureBundles();

test.each([
  ['vault', 'SIGKILL'],
  ['vault', 'SIGTERM'],
  ['valkey', 'SIGKILL'],
  ['valkey', 'SIGTERM'],
  ['valkey', 'SIGSTOP'],
])('when the %s gets %s, calls are refused and then work again', async (role, signal) => {
  const { processes, pidOf, search, restarted } = await start();
  const [victim, diplomat] = [pidOf(role), pidOf('diplomat')];
  const inFlight = search('hang');
  await setImmediate();
  expect(await search('abc')).toBe(3);

  process.kill(victim, signal);
  await expect(inFlight).rejects.toMatchObject({ code: 'unavailable' });
  await expect(search('abc')).rejects.toMatchObject({ code: 'unavailable' });

  await eventually(async () => expect(await search('abcd')).toBe(4));
  await eventually(() => expect(processes.list().filter(({ state }) => state !== 'running')).toEqual([]));
  expect(restarted).toContain(role);
  expect(processes.list().find((entry) => entry.role === role).restarts).toBe(1);
  expect(isAlive(victim)).toBe(false);
  expect(pidOf('diplomat')).toBe(diplomat);
});

test('a frozen worker times its calls out and is replaced', async () => {
  const { pidOf, search } = await start();
  process.kill(pidOf('vault'), 'SIGSTOP');
  await expect(search('abc')).rejects.toMatchObject({ code: 'timeout' });
  await eventually(async () => expect(await search('abc')).toBe(3));
});

test('a vault folder that is deleted and made again is mounted again', async () => {
  const { places, search, logged } = await start();
  expect(await search('count files')).toBe(1);
  rmSync(places.vault, { recursive: true });
  await eventually(() => expect(logged.map(({ err }) => err?.code)).toContain('unusable-vault'));
  mkdirSync(places.vault);
  for (const name of ['a.md', 'b.md']) writeFileSync(join(places.vault, name), '');
  await eventually(async () => expect(await search('count files')).toBe(2));
});

test('stop ends every process, also one that is restarting', async () => {
  const { processes, pidOf, search } = await start();
  const pids = processes.list().map(({ pid }) => pid);
  process.kill(pidOf('brain'), 'SIGKILL');
  await eventually(() => expect(pidOf('brain')).toBeNull());
  await processes.stop();
  expect(pids.filter(isAlive)).toEqual([]);
  expect(processes.list().map(({ pid }) => pid)).toEqual([null, null, null, null, null]);
  await expect(search('abc')).rejects.toMatchObject({ code: 'unavailable' });
});

test('a killed Core leaves no process, and the next one starts in the same home', async () => {
  const places = makePlaces();
  const core = spawn(process.execPath, [bundlePath('core'), places.home.root, places.vault]);
  onTestFinished(() => core.kill('SIGKILL'));
  const pids = JSON.parse((await once(core.stdout, 'data'))[0]).map(({ pid }) => pid);
  expect(pids.filter(isAlive)).toHaveLength(5);
  core.kill('SIGKILL');
  await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  expect(await (await start(places)).search('abc')).toBe(3);
});

test('a very long home works, and holds only private folders and a socket', async () => {
  const { places, search } = await start(makePlaces(`a home/${'deep/'.repeat(40)}`));
  expect(await search('abc')).toBe(3);
  const mode = (path) => statSync(path).mode & 0o777;
  const queue = join(places.home.run, 'queue');
  expect([places.home.index, queue, queueSocketOf(places)].map(mode)).toEqual([0o700, 0o700, 0o600]);
  expect(readdirSync(queue)).toEqual(['valkey.sock']);
});

test("a process's output reaches the log cut, printable and rationed", async () => {
  const { search, logged } = await start();
  await search('shout');
  await eventually(() => expect(logged.some(({ msg }) => msg.includes('dropped'))).toBe(true));
  const lines = logged.filter(({ role, output }) => role === 'vault' && output).map(({ output }) => output);
  expect(lines).toHaveLength(120);
  expect(lines.filter((line) => line.length > 1000 || line.includes('\u001b'))).toEqual([]);
});
