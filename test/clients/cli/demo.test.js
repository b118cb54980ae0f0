import { mkdtempSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { runCli } from '../../support/node.js';

function commandLines() {
  return readdirSync('/proc').flatMap((pid) => {
    try {
      return readFileSync(`/proc/${pid}/cmdline`, 'utf8');
    } catch {
      return [];
    }
  });
}

test('the demo tells the story, and leaves nothing behind', async () => {
  const scratch = mkdtempSync(join(tmpdir(), 'nuncio-scratch-'));
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const { status, stdout } = await runCli(['demo'], { env: { TMPDIR: scratch } });
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /Birchwood[^]*source: cabin\/arriving.md[^]*summary.read from bob: allow[^]*Not found\./,
  );
  expect(stdout).toMatch(/nuncio get alice[^]*would have removed: password[^]*Approved: [^]*Saved .*SHA-256/);
  expect(stdout).not.toMatch(/otter-lantern|210,000/);
  expect(readdirSync(scratch)).toEqual([]);
  expect(commandLines().filter((line) => line.includes(scratch))).toEqual([]);
});
