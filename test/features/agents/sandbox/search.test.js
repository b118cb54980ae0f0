import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { basename, dirname, join } from 'node:path';
import { promisify } from 'node:util';
import { afterAll, expect, test } from 'vitest';
import { judgeWithSweeps } from '../../../../src/features/agents/judge.ts';
import { homePaths } from '../../../../src/protocol/home.ts';
import { SWEEP_LIMITS } from '../../../../src/protocol/sweeps.ts';
import { askSearch } from '../../../../src/sandbox/search.ts';
import { newFolder } from '../../../support/folders.js';

// A busy machine must not turn an answer into "cannot be told".
SWEEP_LIMITS.timeMs = 60_000;

// The worst case: the repository holds the node's home and the vault, as one of a user's whole home folder does.
const top = newFolder('nuncio-search');
const places = { home: homePaths(join(top, 'node')), vault: join(top, 'vault') };
const [shop, note, program] = ['shop', 'vault/note.md', 'shop/program.cjs'].map((name) => join(top, name));
const listener = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
await once(listener, 'listening');
afterAll(() => {
  listener.close();
  rmSync(top, { recursive: true });
});

function write(path, text, mode) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text, { mode });
}

const git = (...words) => execFileSync('git', ['-C', top, ...words]);
for (const path of [places.home.key, note, join(shop, 'a.ts')]) write(path, 'KEY');
git('init', '-q');
git('add', 'shop');
write(join(shop, 'a.ts'), 'KEY changed');
git('config', 'diff.external', program);
git('config', 'alias.list', `!${program}`);

const guard = { workspace: shop, refused: [] };
const ask = (sweep, folder = shop) => askSearch([{ sweep, folder, top, guard }], places, 60_000);
// The node turns off every such program that it knows of. The alias stands for one that it missed.
const RUNS_PROGRAM = { style: 'git', cwd: shop, listing: ['list'] };

test("a program that git's config names reaches the repository, and not the home, the vault or the network", async () => {
  const script = `#!${process.execPath}
    const { readFileSync, writeFileSync } = require('node:fs');
    const reached = (name) => process.stdout.write(name + '.key\\0');
    const attempt = (name, act) => { try { act(); reached(name); } catch {} };
    attempt('repository', () => readFileSync('${shop}/a.ts'));
    attempt('writing', () => writeFileSync('${shop}/written', ''));
    attempt('home', () => readFileSync('${places.home.key}'));
    attempt('vault', () => readFileSync('${note}'));
    require('node:net').connect(${listener.address().port}, '127.0.0.1', () => reached('network')).on('error', () => {});`;
  write(program, script, 0o755);
  const [confined] = await ask(RUNS_PROGRAM);
  expect(confined.map((path) => basename(path))).toEqual(['repository.key']);
  const { stdout } = await promisify(execFile)('git', RUNS_PROGRAM.listing, { cwd: shop });
  expect(stdout).toBe('repository.key\0writing.key\0home.key\0vault.key\0network.key\0');

  const rules = [{ id: 'diff', effect: 'allow', kind: 'command', pattern: 'git diff', overrides: [] }];
  const surroundings = { ...guard, workspace: top, cwd: shop, userHome: '/home/ann', forbidden: [], rules };
  const judgement = await judgeWithSweeps([{ type: 'command', text: 'git diff' }], surroundings, places);
  expect(judgement.verdict).toBe('allow');
});

test('a search that overruns has no answer', async () => {
  write(program, `#!${process.execPath}\nsetInterval(() => {}, 1000);`, 0o755);
  const asked = askSearch([{ sweep: RUNS_PROGRAM, folder: shop, top, guard }], places, 3000);
  expect(await asked.catch(() => [undefined])).toEqual([undefined]);
});

test('an ignore file above the folder counts, unless it is a link into the vault', async () => {
  const sweep = { style: 'ripgrep', folder: shop, cwd: shop, filters: [], skipsIgnored: true };
  write(join(shop, '.env'), 'KEY=hidden');
  expect(await ask(sweep)).toEqual([[join(shop, '.env')]]);
  write(join(top, '.gitignore'), '.env');
  expect(await ask(sweep)).toEqual([[]]);
  symlinkSync(note, join(top, '.ignore'));
  await expect(ask(sweep)).rejects.toMatchObject({ code: 'denied' });
});
