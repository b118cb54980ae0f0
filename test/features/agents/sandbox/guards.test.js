import { mkdirSync, mkdtempSync, rmdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { guardsOf } from '../../../../src/features/agents/sandbox/workspace.ts';

// Everything goes just after it is listed, as the placeholders of a run that ends do.
vi.mock('node:fs/promises', async (original) => {
  const real = await original();
  async function readdir(folder, options) {
    const entries = await real.readdir(folder, options);
    for (const { name } of entries) await real.rmdir(join(folder, name));
    return entries;
  }
  return { ...real, readdir };
});

test.each(['.claude', '.git'])('%s is still guarded if it goes while a run starts', async (name) => {
  const workspace = mkdtempSync(join(tmpdir(), 'nuncio-guards-'));
  onTestFinished(() => rmdirSync(workspace));
  mkdirSync(join(workspace, name));
  expect((await guardsOf(workspace, [])).readOnly.has(join(workspace, name))).toBe(true);
});
