// Against GNOME Keyring, on a session bus and in a home of the test's own.
import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { homePaths } from '../../src/protocol/home.ts';
import { newFolder } from '../support/folders.js';

const isInstalled = ['dbus-daemon', 'gnome-keyring-daemon', 'secret-tool'].every(
  (program) => !spawnSync(program, ['--version']).error,
);
const started = [];
let folder;
const at = (...parts) => join(folder, ...parts);

/** As a new process would see them, with nothing in memory. */
async function open(home) {
  vi.resetModules();
  return (await import('../../src/store/secrets.ts')).secretsOf(homePaths(at(home)));
}

const storeInKeychain = (attributes, input) =>
  execFileSync('secret-tool', ['store', '--label=Test', ...attributes], { input, stdio: 'pipe' });
const inKeychain = () =>
  spawnSync('secret-tool', ['search', '--all', 'application', 'nuncio'], { encoding: 'utf8' }).stdout;

describe.skipIf(!isInstalled)('a real keychain', () => {
  beforeAll(async () => {
    folder = newFolder('nuncio-keychain');
    const address = `unix:path=${at('bus')}`;
    const env = {
      PATH: process.env.PATH,
      HOME: folder,
      XDG_RUNTIME_DIR: folder,
      DBUS_SESSION_BUS_ADDRESS: address,
    };
    // It names no services, so the bus starts nothing by itself.
    writeFileSync(
      at('bus.conf'),
      `<busconfig><listen>${address}</listen><policy context="default">
        <allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>`,
    );
    const start = (program, ...words) => started[started.push(spawn(program, words, { env })) - 1];
    await once(start('dbus-daemon', `--config-file=${at('bus.conf')}`, '--print-address').stdout, 'data');
    start('gnome-keyring-daemon', '--foreground', '--unlock', '--components=secrets').stdin.end(
      'its password',
    );
    vi.stubEnv('DBUS_SESSION_BUS_ADDRESS', address);
    await vi.waitFor(() => storeInKeychain(['is', 'ready'], 'yes'), { timeout: 60_000, interval: 200 });
  });

  afterAll(async () => {
    vi.unstubAllEnvs();
    for (const child of started.toReversed()) if (child.kill()) await once(child, 'exit');
    rmSync(folder, { recursive: true });
  });

  test('a secret survives moving the home, and a new home in the old place has its own', async () => {
    await (await open('home')).set('hook', 'first value');
    expect(readdirSync(at('home/secrets'))).toEqual(['hook.keychain']);
    renameSync(at('home'), at('moved'));
    await (await open('home')).set('hook', 'second value');
    expect(await (await open('moved')).get('hook')).toBe('first value');
    await (await open('moved')).set('hook', 'third value');
    await (await open('home')).remove('hook');
    expect(inKeychain().match(/\w+ value/g)).toEqual(['third value']);
  });

  test('a secret of the first release survives a move once the node has started', async () => {
    mkdirSync(at('old/secrets'), { recursive: true });
    writeFileSync(at('old/secrets/ntfy.keychain'), '');
    storeInKeychain(['application', 'nuncio', 'home', at('old'), 'name', 'ntfy'], 'old topic');
    await (await open('old')).preload();
    renameSync(at('old'), at('new'));
    expect(await (await open('new')).get('ntfy')).toBe('old topic');
    expect(inKeychain().match(/old topic/g)).toHaveLength(1);
  });
});
