import { readdirSync, readFileSync, readlinkSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { TestNode } from '../../../support/node.js';
import { writeTinyModel } from './tiny-model.js';

let alice, file;
const setFile = (value) => alice.call('config.set', { key: 'model.file', value });
const ask = () => alice.ask('self', 'When is the quince ripe?');

/** Random weights write nonsense, which is in the schema and is hardly ever a quote. */
async function expectModelToAnswer() {
  const { byModel, fallback } = await ask();
  expect(byModel ? 'written' : fallback).toMatch(/^(written|uncited)$/);
}

beforeAll(async () => {
  alice = await TestNode.start({ files: { 'garden.md': 'The quince is ripe in October.' } });
  file = join(alice.folder, 'tiny.gguf');
});
afterAll(() => alice?.remove());

test('a missing, foreign or cut-off file is refused when it is set', async () => {
  const refusal = (words) => ({ code: 'invalid-input', message: expect.stringContaining(words) });
  await expect(setFile(file)).rejects.toMatchObject(refusal('is missing'));
  writeFileSync(file, 'not a model');
  await expect(setFile(file)).rejects.toMatchObject(refusal('is not a GGUF'));
  writeFileSync(file, 'GGUF');
  await expect(setFile(file)).rejects.toMatchObject(refusal('could not be loaded'));
  expect(await ask()).not.toHaveProperty('fallback');
}, 600_000);

test('llama-server answers from a sandbox of its own, and comes back when it dies', async () => {
  writeTinyModel(file);
  await setFile(file);
  await expectModelToAnswer();
  const pid = await alice.pidOf('model');
  expect(readlinkSync(`/proc/${pid}/ns/net`)).not.toBe(readlinkSync('/proc/self/ns/net'));
  expect(readdirSync(`/proc/${pid}/root/run`).toSorted()).toEqual(['model', 'settings.json']);
  expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).toContain('--no-cache-prompt');
  expect((await alice.cli(['doctor'])).stdout).toContain('model sandbox');
  process.kill(pid, 'SIGKILL');
  await vi.waitFor(async () => expect([pid, null]).not.toContain(await alice.pidOf('model')), 30_000);
  await expectModelToAnswer();
  expect(readFileSync(alice.home.log, 'utf8')).not.toContain('quince');
});

test('a node whose model file is gone starts, falls back, and can unset it', async () => {
  rmSync(file);
  await alice.restart();
  expect(await ask()).toMatchObject({ answer: 'The quince is ripe in October.', fallback: 'down' });
  expect((await alice.cli(['config', 'set', 'model.file', ''])).status).toBe(0);
  expect(await ask()).not.toHaveProperty('fallback');
});
