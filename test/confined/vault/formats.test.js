import { statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { inReadingOrder } from '../../../src/confined/vault/formats/pdf.ts';
import { FILE_LIMITS } from '../../../src/confined/vault/limits.ts';
import { fileStamp } from '../../../src/system/file-stamp.ts';
import { docx, paragraph, pdf, run, table } from './files.js';
import { indexedFolder } from './folder.js';

test('a page gives its text on true lines, and what it hides to the owner alone', async () => {
  const page = `<meta charset="windows-1252"><style>.aside { display: none }</style>
<p>The café rent is
<b>900</b>.
The rent is due. <!-- rent 751 --></p><script>rent = 752</script>
<p hidden>rent 753</p><p style="display:none">rent 754</p><p class="aside">rent 755</p>
<table><tr><th>Item<th>Rent<tr><td>Garage<td>40<tr hidden><td>Shed<td>756</table>`;
  const { sentences, found } = await indexedFolder({ 'flat.html': Buffer.from(page, 'latin1') });
  expect(sentences('rent')).toMatchObject([
    { text: 'The café rent is 900.', line: 2 },
    { text: 'The rent is due.', line: 4 },
    { text: 'Item: Garage; Rent: 40', line: 6 },
  ]);
  expect(found('rent', { view: 'owner' }).join().match(/75\d/g)).toEqual(['751', '753', '754', '755', '756']);
});

test.each([
  ['commas', 'site,password,note\nbank,plain old words,"two\nlines"\nshop,tulip,none', 2],
  ['tabs', 'site\tpassword\tnote\r\nbank\tplain old words\t"two\r\nlines"\r\nshop\ttulip\tnone', 2],
  ['a title', 'sep=;\n-;;\n\nsite;password;note\nbank;plain old words;"two\nlines"\nshop;tulip;none', 5],
])('rows with %s keep their headers and lose their passwords', async (_name, text, line) => {
  const { sentences } = await indexedFolder({ 'logins.csv': text });
  expect(sentences('bank')).toMatchObject([
    { text: expect.stringMatching(/^site: bank; note: two lines; password: \[redacted]$/), line },
    { text: expect.stringMatching(/^site: shop; note: none; password: \[redacted]$/), line: line + 2 },
  ]);
});

test("a Word document's tables and notes are found, and its review marks stay with the owner", async () => {
  const file = docx(
    paragraph(
      run('The ofﬁce rent is due.'),
      '<w:r><w:footnoteReference w:id="1"/><w:endnoteReference w:id="1"/></w:r>',
      '<w:del><w:r><w:delText>751</w:delText><w:footnoteReference w:id="2"/></w:r></w:del>',
      run('752', '<w:vanish/>'),
      run(' 753', '<w:rStyle w:val="Quiet"/>'),
    ) + table(['Item', 'Cost'], ['Garage', '40']),
    {
      styles: '<w:style w:styleId="Quiet"><w:rPr><w:vanish/></w:rPr></w:style>',
      footnotes: `<w:footnote w:id="1">${paragraph(run('It is 900.'))}</w:footnote><w:footnote w:id="2">${paragraph(run('754'))}</w:footnote>`,
      endnotes: `<w:endnote w:id="1">${paragraph(run('Paid monthly.'))}</w:endnote>`,
      comments: `<w:comment>${paragraph(run('755'))}</w:comment>`,
    },
  );
  const { found } = await indexedFolder({ 'flat.docx': file });
  expect(found('office').slice(1)).toEqual(['Item: Garage; Cost: 40', 'It is 900.', 'Paid monthly.']);
  expect(found('office').join()).not.toMatch(/75\d/);
  expect(found('office', { view: 'owner' }).join().match(/75\d/g)).toEqual(['752', '753', '754', '755']);
});

const RENDERED_BREAK = '<w:r><w:lastRenderedPageBreak/></w:r>';
const TYPED_BREAK = '<w:r><w:br w:type="page"/></w:r>';
const boat = (...before) => paragraph(...before, run('A boat.'));
const section = (type) => `<w:sectPr><w:type w:val="${type}"/></w:sectPr>`;

test.each([
  ['breaks that Word recorded', boat() + boat(RENDERED_BREAK) + boat(), 'page', [1, 2, 2]],
  [
    'a break that is typed and recorded',
    boat() + paragraph(TYPED_BREAK) + boat(RENDERED_BREAK),
    'page',
    [1, 2],
  ],
  [
    'typed breaks',
    boat() + boat(TYPED_BREAK) + boat('<w:pPr><w:pageBreakBefore/></w:pPr>'),
    'page',
    [1, 2, 3],
  ],
  [
    'sections',
    boat(`<w:pPr>${section('nextPage')}</w:pPr>`) +
      boat(`<w:pPr>${section('continuous')}</w:pPr>`) +
      boat() +
      section('nextPage'),
    'page',
    [1, 1, 2],
  ],
  [
    'a row across two pages',
    `<w:tbl><w:tr>${`<w:tc>${paragraph(run('1'), RENDERED_BREAK, run('2'))}</w:tc>`.repeat(2)}</w:tr></w:tbl>${boat()}`,
    'page',
    [2],
  ],
  [
    'no breaks',
    paragraph(run('A boat.'), '<w:r><w:br/></w:r>', run('The boat.')) + table(['A boat.']),
    'line',
    [1, 1, 2],
  ],
  ['too few breaks', paragraph(run('word '.repeat(900))) + paragraph(TYPED_BREAK) + boat(), 'line', [3]],
])("a Word document with %s gives each sentence's place", async (_name, body, unit, places) => {
  const { sentences } = await indexedFolder({ 'log.docx': docx(body) });
  const found = sentences('boat').filter(({ text }) => text.includes('boat'));
  expect(found).toMatchObject(places.map((place) => ({ text: expect.any(String), [unit]: place })));
});

test('a footnote is on the page that refers to it', async () => {
  const body =
    boat() + boat(RENDERED_BREAK, '<w:r><w:footnoteReference w:id="1"/></w:r>') + boat(RENDERED_BREAK);
  const footnotes = `<w:footnote w:id="1">${paragraph(run('It is red.'))}</w:footnote>`;
  const { sentences } = await indexedFolder({ 'log.docx': docx(body, { footnotes }) });
  expect(sentences('red')).toContainEqual(expect.objectContaining({ text: 'It is red.', page: 2 }));
});

test("a PDF's lines are joined into sentences, column by column, with their page", async () => {
  const file = await pdf((document) => {
    document.text('A cover.').addPage();
    document
      .text('The harbour office opens its regis-', 50, 100)
      .text('The harbour boats leave at noon and', 320, 100);
    document
      .text('ter to all visitors on Mondays.', 50, 114)
      .text('come back before it gets dark.', 320, 114);
  });
  const { sentences } = await indexedFolder({ 'guide.pdf': file });
  expect(sentences('harbour').slice(-2)).toMatchObject([
    { text: 'The harbour office opens its register to all visitors on Mondays.', page: 2 },
    { text: 'The harbour boats leave at noon and come back before it gets dark.', page: 2 },
  ]);
});

test('right-to-left text that is drawn from the left is put in reading order', () => {
  const read = (...texts) =>
    inReadingOrder(texts.map((text, left) => ({ text, left, right: left + 1, baseline: 0, size: 10 })))
      .map(({ text }) => text)
      .join('');
  expect(read('ت', 'ي', 'ب', ' ', '9', '00', ' ', 'ي', 'ف')).toBe('في 900 بيت');
  expect(read('The word ', 'ت', 'ي', 'ب', ' ', 'means house.')).toBe('The word بيت means house.');
});

test('a PDF table with an empty cell keeps its first row', async () => {
  const file = await pdf((document) => {
    const rows = [
      ['Vessel', 'Berth', 'Fee'],
      ['Dinghy', '', '40'],
      ['Yacht', 'North', '90'],
    ];
    for (const [row, cells] of rows.entries())
      for (const [column, cell] of cells.entries()) document.text(cell, 50 + column * 150, 100 + row * 14);
  });
  const { found } = await indexedFolder({ 'fees.pdf': file });
  expect(found('vessel')).toEqual(['Vessel; Berth; Fee', 'Dinghy; 40', 'Yacht; North; 90']);
});

test.each([
  ['accents.md', 'Contraseña: tulip'.normalize('NFD')],
  ['hyphen.txt', 'pass\u00adword: tulip'],
  ['hyphen.html', '<p>pass&shy;word: tulip'],
  ['attribute.html', '<style>[data-mine="1"] { display: none }</style><p data-mine=1>tulip'],
  ['link.md', 'It is red.\n[comment]: <> (tulip)'],
  ['critic.md', 'It is red. {>> tulip <<}'],
  ['element.md', 'It is red. <span style="display:none">tulip</span>'],
  ['nested.md', '<div hidden><div>It is red.</div>\n\ntulip</div>'],
  ['table.md', '| Password | Notes |\n|-|-|\n| tulip | old |'],
])('%s tells its secret to the owner alone', async (path, text) => {
  const { found } = await indexedFolder({ [path]: text });
  expect(found('tulip')).toEqual([]);
  expect(found('tulip', { view: 'owner' }).join()).toContain('tulip');
});

test('a label counts in every format', async () => {
  const { files } = await indexedFolder({
    'meta.html': '<meta content="Private" name="sensitivity"><p>Boat',
    'typed.html': '<p><b>Sensitivity:</b> private</p>',
    'typed.csv': 'sensitivity: private,\na,b\n1,2',
    'cells.csv': 'sensitivity,private\na,b',
    'typed.docx': docx(paragraph(run('Sensi'), run('tivity: private'))),
    'typed.pdf': await pdf((document) => document.text('Boat\nsensitivity: private')),
    'none.html': '<p>Boat',
  });
  expect(files.map(({ state }) => state)).toEqual(Array(7).fill('indexed'));
  expect(files.map(({ declared }) => declared)).toEqual([...Array(6).fill('private'), undefined]);
});

test('a PDF or Word document that fails gives its reason and declares nothing', async () => {
  const cases = {
    'locked.pdf': [
      await pdf((document) => document.text('Boat'), { userPassword: 'x' }),
      'password protected',
    ],
    'locked.docx': [
      Buffer.concat([Buffer.from('d0cf11e0', 'hex'), Buffer.from('EncryptedPackage', 'utf16le')]),
      'password protected',
    ],
    'bomb.docx': [docx(' '.repeat(FILE_LIMITS.unzippedBytes)), 'unpacks to more than 32 MiB'],
  };
  const { files } = await indexedFolder(
    Object.fromEntries(Object.entries(cases).map(([path, [bytes]]) => [path, bytes])),
  );
  expect(files.map(({ state, reason, declared }) => [state, reason, declared])).toEqual(
    Object.values(cases).map(([, reason]) => ['failed', expect.stringContaining(reason), undefined]),
  );
});

test('examining reports what it found, and claims no more than it read', async () => {
  const { vault, folders } = await indexedFolder({
    'a.html': '<p>Rent <!-- 750 -->',
    'a.csv': 'site,password\nbank,tulip',
    'a.docx': docx(paragraph(run('password: hunter2'), run('750', '<w:vanish/>'))),
    'a.pdf': 'not a PDF',
  });
  const findings = async (path) =>
    (await vault.examine({ path, stamp: fileStamp(statSync(join(folders.vault, path), { bigint: true })) }))
      .findings;
  expect(await findings('a.html')).toMatchObject({ isExamined: true, hasHiddenComments: true });
  expect(await findings('a.csv')).toMatchObject({ isExamined: true, sensitive: [{ count: 1 }] });
  expect(await findings('a.docx')).toMatchObject({
    isExamined: false,
    hasHiddenComments: true,
    sensitive: [{ count: 1 }],
  });
  expect(await findings('a.pdf')).toMatchObject({ isExamined: false, sensitive: [] });
});
