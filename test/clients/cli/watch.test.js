import { spawn } from 'node:child_process';
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { afterAll, beforeAll, expect, onTestFinished, test, vi } from 'vitest';
import { cardFrom } from '../../features/access/support.js';
import { TestNode } from '../../support/node.js';

const CLI = join(import.meta.dirname, '../../../dist/cli.js');
const PATIENT = { timeout: 15_000 };
let node, env;

beforeAll(async () => {
  node = await TestNode.create({ settings: { 'notify.desktop': true } });
  writeFileSync(join(node.folder, 'notify-send'), '#!/bin/sh\necho "$@" >> "$0.log"\n', { mode: 0o755 });
  env = { PATH: `${node.folder}${delimiter}${process.env.PATH}` };
  await node.up({ env });
});
afterAll(() => node?.remove());

async function raise(level) {
  const agent = await node.connectAsAgent();
  return cardFrom(agent.call('invite', { level })).finally(() => agent.close());
}

test('a card raises a notification that says nothing of it', async () => {
  const log = join(node.folder, 'notify-send.log');
  expect(existsSync(log)).toBe(false);
  const id = await raise('friend');
  await vi.waitFor(
    () => expect(readFileSync(log, 'utf8')).toBe('--app-name=Nuncio Nuncio Something waits for you.\n'),
    PATIENT,
  );
  await node.call('deny', { id });
});

test('the long poll returns with the change', async () => {
  const { version } = await node.call('inbox.watch');
  const changed = node.call('inbox.watch', { version });
  const id = await raise('friend');
  expect((await changed).items).toMatchObject([{ id }]);
  await node.call('deny', { id });
});

test('without a terminal each card is printed once, across a restart', async () => {
  const child = spawn(process.execPath, [CLI, 'inbox', '--watch', '--json', '--home', node.home.root], {
    env: { NUNCIO_PASSPHRASE_FILE: node.passphraseFile },
  });
  onTestFinished(() => child.kill());
  let output = '';
  child.stdout.on('data', (text) => (output += text));
  const printed = () =>
    output
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line).id);
  const first = await raise('friend');
  await vi.waitFor(() => expect(printed()).toEqual([first]), PATIENT);
  await node.down();
  await node.up({ env });
  const second = await raise('trusted');
  await vi.waitFor(() => expect(printed()).toEqual([first, second]), PATIENT);
}, 60_000);
