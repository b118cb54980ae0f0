// What the list of documents learns from its watcher, against a walk of the whole folder.
import * as fs from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, onTestFinished, test } from 'vitest';
import { Documents } from '../../../../src/features/sharing/documents/documents.ts';
import { walkVault } from '../../../../src/features/sharing/documents/walk.ts';
import { openStore } from '../../../../src/store/store.ts';
import { unlessFailing } from '../../../../src/system/unless-failing.ts';
import { SEEDED } from '../../../policy/arbitraries.js';
import { Shelf } from './shelf.js';

/** Its Vault reads nothing, and says that all is well. */
function watched() {
  const { root, vault } = new Shelf();
  for (const folder of ['a/a', 'a/b', 'b']) fs.mkdirSync(join(vault, folder), { recursive: true });
  for (const file of ['x.md', 'a/x.md', 'a/b/x.md']) fs.writeFileSync(join(vault, file), file);
  const store = openStore(':memory:');
  const documents = new Documents(vault, store, { warn() {} });
  const call = async (_kind, { files = [] }) => ({
    documents: [],
    scanned: [],
    files: files.map(({ document }) => ({ document, state: 'indexed', hash: 'h', characters: 0 })),
  });
  documents.attach({ call });
  async function expectCurrent() {
    await documents.refresh();
    const walk = await walkVault(vault);
    const present = store.documents.all().filter(({ state }) => state !== 'gone');
    const files = present.map(({ path, diskPath, inode, stamp }) => [path, { path, diskPath, inode, stamp }]);
    expect(new Map(files)).toEqual(walk.files);
    expect(store.documents.folders()).toEqual(walk.folders);
    expect(new Set(documents.skipped)).toEqual(new Set(walk.skipped));
  }
  function close() {
    documents.detach();
    fs.rmSync(root, { recursive: true });
  }
  return { root, vault, store, documents, expectCurrent, close };
}

const STEPS = {
  write: (path) =>
    fs.lstatSync(path, { throwIfNoEntry: false })?.isSymbolicLink() || fs.appendFileSync(path, 'x'),
  folder: (path) => fs.mkdirSync(path, { recursive: true }),
  remove: (path) => fs.rmSync(path, { recursive: true }),
  move: fs.renameSync,
  symlink: (path, other) => fs.symlinkSync(path, other),
  // A link that the node cannot see is the last test's.
  link: (path, other) => other.includes('.hidden') || fs.linkSync(path, other),
  'take out and put back': (path, other, away) => (fs.renameSync(path, away), fs.renameSync(away, other)),
};
const name = fc.constantFrom('a', 'a', 'b', 'b', 'x.md', 'x.md', 'vault', '.hidden', '\u00e9', 'e\u0301');
const path = fc
  .tuple(fc.oneof(fc.constantFrom('.', 'a', 'a/b'), fc.constant('.'), name), name)
  .map((names) => join(...names));
const steps = fc.array(fc.tuple(fc.constantFrom(...Object.keys(STEPS)), path, path, fc.boolean()), {
  minLength: 40,
  maxLength: 60,
});

test('after any changes, the list is what a whole walk finds', async () => {
  const property = fc.asyncProperty(steps, async (history) => {
    const { root, vault, expectCurrent, close } = watched();
    try {
      await expectCurrent();
      for (const [at, [step, one, other, isSeen]] of history.entries()) {
        // Many steps are impossible, such as moving what is not there.
        unlessFailing(() => STEPS[step](join(vault, one), join(vault, other), join(root, `${at}`)));
        if (isSeen || step === 'link') await expectCurrent();
      }
      await expectCurrent();
    } finally {
      close();
    }
  });
  await fc.assert(property, { ...SEEDED, numRuns: 25, endOnFailure: true });
});

test('a change is found among more events than the kernel queues', async () => {
  const { vault, expectCurrent, close } = watched();
  onTestFinished(close);
  const noise = ['.one', '.two'].map((each) => fs.openSync(join(vault, each), 'w'));
  await expectCurrent();
  for (let at = 0; at < 17_000; at++) fs.writeSync(noise[at % 2], 'x');
  for (const file of noise) fs.closeSync(file);
  fs.rmSync(join(vault, 'a/b/x.md'));
  await expectCurrent();
});

test('a change that raises no event is found once its file is asked for', async () => {
  const { root, vault, store, documents, expectCurrent, close } = watched();
  onTestFinished(close);
  fs.linkSync(join(vault, 'x.md'), join(root, 'outside'));
  await expectCurrent();
  fs.appendFileSync(join(root, 'outside'), 'more');
  expect(documents.isUnchangedOnDisk(store.documents.at('x.md'))).toBe(false);
  await expectCurrent();
});

test('notes that a job did not reach are read soon after, with no event and no rescan', async () => {
  const shelf = await Shelf.with({});
  onTestFinished(() => shelf.close());
  shelf.write('ferry.md', 'The ferry leaves at seven.');
  let jobs = 0;
  const call = async (kind, input) =>
    kind === 'index' && ++jobs === 1 ? { files: [] } : shelf.handlers[kind](input);
  shelf.core.documents.attach({ call });
  await expect.poll(() => shelf.store.documents.at('ferry.md')?.state).toBe('indexed');
  expect(jobs).toBe(2);
});
