import { expect, test } from 'vitest';
import { indexedFolder } from './folder.js';

test('documents out of scope change nothing in the result, not even a score', async () => {
  const shared = { 'a.md': 'The boat is red.', 'b.md': 'The old boat has a blue sail and a blue flag.' };
  const hidden = Object.fromEntries(
    Array.from({ length: 20 }, (_, number) => [
      `${number}.md`,
      'Das ist ein red boat, und die sail ist red.',
    ]),
  );
  const alone = await indexedFolder(shared);
  const among = await indexedFolder({ ...shared, ...hidden });
  expect(among.search('red boat sail', { documents: [1, 2], limit: 1 })).toEqual(
    alone.search('red boat sail', { limit: 1 }),
  );
  expect(among.search('red boat sail', { limit: 1 }).passages[0].document).toBeGreaterThan(2);
  expect(among.search('red boat', { documents: [] }).passages).toEqual([]);
});

test('a search leaves nothing behind for the next one', async () => {
  const { search } = await indexedFolder({
    'a.md': 'The boat is red.',
    'b.md': 'The red boat is a red ketch.',
  });
  const first = search('red boat', { documents: [1] });
  expect(search('red ketch').passages[0].document).toBe(2);
  expect(search('red boat', { documents: [1] })).toEqual(first);
});

test('a passage far behind the best one is given only to a search with a limit', async () => {
  const { found } = await indexedFolder({ 'a.md': 'The red boat has a sail.', 'b.md': 'The door is red.' });
  expect(found('red boat sail')).toEqual(['The red boat has a sail.']);
  expect(found('red boat sail', { limit: 2 })).toHaveLength(2);
});

test.each([
  '"boat',
  'boat*',
  'NOT boat',
  'terms:boat',
  'NEAR(boat sail, 2)',
  "boat'); DROP TABLE passages;--",
  '^boat\0',
])('search syntax in %j stays plain words', async (question) => {
  const { found } = await indexedFolder({ 'a.md': 'The boat is red.', 'b.md': 'Nothing else.' });
  expect(found(question)).toEqual(['The boat is red.']);
  expect(found('*" (')).toEqual([]);
});

test.each([
  ['我的猫很胖', '猫'],
  ['The ofﬁce is shut.', 'office'],
  ['Le cafe\u0301 est fermé.', 'CAFÉ'],
  ['Die Häuser stehen an der Straße.', 'Haus'],
  ['Die Häuser stehen an der Straße.', 'strasse'],
  ['Die Geburtstagsfeier ist am Montag.', 'Geburtstag'],
  ['Das ist die Monatsmiete für den Mai.', 'Miete'],
  ['Das ist die Miete für den Mai.', 'Monatsmiete'],
  ['We bought it.', 'buy'],
  ['She was running late.', 'runs'],
  ['The Wi-Fi is slow.', 'wifi'],
  ['Мы не видели эти книги.', 'книга'],
  ['แมวของฉันอ้วนมาก', 'แมว'],
  ['고양이가 뚱뚱하다', '고양이'],
])('%s is found with %s', async (text, question) => {
  const { found } = await indexedFolder({ 'a.md': text, 'b.md': 'Nothing else.' });
  expect(found(question)).toEqual([text.normalize()]);
});

test('Markdown becomes prose with true line numbers', async () => {
  const note = [
    '# Trip',
    '',
    'We take the **night** [train](https://example.org) to [[Oslo|the capital]], which leaves',
    'late. See [[packing list]] &amp; <b>more</b>.',
    '',
    '- [ ] buy `List<String>` stamps',
    '',
    '| Day | Town |',
    '|---|---|',
    '| Monday | Bergen |',
    '',
    '```sh',
    'book --seat 4',
    '```',
  ];
  const { sentences } = await indexedFolder({ 'a.md': note.join('\r\n') });
  expect(sentences('trip')).toMatchObject([
    { text: 'We take the night train to the capital, which leaves late.', line: 3 },
    { text: 'See packing list & more.', line: 4 },
    { text: 'buy List<String> stamps', line: 6, marker: '- [ ] ' },
    { text: 'Day: Monday; Town: Bergen', line: 10 },
    { text: 'book --seat 4', line: 13 },
  ]);
});

test('a file name is a title, and a lone heading is a sentence', async () => {
  const { found } = await indexedFolder({ 'trips/summer_holiday.md': '# Leave on Friday' });
  expect(found('holiday')).toEqual(['Leave on Friday']);
});
