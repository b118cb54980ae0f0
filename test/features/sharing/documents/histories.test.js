// The real list of documents and Vault handlers in one process, over generated histories of a folder.
import { mkdirSync, readdirSync, readFileSync, renameSync, statSync } from 'node:fs';
import { join } from 'node:path';
import * as fc from 'fast-check';
import { expect, test } from 'vitest';
import { Restrictions } from '../../../../src/features/sharing/documents/restrictions.ts';
import { Shelf } from './shelf.js';
import { SEEDED } from '../../../policy/arbitraries.js';

const sentences = (word, note) =>
  Array.from(
    { length: 6 },
    (_, at) => `The ${word} ${note}x${at} lies by gate ${note}y${at} since ${note}z${at}.`,
  );
const note = (word, name) => `${sentences(word, name).join('\n')}\n`;
const FILES = {
  'plan.md': note('secret', 'p'),
  'health/a.md': note('secret', 'a'),
  'health/old/b.md': note('secret', 'b'),
  'denied/c.md': note('secret', 'c'),
  'open/d.md': note('picnic', 'd'),
  'e.md': note('picnic', 'e'),
};

function entries(shelf, isFolder) {
  return readdirSync(shelf.vault, { recursive: true })
    .filter(
      (path) => !path.startsWith('kept') && statSync(join(shelf.vault, path)).isDirectory() === isFolder,
    )
    .toSorted();
}

/** Each takes a file, a folder to put things in, a name that is not in use, and a number. */
const STEPS = {
  rename: (shelf, { file, name }) => shelf.move(file, join(file, '..', `${name}.md`)),
  move: (shelf, { file, into, name }) => shelf.move(file, join(into, `${name}.md`)),
  copy: (shelf, { file, into, name }) => shelf.copy(file, join(into, `${name}.txt`)),
  overwrite: (shelf, { file, other }) => file !== other && shelf.copy(file, other),
  delete: (shelf, { file, other }) => file !== other && shelf.remove(file),
  'move and edit': (shelf, { file, into, name }) => {
    shelf.write(join(into, `${name}.md`), `${readFileSync(shelf.at(file))}\nAdded ${name}.`);
    shelf.remove(file);
  },
  'replace a line': (shelf, { file, name, number }) => {
    const lines = readFileSync(shelf.at(file), 'utf8').split('\n');
    shelf.write(file, lines.with(number % lines.length, `Changed ${name}.`).join('\n'));
  },
  'copy a line': (shelf, { file, into, name, number }) => {
    const lines = readFileSync(shelf.at(file), 'utf8').split('\n');
    shelf.write(join(into, `${name}.md`), lines[number % lines.length]);
  },
  'move a folder': (shelf, { folder, name }) => folder && shelf.move(folder, `${name}/inner`),
  'rename a folder': (shelf, { folder, name }) => folder && shelf.move(folder, join(folder, '..', name)),
  'copy and delete a folder': (shelf, { folder, name }) =>
    folder && (shelf.copy(folder, name), shelf.remove(folder)),
  async absence(shelf, { name }) {
    renameSync(shelf.vault, join(shelf.root, name));
    mkdirSync(shelf.vault);
    await shelf.status();
    shelf.copy(`../${name}`, '.');
  },
  restore: (shelf, { into, name, number }) =>
    shelf.write(join(into, `${name}.md`), Object.values(FILES)[number % 6]),
  'a look that a crash cuts short': (shelf, { number }) => shelf.crashAfter(number % 8),
  restart: (shelf) => shelf.restart(),
  'label the vault again': (shelf) => shelf.label('.', 'friends'),
};

const histories = fc.array(
  fc.record({
    step: fc.constantFrom(...Object.keys(STEPS)),
    picks: fc.tuple(fc.nat(50), fc.nat(50), fc.nat(50)),
    isSeen: fc.boolean(),
  }),
  { minLength: 4, maxLength: 14, size: 'max' },
);

test('no sentence of a private note reaches a friend, whatever becomes of the files', async () => {
  const property = fc.asyncProperty(histories, fc.boolean(), async (history, isWatching) => {
    const labels = { '.': 'friends', 'plan.md': 'private', health: 'private', open: 'public' };
    const shelf = await Shelf.with({ ...FILES, 'kept.md': note('picnic', 'k') }, labels);
    const denial = {
      effect: 'deny',
      kind: 'read',
      pattern: 'denied',
      subject: 'bob',
      expires: null,
      overrides: [],
    };
    shelf.store.rules.add(denial, 'owner');
    shelf.isWatching = isWatching;
    shelf.onJob = () => expect(shelf.found('secret')).toEqual([]);
    try {
      for (const [at, { step, picks, isSeen }] of history.entries()) {
        const [files, folders] = [entries(shelf, false), entries(shelf, true)];
        const pick = (from, which) => from[picks[which] % from.length];
        const chosen = { file: pick(files, 0), other: pick(files, 1), folder: pick(folders, 0) };
        await STEPS[step](shelf, {
          ...chosen,
          into: pick(['.', 'new', ...folders], 1),
          name: `n${at}`,
          number: picks[2],
        });
        if (!isSeen && at < history.length - 1) continue;
        await shelf.status();
        shelf.onJob();
        const view = new Restrictions(shelf.store);
        expect(shelf.store.sketches.all().filter((each) => each.compared !== view.of(each).key)).toEqual([]);
        expect(shelf.found('picnic')).toEqual(expect.arrayContaining(sentences('picnic', 'k')));
      }
    } finally {
      shelf.close();
    }
  });
  await fc.assert(property, { ...SEEDED, numRuns: 40 });
});
