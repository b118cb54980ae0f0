import { expect, onTestFinished, test } from 'vitest';
import { Shelf } from './shelf.js';

const GUIDE =
  'The door code is 4821. The bins go out on Monday night. The boiler is behind the pantry door.\n';
const OFFICE =
  'The office door code is 7733. Marta keeps the spare badges in the second drawer of her desk.\n';
const FRESH = 'The gate code is 9056. Please water the tomatoes every evening in summer.\n';

async function openHouse({ path = 'house', labels = { work: 'friends' } } = {}) {
  const shelf = await Shelf.with({ 'house/guide.md': GUIDE, 'work/office.md': OFFICE }, labels);
  onTestFinished(() => shelf.close());
  await shelf.label(path, 'friends', true);
  return shelf;
}
const openIn = async (shelf) =>
  Object.values(await shelf.status()).flatMap(({ path, open }) => (open ? path : []));

test('edits, new notes, renames, absences and restarts keep a folder open', async () => {
  const shelf = await openHouse();
  shelf.copy('house/guide.md', 'backup.md');
  await shelf.status();
  shelf.write('house/guide.md', GUIDE.replace('4821', '1199'));
  shelf.write('house/garden.md', FRESH);
  expect(await openIn(shelf)).toEqual(['house/garden.md', 'house/guide.md']);
  shelf.move('house', 'home');
  await shelf.status();
  shelf.remove('home/garden.md');
  await shelf.status();
  shelf.restart();
  shelf.write('home/garden.md', FRESH);
  shelf.move('home/guide.md', 'home/old/guide.md');
  expect(await openIn(shelf)).toEqual(['home/garden.md', 'home/old/guide.md']);
});

const ARRIVALS = {
  moved: (shelf) => shelf.move('work/office.md', 'house/in/office.md'),
  'moved with its folder': (shelf) => shelf.move('work', 'house/in'),
  copied: (shelf) => shelf.copy('work/office.md', 'house/in/office.md'),
  'copied and edited': (shelf) => shelf.write('house/in/office.md', `${OFFICE}Be nice.\n`),
  'copied and deleted': (shelf) => (shelf.write('house/in/office.md', OFFICE), shelf.remove('work')),
};

test.each(
  Object.keys(ARRIVALS).flatMap((how) => ['unlabelled', 'friends', 'trusted'].map((from) => [how, from])),
)('a note %s from a place that is %s is not open until it is labelled', async (how, from) => {
  const shelf = await openHouse({ labels: from === 'unlabelled' ? {} : { work: from } });
  ARRIVALS[how](shelf);
  expect(await openIn(shelf)).toEqual(['house/guide.md']);
  expect((await shelf.status())['house/in/office.md'].reason).toContain('not open');
  await shelf.label('house/in/office.md', 'friends', true);
  expect(await openIn(shelf)).toEqual(['house/guide.md', 'house/in/office.md']);
});

test('opening the folder again does not open a note that follows a restriction', async () => {
  const shelf = await openHouse({ labels: { work: 'trusted' } });
  shelf.move('work/office.md', 'house/office.md');
  await shelf.label('house', 'friends', true);
  expect(await openIn(shelf)).toEqual(['house/guide.md']);
});

const SUCCESSORS = {
  'moved over it': (shelf) => shelf.move('work/office.md', 'house/guide.md'),
  'copied over it': (shelf) => shelf.write('house/guide.md', OFFICE),
  'written after its folder had gone': async (shelf) => {
    shelf.remove('house');
    await shelf.status();
    shelf.write('house/guide.md', FRESH);
  },
};

test.each(Object.keys(SUCCESSORS).flatMap((how) => ['house', 'house/guide.md'].map((path) => [path, how])))(
  'the open label of %s does not pass to a text that is %s',
  async (path, how) => {
    const shelf = await openHouse({ path, labels: { '.': 'friends' } });
    expect(await openIn(shelf)).toEqual(['house/guide.md']);
    await SUCCESSORS[how](shelf);
    expect(await openIn(shelf)).toEqual([]);
  },
);

test.each([
  ['the same label without --open', (shelf) => shelf.label('house', 'friends')],
  ['a nearer label', (shelf) => shelf.label('house/guide.md', 'friends')],
  ["an agent's label", (shelf) => shelf.store.labels.set('house', 'friends', 'agent')],
  [
    'its own front matter',
    (shelf) => shelf.write('house/guide.md', `---\nsensitivity: trusted\n---\n${GUIDE}`),
  ],
])('%s closes it', async (_what, close) => {
  const shelf = await openHouse();
  await close(shelf);
  expect(await openIn(shelf)).toEqual([]);
});
