import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { joinByThePage, randomId } from '../../protocol/by-the-page.js';
import { runCli } from '../../support/node.js';
import { newFolder } from '../../support/folders.js';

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
  const scratch = newFolder('nuncio-scratch');
  onTestFinished(() => rmSync(scratch, { recursive: true }));
  const { status, stdout } = await runCli(['demo'], { env: { TMPDIR: scratch } });
  expect(status).toBe(0);
  expect(stdout).toMatch(
    /Birchwood[^]*source: cabin\/arriving.md[^]*summary.read from bob: allow[^]*Not found\./,
  );
  expect(stdout).toMatch(/nuncio get alice[^]*would have removed: password[^]*Approved: [^]*Saved .*SHA-256/);
  expect(stdout).toMatch(/invite --guest mum[^]*#nuncio1[^]*--stay/);
  expect(stdout).not.toMatch(/otter-lantern|210,000/);
  expect(readdirSync(scratch)).toEqual([]);
  expect(commandLines().filter((line) => line.includes(scratch))).toEqual([]);
});

test("the demo stays up for its guest's link, until Enter", async () => {
  const demo = spawn(process.execPath, [join(import.meta.dirname, '../../../dist/cli.js'), 'demo', '--stay']);
  onTestFinished(() => demo.kill());
  let output = '';
  await new Promise((resolve, reject) => {
    demo.stdout.on('data', (text) => (output += text).includes('Press Enter') && resolve());
    demo.on('exit', () => reject(new Error(output)));
  });
  const mum = await joinByThePage(/http:\S+#\w+/.exec(output)[0]);
  onTestFinished(mum.stop);
  const reply = await mum.send('summary.read', { request: randomId(), question: 'When is the last bus?' });
  expect(reply.content.answer).toContain('18:40');
  demo.stdin.write('\n');
  expect(await once(demo, 'exit')).toEqual([0, null]);
});
