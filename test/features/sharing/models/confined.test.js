import { mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, beforeAll, expect, test, vi } from 'vitest';
import { confine } from '../../../../src/sandbox/confine.ts';
import { bundlePath } from '../../../../src/sandbox/programs.ts';
import { mountsOf, ROLES } from '../../../../src/sandbox/roles.ts';
import { makePlaces } from '../../../sandbox/support.js';
import { models } from '../../../support/models.js';

beforeAll(models, 3_600_000);
afterEach(() => vi.unstubAllEnvs());

test.each([
  ['vault', '384 numbers'],
  ['brain', '384 numbers'],
  ['diplomat', 'no encoder'],
  ['tools', 'no encoder'],
])('in the sandbox of the %s, encoding gives %s', async (role, outcome) => {
  vi.stubEnv('NUNCIO_MODELS_DIR', await models());
  const places = makePlaces();
  const mounts = mountsOf(role, places);
  for (const { outside } of mounts) mkdirSync(outside, { recursive: true });
  const lines = [];
  const run = confine({
    role,
    places,
    mounts,
    bundle: join(import.meta.dirname, '../../../sandbox/fixtures/encoding.js'),
    bundleArguments: [],
    readyLine: 'never',
    onOutput: (line) => lines.push(line),
    signal: new AbortController().signal,
  });
  // A program that never reports its probe does not count as started.
  await expect(run).rejects.toMatchObject({ code: 'sandbox-unavailable' });
  expect(lines).toEqual([outcome]);
});

test('only roles without a network hold the models, and only to read', () => {
  const holders = Object.entries(ROLES).filter(([, { reads, writes }]) =>
    [...reads, ...writes].includes('models'),
  );
  expect(holders).toMatchObject([
    ['vault', { network: false, writes: ['index'] }],
    ['brain', { network: false, writes: [] }],
  ]);
});

test('no bundle but the encoder loads ONNX Runtime', () => {
  const folder = join(bundlePath('core'), '..');
  const loads = (name) =>
    /(from|import\(?|require\w*\()\s*"onnxruntime/.test(readFileSync(join(folder, name), 'utf8'));
  expect(readdirSync(folder).filter((name) => name.endsWith('.js') && loads(name))).toEqual(['encoder.js']);
});

test('no bundle but those of the Vault and the Brain starts an encoder', () => {
  const folder = join(bundlePath('core'), '..');
  const starts = (name) => readFileSync(join(folder, name), 'utf8').includes('ORT_DISABLE_TELEMETRY');
  const others = readdirSync(folder).filter(
    (name) => name.endsWith('.js') && !/^(vault|brain|encoder)\./.test(name),
  );
  expect(others).toContain('diplomat.js');
  expect(others.filter(starts)).toEqual([]);
});
