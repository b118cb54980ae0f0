import { mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { pino } from 'pino';
import { afterAll, beforeAll, onTestFinished, vi } from 'vitest';
import { bundle } from '../../scripts/build/build.js';
import { homePaths } from '../../src/protocol/home.ts';
import { startProcesses } from '../../src/sandbox/processes.ts';
import * as programs from '../../src/sandbox/programs.ts';
import { newFolder } from '../support/folders.js';

export function temporaryFolder() {
  const folder = newFolder('nuncio-test');
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** A home with a key, and a vault with one note. */
export function makePlaces(homeName = 'home') {
  const folder = temporaryFolder();
  const places = { home: homePaths(join(folder, homeName)), vault: join(folder, 'vault') };
  for (const path of [places.vault, dirname(places.home.linkSocket)]) {
    mkdirSync(path, { recursive: true, mode: 0o700 });
  }
  writeFileSync(places.home.key, 'key');
  writeFileSync(join(places.vault, 'note.md'), 'note');
  return places;
}

/** Has the real sandboxes and queues run the programs in fixtures/. Returns where a bundle is. */
export function useFixtureBundles() {
  const folder = newFolder('nuncio-bundles');
  const bundlePath = (name) => join(folder, `${name}.js`);
  beforeAll(async () => {
    const names = ['attempts', 'brain', 'core', 'diplomat', 'vault'];
    const entries = names.map((name) => [name, join(import.meta.dirname, 'fixtures', `${name}.js`)]);
    await bundle(
      { ...Object.fromEntries(entries), sandbox: 'src/sandbox/main.ts', tools: 'src/confined/tools/main.ts' },
      folder,
    );
    writeFileSync(join(folder, 'package.json'), '{"type":"module"}');
    symlinkSync(join(import.meta.dirname, '../../node_modules'), join(folder, 'node_modules'));
    vi.spyOn(programs, 'bundlePath').mockImplementation(bundlePath);
  });
  afterAll(() => rmSync(folder, { recursive: true }));
  return bundlePath;
}

export async function start(places = makePlaces()) {
  const logged = [];
  const restarted = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line)) });
  const processes = await startProcesses({ ...places, log, onRestart: (role) => restarted.push(role) });
  onTestFinished(() => processes.stop());
  return {
    places,
    processes,
    logged,
    restarted,
    pidOf: (role) => processes.list().find((entry) => entry.role === role).pid,
    search: async (question) => {
      const { statistics } = await processes.vault.call('search', { question, scope: '', view: 'redacted' });
      return statistics.passages;
    },
  };
}

export function isAlive(pid) {
  try {
    return !/^State:\s+Z/m.test(readFileSync(`/proc/${pid}/status`, 'utf8'));
  } catch {
    return false;
  }
}

export function eventually(check) {
  return vi.waitFor(check, { timeout: 30_000, interval: 25 });
}
