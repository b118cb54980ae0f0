import { existsSync, readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { homePaths } from '../../src/protocol/home.ts';
import { newFolder } from '../support/folders.js';

const FAKE_TOOL = `#!/bin/sh
PATH=/usr/bin:/bin
cd "$(dirname "$0")"
echo "$@" >> calls
[ -e locked ] && exit 1
action=$1; shift
[ "$action" = store ] && shift
entry=entry-$(echo "$@" | cksum | cut -d' ' -f1)
case $action in
  store) head -c 8192 > "$entry" ;;
  lookup) cat "$entry" ;;
  clear) rm "$entry" ;;
esac
`;

let folder;
const at = (...parts) => join(folder, ...parts);
const entries = () => readdirSync(folder).filter((file) => file.startsWith('entry-'));

/** As a new process would see them, with nothing in memory. */
async function open(home = 'home') {
  vi.resetModules();
  return (await import('../../src/store/secrets.ts')).secretsOf(homePaths(at(home)));
}

beforeEach(() => {
  folder = newFolder('nuncio-secrets');
  writeFileSync(at('secret-tool'), FAKE_TOOL, { mode: 0o755 });
  vi.stubEnv('PATH', folder);
});

afterEach(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

test('a secret goes to the keychain, for its own home, and is in no argument or file', async () => {
  await (await open()).set('hook', 'first value\n');
  await (await open('other')).set('hook', 'second value');
  expect(await (await open()).get('hook')).toBe('first value\n');
  expect(await (await open('other')).get('hook')).toBe('second value');
  expect(readFileSync(at('calls'), 'utf8')).not.toContain('value');
  expect(readdirSync(at('home/secrets'))).toEqual(['hook.keychain']);
  expect(readFileSync(at('home/secrets/hook.keychain'), 'utf8')).toMatch(/^[\da-f]{32}$/);
  await (await open()).remove('hook');
  expect(await (await open()).get('hook')).toBeUndefined();
  expect(entries()).toHaveLength(1);
});

test.each([
  ['is absent', () => rmSync(at('secret-tool')), 'value'],
  ['is locked', () => writeFileSync(at('locked'), ''), 'value'],
  ['cuts the value short', () => {}, 'v'.repeat(9000)],
])('when the keychain %s, a new value goes to a 0600 file', async (_, spoil, value) => {
  await (await open()).set('hook', 'old');
  spoil();
  await (await open()).set('hook', value);
  expect(statSync(at('home/secrets/hook.secret')).mode & 0o777).toBe(0o600);
  expect(await (await open()).get('hook')).toBe(value);
});

test('a secret in a locked keychain is an error until that is unlocked', async () => {
  await (await open()).set('hook', 'value');
  writeFileSync(at('locked'), '');
  const secrets = await open();
  await expect(secrets.get('hook')).rejects.toMatchObject({ code: 'keychain-unavailable' });
  expect(await secrets.get('never-set')).toBeUndefined();
  rmSync(at('locked'));
  expect(await vi.waitFor(() => secrets.get('hook'), 10_000)).toBe('value');
});

test('preloaded secrets are read without the keychain', async () => {
  await (await open()).set('a/b', 'value');
  const secrets = await open();
  await secrets.preload();
  rmSync(at('calls'));
  expect(await secrets.get('a/b')).toBe('value');
  expect(existsSync(at('calls'))).toBe(false);
});
