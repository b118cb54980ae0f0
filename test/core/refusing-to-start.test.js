import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  renameSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { runCli, TestNode } from '../support/node.js';

let alice;

beforeAll(async () => {
  alice = await TestNode.create();
});
afterAll(async () => {
  await alice.cli(['down']);
  await alice.remove();
});

/** An environment whose bwrap is this script. */
function withBubblewrap(name, script) {
  const folder = join(alice.folder, name);
  mkdirSync(folder);
  writeFileSync(join(folder, 'bwrap'), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return { PATH: `${folder}:${process.env.PATH}` };
}

function commandLinesNaming(folder) {
  return readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .flatMap((pid) => {
      try {
        return [readFileSync(`/proc/${pid}/cmdline`, 'utf8')];
      } catch {
        return [];
      }
    })
    .filter((line) => line.includes(folder));
}

async function expectRefusedStart(error, env) {
  const up = await alice.cli(['up', '--detach', '--json'], { env });
  expect(up.json.error).toMatchObject(error);
  expect(up.status).toBe(1);
  await expect.poll(() => commandLinesNaming(alice.folder), { timeout: 10_000 }).toEqual([]);
  expect(existsSync(alice.home.controlSocket)).toBe(false);
}

async function failedChecks(env) {
  const doctor = await alice.cli(['doctor', '--json'], { env });
  const failed = doctor.json.checks.filter(({ ok }) => !ok);
  expect(doctor.status).toBe(failed.length > 0 ? 1 : 0);
  return failed;
}

test('P9: a broken bubblewrap refuses the start, and doctor names the same fix', async () => {
  const env = withBubblewrap('broken', 'echo "bwrap: No permissions to create new namespace" >&2; exit 1');
  const fix = expect.stringMatching(/seccomp|AppArmor/);
  await expectRefusedStart({ code: 'sandbox-unavailable', hint: fix }, env);
  const failed = await failedChecks(env);
  for (const role of ['diplomat', 'vault', 'brain', 'valkey'])
    expect(failed).toContainEqual(expect.objectContaining({ name: `${role} sandbox`, fix }));
});

test('P9: when one sandbox alone fails, the others are stopped', async () => {
  const real = process.env.PATH.split(':')
    .map((folder) => join(folder, 'bwrap'))
    .find(existsSync);
  const env = withBubblewrap('partial', `case "$*" in *brain.js*) exit 1;; esac\nexec "${real}" "$@"`);
  await expectRefusedStart({ code: 'sandbox-unavailable', message: expect.stringContaining('brain') }, env);
});

test('a vault that holds the home is refused by init, config and up, also through a link', async () => {
  const link = join(alice.folder, 'link');
  symlinkSync(alice.folder, link);
  const home = join(alice.folder, 'second');
  const init = await runCli(['init', '--name', 'bob', '--home', home, '--vault', link, '--json'], {
    env: { NUNCIO_PASSPHRASE_FILE: alice.passphraseFile },
  });
  expect(init.json.error.code).toBe('unusable-vault');
  expect(existsSync(join(home, 'identity.json'))).toBe(false);
  expect((await alice.cli(['config', 'set', 'vault', link, '--json'])).json.error.code).toBe(
    'unusable-vault',
  );

  onTestFinished(() => void alice.withStore(({ settings }) => settings.set('vault', alice.vault)));
  alice.withStore(({ settings }) => settings.set('vault', link));
  await expectRefusedStart({ code: 'unusable-vault' });
  expect(await failedChecks()).toMatchObject([{ detail: expect.stringContaining('overlaps') }]);
});

test('a store without its key is refused, and no new key is made', async () => {
  const kept = join(alice.folder, 'kept.json');
  renameSync(alice.home.key, kept);
  onTestFinished(() => renameSync(kept, alice.home.key));
  await expectRefusedStart({ code: 'unusable-home', hint: expect.stringContaining('backup') });
  expect((await alice.cli(['init', '--name', 'alice', '--json'])).json.error.code).toBe(
    'already-initialised',
  );
  expect(await failedChecks()).toMatchObject([{ fix: expect.stringContaining('backup') }]);
  expect(existsSync(alice.home.key)).toBe(false);
});

test('with all in order, doctor passes and the same node starts', async () => {
  expect(await failedChecks()).toEqual([]);
  expect((await alice.cli(['up', '--detach', '--json'])).json.id).toBe(alice.id);
  expect(commandLinesNaming(alice.folder)).not.toEqual([]);
});
