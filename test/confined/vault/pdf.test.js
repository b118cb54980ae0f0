import { expect, test } from 'vitest';
import { readPdf } from '../../../src/confined/vault/formats/pdf.ts';
import { pdf } from './files.js';
import { indexedFolder } from './folder.js';

const blocksOf = async (draw) =>
  (await readPdf(await pdf(draw))).visible.map(({ kind, depth, text }) => `${kind}${depth ?? ''} ${text}`);

/** pdfkit's own methods cannot say all that a field may. */
function field(document, x, y, entries, width = 120) {
  const strings = ['T', 'TU', ...(entries.FT === 'Btn' ? [] : ['V'])].filter((key) => entries[key]);
  const texts = Object.fromEntries(strings.map((key) => [key, Object(entries[key])]));
  document.annotate(x, y - 2, width, 14, { Subtype: 'Widget', FT: 'Tx', F: 4, ...entries, ...texts });
}

function box(document, x, y, state, entries) {
  const look = document.ref({});
  look.end(' ');
  field(document, x, y, { FT: 'Btn', AP: { N: { [state]: look, Off: look } }, ...entries }, 10);
}

test('a form gives each value with its label, under its heading, and nothing that is concealed', async () => {
  const blocks = await blocksOf((document) => {
    document.fontSize(18).text('Child', 50, 40).fontSize(12);
    document.text('Name: ________________  Class: ______', 50, 80);
    field(document, 90, 80, { T: 'Text1', V: 'Mia Berg' }, 100);
    field(document, 240, 80, { T: 'Text2', V: '3b' });
    document.text('Home town', 50, 110);
    field(document, 50, 126, { T: 'Text3', V: 'Ghent' });
    field(document, 50, 170, { T: 'Text4', TU: 'Doctor', V: 'Dr Okafor' });
    field(document, 50, 200, { T: 'form[0].shoe_size[0]', V: '31' });
    field(document, 50, 220, { T: 'Empty' });
    field(document, 50, 240, { T: 'Entry', V: 'tulip', Ff: 1 << 13 });
    field(document, 50, 260, { T: 'Score', V: 'daisy', F: 2 });
    document.note(300, 260, 20, 20, 'poppy');
    document.fontSize(18).text('Trip', 50, 300).fontSize(12);
    document.text('May swim', 66, 340).text('May ride', 66, 360);
    box(document, 50, 340, 'Yes', { T: 'Box1', V: 'Yes' });
    box(document, 50, 360, 'Yes', { T: 'Box2', V: 'Off' });
    document.text('Lunch:', 50, 380).text('Fish', 116, 380).text('Pasta', 176, 380);
    box(document, 100, 380, 'A', { T: 'Group', Ff: 1 << 15, V: 'B' });
    box(document, 160, 380, 'B', { T: 'Group', Ff: 1 << 15, V: 'B' });
    document.text('Bus', 50, 400);
    field(document, 100, 400, { T: 'List', FT: 'Ch', V: 'n', Opt: [[Object('n'), Object('North line')]] });
  });
  expect(blocks).toEqual([
    'heading1 Child',
    'property Name: Mia Berg',
    'property Class: 3b',
    'property Home town: Ghent',
    'property Doctor: Dr Okafor',
    'property shoe size: 31',
    'heading1 Trip',
    'property May swim: checked',
    'property May ride: not checked',
    'property Lunch: Pasta',
    'property Bus: North line',
  ]);
});

test.each([
  ['printed beside it', 'Password', { T: 'Text1', TU: 'Your word' }],
  ['in its name', 'Your word', { T: 'password' }],
])('a secret in a form is known by the label that is %s', async (_, printed, entries) => {
  const file = await pdf((document) =>
    field(document.text(printed, 50, 80), 150, 80, { ...entries, V: 'tulip' }),
  );
  const { found } = await indexedFolder({ 'form.pdf': file });
  expect(found('word', { view: 'owner' }).join()).toContain('tulip');
  expect(found('word').join()).toMatch(/word: \[redacted/);
});

test('larger and bold lines head what follows, items stand alone, and a link keeps its address', async () => {
  const blocks = await blocksOf((document) => {
    document.fontSize(20).text('Food').fontSize(12);
    document.font('Helvetica-Bold').text('Never give').font('Helvetica');
    for (const [at, item] of ['Sesame', 'Honey'].entries())
      document.text('•', 72, 130 + at * 14).text(item, 100, 130 + at * 14);
    document.text('1.', 72, 170).text('Wash the pears in cold running water', 100, 170);
    document.text('2.', 72, 184).text('Cut them into very thin slices', 100, 184);
    document.text('Book lunch on ', 72, 220, { continued: true });
    document.text('this page', { link: 'https://school.example.org/lunch', continued: true });
    document.text(' by Monday.', { link: null });
    document.fontSize(20).text('Closed on Fridays', 72, 260);
  });
  expect(blocks).toEqual([
    'heading1 Food',
    'heading2 Never give',
    'prose • Sesame',
    'prose • Honey',
    'prose 1. Wash the pears in cold running water',
    'prose 2. Cut them into very thin slices',
    'prose Book lunch on this page (https://school.example.org/lunch) by Monday.',
    'prose Closed on Fridays',
  ]);
});
