import { cpSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { TestNode } from '../../support/node.js';

let alice;
beforeAll(async () => {
  alice = await TestNode.start({ files: { 'start.md': 'A first note.' }, labels: { '.': 'friends' } });
});
afterAll(() => alice.remove());

const at = (path) => join(alice.vault, path);
const move = (from, to) => renameSync(at(from), at(to));
const fileAt = async (path) => (await alice.indexed()).files.find((file) => file.path === path);
const labelOf = async (path) => (await fileAt(path)).sensitivity;
const sourcesFor = async (question) => (await alice.ask('self', question)).sources.map(({ path }) => path);
const eventually = (check) => expect.poll(check, { timeout: 30_000 });

async function labelled(path, sensitivity) {
  alice.write(path, `The note that began as ${path}.`);
  await alice.call('label', { path, sensitivity });
}

test('a new note, an edit, a rename and a deletion take effect by themselves', async () => {
  alice.write('birds/owl.md', 'The owl nests in the barn.');
  await eventually(() => sourcesFor('owl barn')).toEqual(['birds/owl.md']);
  alice.write('birds/owl.md', 'The owl nests in the steeple.');
  await eventually(() => sourcesFor('steeple')).toEqual(['birds/owl.md']);
  move('birds/owl.md', 'birds/night.md');
  await eventually(() => sourcesFor('steeple')).toEqual(['birds/night.md']);
  rmSync(at('birds/night.md'));
  expect(await sourcesFor('steeple')).toEqual([]);
});

test('a folder that is deleted and made again is watched again', async () => {
  rmSync(at('birds'), { recursive: true });
  mkdirSync(at('birds'));
  await alice.indexed();
  alice.write('birds/swift.md', 'The swifts come back in May.');
  await eventually(() => sourcesFor('swifts')).toEqual(['birds/swift.md']);
});

test.each([
  ['a rename', 'renamed.md', (path, to) => move(path, to)],
  ['a change of case', 'NOTE.md', (path, to) => move(path, to)],
  ['a move', 'elsewhere/note.md', (path, to) => (mkdirSync(at(to.replace(/\/[^/]+$/, ''))), move(path, to))],
  [
    'a save through a temporary file',
    'note.md',
    (path) => (alice.write(`${path}.tmp`, 'Saved.'), move(`${path}.tmp`, path)),
  ],
  [
    'a save that keeps a backup',
    'note.md',
    (path) => (move(path, `${path}~`), alice.write(path, 'Saved again.')),
  ],
  [
    'a save that deletes first',
    'note.md',
    async (path) => (rmSync(at(path)), await alice.indexed(), alice.write(path, 'Anew.')),
  ],
  ['a copy', 'note copy.md', (path, to) => cpSync(at(path), at(to))],
  [
    'a rename with an edit, as git makes it',
    'other.md',
    (path, to) => (rmSync(at(path)), alice.write(to, `The note that began as ${path}. Edited.`)),
  ],
])('a private note in a shared folder stays private through %s', async (folder, name, change) => {
  await labelled(`${folder}/note.md`, 'private');
  alice.write(`${folder}/neighbour.md`, 'The bins go out on Monday.');
  await alice.indexed();
  await change(`${folder}/note.md`, `${folder}/${name}`);
  expect([await labelOf(`${folder}/${name}`), await labelOf(`${folder}/neighbour.md`)]).toEqual([
    'private',
    'friends',
  ]);
});

test('a looser label follows a rename and a save, but not a move, and does not stay for the next file', async () => {
  await labelled('open/poem.md', 'public');
  alice.write('open/poem.tmp', 'A saved poem.');
  move('open/poem.tmp', 'open/poem.md');
  expect(await labelOf('open/poem.md')).toBe('public');
  move('open/poem.md', 'open/verse.md');
  expect(await labelOf('open/verse.md')).toBe('public');
  alice.write('open/poem.md', 'Another text altogether.');
  move('open/verse.md', 'verse.md');
  expect([await labelOf('open/poem.md'), await labelOf('verse.md')]).toEqual(['friends', 'friends']);
});

test('a name with accents keeps its label whichever way they are encoded', async () => {
  const [composed, decomposed] = ['NFC', 'NFD'].map((form) => 'résumé/été.md'.normalize(form));
  alice.write(decomposed, 'A summer at the lighthouse.');
  await alice.call('label', { path: composed, sensitivity: 'private' });
  rmSync(at('résumé'.normalize('NFD')), { recursive: true });
  alice.write(composed, 'A summer at the lighthouse, as synced from another machine.');
  expect(await fileAt(composed)).toMatchObject({ state: 'indexed', sensitivity: 'private' });
});

test('hidden folders, backups and sync conflicts are ignored, each with its reason', async () => {
  const names = [
    '.obsidian/a.md',
    'a.md~',
    '#a.md#',
    'a.sync-conflict-20260101-101010-ABCDEFG.md',
    "a (Sam's conflicted copy 2026-01-01).md",
    'a.png',
  ];
  for (const name of [...names, 'conflict resolution.md']) alice.write(`mess/${name}`, 'Text.');
  const files = (await alice.indexed()).files.filter(({ path }) => path.startsWith('mess/'));
  expect(files.filter(({ state, reason }) => state === 'ignored' && reason)).toHaveLength(names.length);
  expect(files.filter(({ state }) => state === 'indexed')).toMatchObject([
    { path: 'mess/conflict resolution.md' },
  ]);
});

test('a private note and a private folder that are renamed while the node is off stay private', async () => {
  await labelled('off/one.md', 'private');
  alice.write('off/inner/two.md', 'The second.');
  await alice.call('label', { path: 'off/inner', sensitivity: 'private' });
  await alice.down();
  move('off/one.md', 'off/first.md');
  move('off/inner', 'off/within');
  alice.write('off/within/three.md', 'The third.');
  await alice.up();
  expect([await labelOf('off/first.md'), await labelOf('off/within/three.md')]).toEqual([
    'private',
    'private',
  ]);
});

test('a restart reads no unchanged file, and a lost index is built again', async () => {
  await alice.down();
  // Reading the file again would overwrite this.
  alice.withStore(({ documents }) => documents.update(documents.at('start.md').id, { reason: 'marker' }));
  await alice.up();
  expect((await fileAt('start.md')).reason).toBe('marker');
  await alice.down();
  rmSync(alice.home.index, { recursive: true });
  await alice.up();
  expect((await fileAt('start.md')).reason).toBeNull();
  expect(await sourcesFor('swifts')).toEqual(['birds/swift.md']);
});

test('indexing shows its progress, and questions are answered meanwhile', async () => {
  const prose = 'Plenty of words make a parser work for its living. '.repeat(400);
  for (let index = 0; index < 1500; index += 1) alice.write(`bulk/${index}.md`, `${index} ${prose}`);
  const progress = () => alice.call('vault.progress');
  await expect
    .poll(async () => (await progress()).waiting, { timeout: 30_000, interval: 10 })
    .toBeGreaterThan(0);
  expect(await sourcesFor('swifts')).toEqual(['birds/swift.md']);
  await alice.indexed();
  expect((await progress()).waiting).toBe(0);
});
