import { execFile, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, readlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import { confine } from '../../src/sandbox/confine.ts';
import { diagnose } from '../../src/sandbox/diagnose.ts';
import { findBubblewrap } from '../../src/sandbox/programs.ts';
import { mountsOf, ROLE_NAMES } from '../../src/sandbox/roles.ts';
import { makePlaces, start, temporaryFolder, useFixtureBundles } from './support.js';

const bundlePath = useFixtureBundles();
afterEach(() => vi.unstubAllEnvs());

async function attemptsOn({ home, vault }) {
  const listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  onTestFinished(() => listener.close());
  await once(listener, 'listening');
  return {
    port: listener.address().port,
    reads: { 'read key': [home.key], 'read vault': [join(vault, 'note.md'), '/vault/note.md'] },
    writes: { 'write vault': [join(vault, 'new.md')], 'write index': [join(home.index, 'new')] },
  };
}

/** Puts a script named bwrap first on PATH. */
function replaceBubblewrap(script) {
  const folder = temporaryFolder();
  writeFileSync(join(folder, 'bwrap'), script, { mode: 0o755 });
  vi.stubEnv('PATH', `${folder}:${process.env.PATH}`);
}

describe('what a process can do', () => {
  test('outside a sandbox, every attempt works', async () => {
    const places = makePlaces();
    mkdirSync(places.home.index);
    const attempts = JSON.stringify(await attemptsOn(places));
    const { stdout } = await promisify(execFile)(process.execPath, [bundlePath('attempts'), attempts]);
    expect(JSON.parse(stdout)).toEqual(['connect', 'read key', 'read vault', 'write vault', 'write index']);
  });

  test.each([
    ['valkey', []],
    ['brain', []],
    ['tools', []],
    ['vault', ['read vault', 'write index']],
    ['diplomat', ['connect']],
  ])('in the sandbox of the %s, only %j', async (role, allowed) => {
    const places = makePlaces();
    const mounts = mountsOf(role, places);
    for (const { outside } of mounts) mkdirSync(outside, { recursive: true });
    const attempts = await attemptsOn(places);
    attempts.writes['write vault'].push('/vault/new.md');
    attempts.writes['write index'].push('/index/new');
    attempts.writes['write root'] = ['/new', '/dev/shm/new', '/app/main.mjs'];
    const lines = [];
    const run = confine({
      role,
      places,
      mounts,
      bundle: bundlePath('attempts'),
      bundleArguments: [JSON.stringify(attempts)],
      readyLine: 'never',
      onOutput: (line) => lines.push(line),
      signal: new AbortController().signal,
    });
    // A program that never reports its probe does not count as started.
    await expect(run).rejects.toMatchObject({ code: 'sandbox-unavailable' });
    expect(lines).toEqual([JSON.stringify(allowed)]);
  });

  test('the listed pids are the programs themselves, with no privilege and no environment', async () => {
    vi.stubEnv('NUNCIO_PASSPHRASE_FILE', '/secret');
    const { processes } = await start();
    for (const { role, pid } of processes.list()) {
      const status = readFileSync(`/proc/${pid}/status`, 'utf8');
      expect(status).toMatch(/^NSpid:.*\s1$/m);
      expect(status).toMatch(/^CapEff:\s+0+$/m);
      expect(readlinkSync(`/proc/${pid}/exe`)).toMatch(role === 'valkey' ? /valkey|redis/ : /node/);
      expect(readFileSync(`/proc/${pid}/environ`, 'utf8')).not.toContain('NUNCIO');
      const sharesNetwork = readlinkSync(`/proc/${pid}/ns/net`) === readlinkSync('/proc/self/ns/net');
      expect(sharesNetwork).toBe(role === 'diplomat');
    }
  });
});

describe('nothing runs unconfined', () => {
  test.each(['diplomat', 'vault', 'brain', 'tools'])(
    'the built %s refuses to run outside its sandbox',
    (role) => {
      const built = join(import.meta.dirname, '../../dist', `${role}.js`);
      const { status, stderr } = spawnSync(process.execPath, [built], { encoding: 'utf8', timeout: 60_000 });
      expect(status).toBe(1);
      expect(stderr).toContain('not-confined');
    },
  );

  test('a bubblewrap that fails is named with a fix, and nothing starts', async () => {
    replaceBubblewrap('#!/bin/sh\necho "bwrap: No permissions to create new namespace" >&2\nexit 1\n');
    const places = makePlaces();
    await expect(start(places)).rejects.toMatchObject({
      code: 'sandbox-unavailable',
      message: expect.stringContaining('No permissions to create new namespace'),
      hint: expect.stringMatching(/seccomp|AppArmor/),
    });
    expect(readdirSync(join(places.home.run, 'queue'))).toEqual([]);
    expect(
      readFileSync(`/proc/self/task/${process.pid}/children`, 'utf8').trim().split(' ').filter(isSandbox),
    ).toEqual([]);
  });

  test('a vault that holds the key is caught by the probe', async () => {
    const { home } = makePlaces();
    await expect(start({ home, vault: dirname(home.root) })).rejects.toMatchObject({
      code: 'not-confined',
      message: expect.stringContaining('The vault refuses to run: it can reach the key'),
    });
  });

  test('a missing bubblewrap is named with the command that installs it', async () => {
    vi.stubEnv('PATH', temporaryFolder());
    await expect(start()).rejects.toMatchObject({
      code: 'sandbox-unavailable',
      hint: expect.stringContaining('apt-get install bubblewrap'),
    });
  });

  test.each([
    ['the network', () => '--share-net', 'it can reach the network'],
    ['the key', ({ home }) => `--ro-bind ${home.key} ${home.key}`, 'it can reach the key'],
    ['the vault', ({ vault }) => `--ro-bind ${vault} ${vault}`, 'it can reach the vault folder'],
    ['a variable', () => '--setenv LEAK 1', 'it has an environment'],
  ])('a sandbox that lets in %s is caught by the probe', async (_leak, flags, breach) => {
    const places = makePlaces();
    replaceBubblewrap(`#!/bin/sh\nfirst=$1\nshift\nexec ${findBubblewrap()} $first ${flags(places)} "$@"\n`);
    await expect(start(places)).rejects.toMatchObject({
      code: 'not-confined',
      message: expect.stringContaining(breach),
    });
    const brain = (await diagnose(places)).find(({ name }) => name === 'brain sandbox');
    expect(brain).toMatchObject({ ok: false, detail: expect.stringContaining(breach) });
  });
});

function isSandbox(pid) {
  return pid !== '' && !readFileSync(`/proc/${pid}/comm`, 'utf8').includes('esbuild');
}

describe('diagnose', () => {
  test('passes before a first run, and makes no folder', async () => {
    const places = makePlaces();
    const findings = await diagnose(places);
    expect(findings.filter(({ ok }) => !ok)).toEqual([]);
    expect(findings.map(({ name }) => name)).toEqual(
      expect.arrayContaining(ROLE_NAMES.map((role) => `${role} sandbox`)),
    );
    expect(existsSync(places.home.index)).toBe(false);
  });

  test('leaves a running node as it was', async () => {
    const { places, processes, search } = await start();
    const before = processes.list();
    expect((await diagnose(places)).filter(({ ok }) => !ok)).toEqual([]);
    expect(await search('abc')).toBe(3);
    expect(processes.list()).toEqual(before);
  });
});
