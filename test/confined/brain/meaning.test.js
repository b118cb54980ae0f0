import { describe, expect, test } from 'vitest';
import { compose } from '../../../src/policy/compose.ts';
import { joined } from '../../../src/policy/draft.ts';
import { encoders } from '../../support/models.js';
import { indexedFolder as folderWith } from '../vault/folder.js';

const models = await encoders();

const BOILER = `# Boiler

## Relighting
1. Turn the gas knob off.
2. Wait five minutes.
3. Hold the knob in and press the igniter.
4. Let go of the knob.

## Pressure
It should read 1.5 bar.`;

describe.each([
  ['keywords', {}],
  ['meaning', models],
])('by %s', (_by, used) => {
  const indexedFolder = (files) => folderWith(files, used);
  const answerFrom = async (files, question) => (await indexedFolder(files)).answer(question);

  test.each([
    ['a.md', '## Fine\n- Oats\n- Pears\n\n## Never give\n- Sesame\n- Honey', 'Never give:\n- Sesame'],
    ['a.md', '**Fine**\n- Oats\n\n**Never give**\n- Sesame\n- Honey', 'Never give:\n- Sesame'],
    ['a.md', '**Fine**\nOats\n**Never give**\nHoney\nSesame', 'Never give:\nSesame'],
    ['a.md', '- Fine\n  - Oats\n- Never give\n  - Honey\n  - Sesame', '- Never give\n  - Sesame'],
    ['a.md', '- Fine:\n- Oats\n- Never give:\n- Honey\n- Sesame', '- Never give:\n- Sesame'],
    [
      'a.md',
      '## Never give\n\n### Seeds\n\nSesame, in any form.',
      'Never give › Seeds: Sesame, in any form.',
    ],
    ['a.txt', 'Fine:\nOats\n\nNever give:\nHoney\nSesame', 'Never give:\nSesame'],
    ['a.txt', 'Fine\n• Oats\n\nNever give\n• Honey\n• Sesame', 'Never give\n- Sesame'],
    ['a.txt', 'FINE\nOats\n\nNEVER GIVE\nHoney\nSesame', 'NEVER GIVE:\nSesame'],
    ['Never give.md', 'Sesame, in any form.', 'Never give: Sesame, in any form.'],
  ])('in %s, %j keeps the item under what heads it', async (path, note, piece) => {
    const answer = await answerFrom({ [`Mia ${path}`]: note }, 'Can Mia have sesame?');
    expect(answer).toContain(piece);
    expect(answer).not.toMatch(/Oats|Honey|Fine/i);
  });

  test('a bold line heads its own list, and not the next', async () => {
    const note = '**Never give**\n- Sesame\n\nChores:\n- [x] Pay the plumber';
    expect(await answerFrom({ 'Home.md': note }, 'plumber')).toBe('Chores:\n- [x] Pay the plumber');
  });

  test('steps come whole, numbered and in order, and one step keeps its number', async () => {
    const { reply, answer } = await indexedFolder({ 'boiler.md': BOILER });
    expect(await reply('How do I relight the boiler?')).toEqual({
      type: 'summary',
      answer: `Boiler › Relighting:\n${BOILER.split('\n').slice(3, 7).join('\n')}`,
      sources: [{ path: 'boiler.md', line: 4, section: 'Boiler › Relighting' }],
    });
    expect(await answer('When is the igniter pressed?')).toBe(
      'Boiler › Relighting:\n3. Hold the knob in and press the igniter.',
    );
  });

  test('whatever the Brain picks, the order holds and a gap is marked', async () => {
    const { passages } = (await indexedFolder({ 'boiler.md': BOILER })).search('igniter');
    expect(
      joined(
        compose(passages, {
          picks: [
            [0, 3],
            [0, 0],
          ],
        }),
      ),
    ).toBe('Boiler › Relighting:\n1. Turn the gas knob off.\n[…]\n4. Let go of the knob.');
  });

  test('a list that does not fit stops at an item, and says so', async () => {
    const items = Array.from({ length: 90 }, (_, at) => `- Crate number ${at} of the apples`);
    const answer = await answerFrom(
      { 'a.md': `## Packing list\n${items.join('\n')}` },
      "What's on the packing list?",
    );
    expect(answer).toMatch(/^Packing list:\n- Crate number 0 [^]* apples\n\[…\]$/);
    expect(answer.length).toSatisfy((length) => length > 1100 && length <= 1200);
  });

  test('a plain answer stays within 400 characters, headings included', async () => {
    const note = `## ${'Long heading '.repeat(30)}\n\nThe kayak ${'x'.repeat(380)}.`;
    expect(await answerFrom({ 'a.md': note }, 'kayak')).toMatch(
      /^(?=.{300,400}$)Long heading.*: The kayak x+ \[…\]$/,
    );
  });

  test.each([
    ['The rehearsal is on ~~Tuesday~~ Friday.', 'When is the rehearsal?', 'The rehearsal is on Friday.'],
    ['The rehearsal is on <s>Tuesday</s> Friday.', 'When is the rehearsal?', 'The rehearsal is on Friday.'],
    ['- [x] Pay the plumber\n- [ ] Renew the passport', 'plumber', 'Jobs:\n- [x] Pay the plumber'],
    ['- DONE Pay the plumber\n- TODO Renew the passport', 'passport', 'Jobs:\n- [ ] Renew the passport'],
    [
      'Book the hall on [this page](https://hall.example.org/book).',
      'Where do I book the hall?',
      'Book the hall on this page (https://hall.example.org/book).',
    ],
    [
      'Book the hall as [my plan](private/divorce.md) says.',
      'book the hall',
      'Book the hall as my plan says.',
    ],
    [
      '| Day | Bin |\n|---|---|\n| Monday | Paper |\n| Friday | Glass |',
      'When is glass?',
      'Jobs:\nDay: Friday; Bin: Glass',
    ],
    ['~~Door code:~~ 4821 is gone', 'gone', 'Jobs: [redacted] is gone'],
  ])('%j answers %j', async (note, question, answer) => {
    expect(await answerFrom({ 'Jobs.md': note }, question)).toBe(answer);
  });

  test.each([
    '---\naliases: [Bobby]\ncity: Ghent\nwifi_password: tulip\nlayout: person\n---\nPlays the cello.',
    '+++\naliases = ["Bobby"]\ncity = "Ghent"\nwifi_password = "tulip"\n+++\nPlays the cello.',
    'alias:: Bobby\ncity:: Ghent\nwifi-password:: tulip\n\n- Plays the cello.',
  ])('the properties and names of %j find the note and answer from it', async (note) => {
    const { answer } = await indexedFolder({ 'Robert.md': note, 'Ann.md': 'Ann plays chess in the city.' });
    expect(await answer('Which city does Robert live in?')).toBe('Robert:\ncity: Ghent');
    expect(await answer('What does Bobby play?')).toContain('Plays the cello.');
    expect(await answer("Robert's wifi password")).toBe('Robert:\nwifi password: [redacted]');
    expect(await answer('layout')).toBeUndefined();
  });

  test('front matter that cannot be read names the line and the fix', async () => {
    const { files } = await indexedFolder({ 'a.md': '---\ntags: [a]\ntitle: Trip: Rome\n---\nText.' });
    expect(files[0]).toMatchObject({
      declared: 'private',
      reason: expect.stringMatching(/line 3\. .*quotes/),
    });
  });

  const CHANGED = 'Changed the water filter.';
  const DAYS = ['2026-03-02', '2026-11-20', ...Array.from({ length: 9 }, (_, at) => `2025-06-1${at}`)];

  test.each([
    ['names', Object.fromEntries(DAYS.map((day) => [`${day}.md`, CHANGED]))],
    [
      'properties',
      Object.fromEntries(DAYS.map((day, at) => [`log ${at}.md`, `---\ndate: ${day}\n---\n${CHANGED}`])),
    ],
    [
      'headings',
      {
        'log.md': DAYS.map((day) => `## ${new Date(day).toUTCString().slice(5, 16)}\n${CHANGED}`).join('\n'),
      },
    ],
  ])('dates in %s answer "last", "first" and a month', async (_, files) => {
    const { reply } = await indexedFolder(files);
    for (const [question, date] of [
      ['When was the water filter last changed?', '2026-11-20'],
      ['When was it last changed?', '2026-11-20'],
      ['When was the filter first changed?', '2025-06-10'],
      ['What was changed in March?', '2026-03-02'],
    ])
      expect(await reply(question), question).toMatchObject({
        answer: expect.stringContaining(`${CHANGED} (${date})`),
        sources: [{ date }],
      });
  });

  test('text from two notes is never run together', async () => {
    const { reply } = await indexedFolder({
      'Cabin.md': 'The spare key is under the pot.',
      'Flat.md': 'The spare key is under the mat.',
    });
    const { answer, sources } = await reply('Where is the spare key?');
    expect(
      answer
        .split('\n\n')
        .map((piece, at) => [piece, sources[at].path])
        .toSorted(),
    ).toEqual([
      ['Cabin: The spare key is under the pot.', 'Cabin.md'],
      ['Flat: The spare key is under the mat.', 'Flat.md'],
    ]);
  });

  test('a house guide gives only what answers', async () => {
    const { answer } = await indexedFolder({
      'guide.md': `# House guide

## Arriving
Park behind the barn, and not on the lane, since the farmer needs it for his tractor in the morning. The key is under the blue pot. Leave your shoes in the porch.

## Heating
The thermostat is in the hall. The heating takes about an hour to warm the house. Logs for the stove are in the shed.

## Leaving
Check-out is at 11. Put the key back where you found it. The bins go out on Tuesday.`,
    });
    expect(await answer('Where is the thermostat?')).toBe(
      'House guide › Heating: The thermostat is in the hall.',
    );
    expect(await answer('When do the bins go out?')).toBe(
      'House guide › Leaving: The bins go out on Tuesday.',
    );
    expect(await answer('Where can I park?')).toMatch(/^House guide › Arriving: Park behind[^.]*\.$/);
    expect(await answer('What time is check-out?')).toBe('House guide › Leaving: Check-out is at 11.');
  });
});
