import { expect, test } from 'vitest';
import { FILE_LIMITS } from '../../../src/confined/vault/limits.ts';
import { docx, paragraph, run, table } from './files.js';
import { indexedFolder } from './folder.js';
import { read, zip } from './readers.js';

const styled = (style, text) => paragraph(`<w:pPr><w:pStyle w:val="${style}"/></w:pPr>`, run(text));
const item = (list, level, text) =>
  paragraph(
    `<w:pPr><w:numPr><w:ilvl w:val="${level}"/><w:numId w:val="${list}"/></w:numPr></w:pPr>`,
    run(text),
  );
const level = (at, format, text) =>
  `<w:lvl w:ilvl="${at}"><w:start w:val="1"/><w:numFmt w:val="${format}"/><w:lvlText w:val="${text}"/></w:lvl>`;

test('Word gives titles, headings, numbers, boxes, links and what is crossed out', async () => {
  const field = (type) => `<w:r><w:fldChar w:fldCharType="${type}"/></w:r>`;
  const body = [
    styled('Titel', 'House'),
    styled('Kapitel', 'Boiler'),
    paragraph(run('Never ', '<w:b/>'), run('give', '<w:b/>')),
    item(1, 0, 'Turn'),
    styled('List', 'Wait.'),
    item(1, 1, 'Hold'),
    item(1, 0, 'Press'),
    item(2, 0, 'Again'),
    paragraph(
      `<w:sdt><w:sdtPr><w14:checkbox><w14:checked w14:val="1"/></w14:checkbox></w:sdtPr></w:sdt>`,
      run('Pay'),
    ),
    paragraph(run('☐ Renew')),
    paragraph(run('On '), run('Tues', '<w:dstrike/>'), run('day ', '<w:rStyle w:val="Old"/>'), run('Friday')),
    paragraph(
      field('begin'),
      '<w:r><w:instrText> HYPERLINK "https://hall.example.org" </w:instrText></w:r>',
      field('separate'),
      run('Book'),
      field('end'),
      run(' it'),
    ),
  ];
  const file = docx(body.join(''), {
    styles: `<w:style w:styleId="Titel"><w:name w:val="Title"/></w:style>
      <w:style w:styleId="Base"><w:pPr><w:outlineLvl w:val="1"/></w:pPr></w:style>
      <w:style w:styleId="Kapitel"><w:basedOn w:val="Base"/></w:style>
      <w:style w:styleId="List"><w:name w:val="List Paragraph"/></w:style>
      <w:style w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>`,
    numbering: `<w:abstractNum w:abstractNumId="0">${level(0, 'decimal', '%1.')}${level(1, 'lowerLetter', '%2)')}</w:abstractNum>
      <w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>
      <w:num w:numId="2"><w:abstractNumId w:val="0"/><w:lvlOverride w:ilvl="0"><w:startOverride w:val="1"/></w:lvlOverride></w:num>`,
  });
  expect((await read('a.docx', file)).shown).toEqual([
    '@title: House',
    '## Boiler',
    '**Never give**',
    '1. Turn',
    '  Wait.',
    '  a) Hold',
    '2. Press',
    '1. Again',
    '- [x] Pay',
    '- [ ] Renew',
    'On ~~Tuesday~~ Friday',
    'Book (https://hall.example.org) it',
  ]);
});

test('each value of a Word table with merged cells stands under its own label', async () => {
  const cell = (text, merge = '') => `<w:tc><w:tcPr>${merge}</w:tcPr>${paragraph(run(text))}</w:tc>`;
  const [top, below, wide] = ['<w:vMerge w:val="restart"/>', '<w:vMerge/>', '<w:gridSpan w:val="2"/>'];
  const rows = [
    [cell('Day', top), cell('Hours', wide)],
    [cell('', below), cell('From'), cell('To')],
    [cell('Monday', top), cell('9'), cell('12')],
    [cell('', below), cell('14'), cell('18')],
    [cell('Sunday'), cell('closed', wide)],
  ];
  const merged = `<w:tbl>${rows.map((row) => `<w:tr>${row.join('')}</w:tr>`).join('')}</w:tbl>`;
  const labels = table(['Name', 'Robert'], ['City', 'Ghent']) + table(['Boat:', 'Tern', 'Berth:', 'North']);
  expect((await read('a.docx', docx(merged + labels))).shown).toEqual([
    '| Day: Monday; Hours, From: 9; Hours, To: 12',
    '| Day: Monday; Hours, From: 14; Hours, To: 18',
    '| Day: Sunday; Hours, From / Hours, To: closed',
    '| Name: Robert',
    '| City: Ghent',
    '| Boat: Tern',
    '| Berth: North',
  ]);
});

const text = (place, words) => `<c r="${place}" t="inlineStr"><is><t>${words}</t></is></c>`;
const number = (place, value, style) => `<c r="${place}" s="${style}"><v>${value}</v></c>`;
const workbook = (sheet, settings = '') =>
  zip({
    'xl/workbook.xml': `<workbook>${settings}<sheet name="Fees" r:id="a"/><sheet name="Own" state="veryHidden" r:id="b"/></workbook>`,
    'xl/_rels/workbook.xml.rels':
      '<Relationship Id="a" Target="worksheets/a.xml"/><Relationship Id="b" Target="/xl/worksheets/b.xml"/>',
    'xl/sharedStrings.xml':
      '<si><r><rPr><strike/></rPr><t>Hut</t></r><r><t> Tent</t></r><rPh><t>tento</t></rPh></si>',
    'xl/styles.xml': `<numFmts><numFmt numFmtId="164" formatCode="&quot;€&quot;#,##0.00"/><numFmt numFmtId="165" formatCode=";;;"/></numFmts>
      <cellXfs><xf/><xf numFmtId="164"/><xf numFmtId="14"/><xf numFmtId="9"/><xf numFmtId="165"/></cellXfs>`,
    'xl/worksheets/a.xml': sheet,
    'xl/worksheets/_rels/a.xml.rels': '<Relationship Id="c" Target="../comments1.xml"/>',
    'xl/comments1.xml': '<comment ref="A2"><t>751</t></comment>',
    'xl/worksheets/b.xml': `<row r="1">${text('A1', '752')}</row>`,
  });

test('Excel gives values as shown, and hidden sheets, rows, columns and comments to the owner alone', async () => {
  const file = workbook(`<col min="5" max="5" hidden="1"/>
    <row r="1">${['Room', 'Fee', 'Since', 'Off', 'Cost'].map((name, at) => text(`${'ABCDE'[at]}1`, name)).join('')}</row>
    <row r="2"><c r="A2" t="s"><v>0</v></c>${number('B2', 1240.5, 1)}${number('C2', 46083, 2)}${number('E2', 753, 0)}</row>
    <row r="3">${number('B3', 755, 4)}${number('D3', 0.25, 3)}</row>
    <row r="4" hidden="1">${number('A4', 754, 0)}</row><mergeCell ref="A2:A3"/>`);
  const { shown, own } = await read('a.xlsx', file);
  expect(shown).toEqual([
    '# Fees',
    '| Room: ~~Hut~~ Tent; Fee: €1,240.50; Since: 2026-03-02',
    '| Room: ~~Hut~~ Tent; Off: 25%',
  ]);
  expect(own.match(/75\d/g).sort()).toEqual(['751', '752', '753', '754']);
});

test('Excel counts days from 1904 where it says so, and names formulas with no result', async () => {
  const sheet = `<row>${number('A1', 44621, 2)}<c r="B1"><f>1+1</f></c></row>`;
  const { shown, caveat } = await read('a.xlsx', workbook(sheet, '<workbookPr date1904="1"/>'));
  expect(shown).toEqual(['# Fees', '| 2026-03-02']);
  expect(caveat).toContain('no stored result');
});

const style = (family, name, properties) =>
  `<style:style style:family="${family}" style:name="${name}"><style:properties ${properties}/></style:style>`;
const p = (words) => `<text:p>${words}</text:p>`;

test('OpenDocument text gives its structure, and what it hides to the owner alone', async () => {
  const file = zip({
    'content.xml': `${style('text', 'Old', 'style:text-line-through-style="solid"')}${style('text', 'Quiet', 'text:display="none"')}
    <text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="1" style:num-suffix="."/></text:list-style>
    <office:text>
      <text:tracked-changes><text:changed-region text:id="c"><text:deletion>${p('751')}</text:deletion></text:changed-region></text:tracked-changes>
      <text:h text:outline-level="2">Boiler</text:h>
      ${p(`On <text:span text:style-name="Old">Tuesday</text:span> <text:a xlink:href="https://a.example">Friday</text:a><office:annotation>${p('752')}</office:annotation><text:span text:style-name="Quiet">753</text:span>`)}
      <text:section text:display="none">${p('754')}</text:section>
      ${p('<text:hidden-paragraph text:is-hidden="true"/>755')}
      <text:list text:style-name="L"><text:list-item>${p('Turn')}${p('Wait.')}<text:list><text:list-item>${p('☑ Hold')}</text:list-item></text:list></text:list-item></text:list>
      <text:list text:style-name="L" text:continue-numbering="true"><text:list-item>${p('Press')}</text:list-item></text:list>
    </office:text>`,
  });
  const { shown, own } = await read('a.odt', file);
  expect(shown).toEqual([
    '## Boiler',
    'On ~~Tuesday~~ Friday (https://a.example)',
    '1. Turn',
    '  Wait.',
    '  - [x] Hold',
    '2. Press',
  ]);
  expect(own.match(/75\d/g)).toHaveLength(5);
});

const cell = (words, more = '') => `<table:table-cell ${more}>${p(words)}</table:table-cell>`;
const row = (cells, more = '') =>
  `<table:table-row ${more}>${cells}<table:table-cell table:number-columns-repeated="16000"/></table:table-row>`;
const spreadsheet = (rows) =>
  zip({
    'content.xml': `${style('table', 'Own', 'table:display="false"')}<office:spreadsheet>
    <table:table table:name="Fees"><table:table-column table:number-columns-repeated="2"/><table:table-column table:visibility="collapse"/>${rows}</table:table>
    <table:table table:name="Own" table:style-name="Own">${row(cell('751'))}</table:table></office:spreadsheet>`,
  });

test('an OpenDocument sheet gives its rows, and what it hides to the owner alone', async () => {
  const rows = [
    row(cell('Room') + cell('Fee') + cell('Cost')),
    row(cell('Tent', 'table:number-rows-spanned="2"') + cell('€40') + cell('752')),
    row(
      `<table:covered-table-cell/><table:table-cell><office:annotation>${p('753')}</office:annotation>${p('€50')}</table:table-cell>`,
    ),
    row(cell('754'), 'table:visibility="filter"'),
    row('', 'table:number-rows-repeated="1048000"'),
  ];
  const { shown, own } = await read('a.ods', spreadsheet(rows.join('')));
  expect(shown).toEqual(['# Fees', '| Room: Tent; Fee: €40', '| Room: Tent; Fee: €50']);
  expect(own.match(/75\d/g)).toHaveLength(4);
});

test('RTF gives its structure in its code pages, and what it hides to the owner alone', async () => {
  const file = String.raw`{\rtf1\ansi\ansicpg1252{\fonttbl{\f0 Arial;}{\f1\fcharset134 Song;}}
{\stylesheet{\s1 heading 1;}{\*\cs2\v Quiet;}}{\info{\author Ann}}{\*\generator Pad;}
\pard\s1 Caf\'e9 {\f1\'b1\'b1}\u20140?\par
\pard On {\strike Tuesday} {\field{\*\fldinst{HYPERLINK "https://a.example"}}{\fldrslt Friday}}{\v 751}{\deleted 752}{\*\annotation 753\par}{\cs2 754}\par
{\listtext 1.\tab}\pard\ls1\ilvl0 Turn\par
\pard\li720 \bullet\tab Hold\
\trowd\trhdr\cellx1\cellx2\pard\intbl Room\cell Fee\cell\row
\trowd\clvmgf\cellx1\cellx2 Tent\cell 40\cell\row
\trowd\clvmrg\cellx1\cellx2\cell 50\cell\row\pard{\b The end}}`;
  const { shown, own } = await read('a.rtf', file);
  expect(shown).toEqual([
    '# Café 北京',
    'On ~~Tuesday~~ Friday (https://a.example)',
    '1. Turn',
    '  - Hold',
    '| Room: Tent; Fee: 40',
    '| Room: Tent; Fee: 50',
    '**The end**',
  ]);
  expect(own.match(/75\d/g)).toHaveLength(4);
});

test('a bad file fails alone, with its cause', async () => {
  const tooMuch = ' '.repeat(FILE_LIMITS.unzippedBytes + 1);
  const understated = zip({ 'content.xml': ' '.repeat(1_000_000) });
  understated.writeUInt32LE(10, understated.lastIndexOf('PK\x01\x02') + 24);
  const cases = {
    'bomb.xlsx': [zip({ 'xl/workbook.xml': tooMuch }), 'unpacks to more than 32 MiB'],
    'understated.odt': [understated, 'damaged'],
    'repeated.ods': [
      spreadsheet(row(cell('x'), 'table:number-rows-repeated="1000000"')),
      'more than 100,000',
    ],
    'locked.odt': [zip({ 'META-INF/manifest.xml': '<manifest:encryption-data/>' }), 'password protected'],
    'old.xlsx': [Buffer.from('d0cf11e0', 'hex'), 'old format'],
    'word.xlsx': [docx(''), 'no Excel workbook'],
    'cut.rtf': [String.raw`{\rtf1 {\b A`, 'incomplete'],
    'plain.rtf': ['Plain', 'not rich text'],
    'cut.enex': ['<en-export><note><content>A</content>', 'incomplete'],
    'plain.eml': ['Plain', 'not a mail'],
    'locked.eml': ['From: a@a.example\nContent-Type: multipart/encrypted; boundary=a\n\n', 'encrypted'],
  };
  const contents = Object.fromEntries(Object.entries(cases).map(([path, [bytes]]) => [path, bytes]));
  const { files } = await indexedFolder({ ...contents, 'good.rtf': String.raw`{\rtf1 A boat.}` });
  expect(files.pop().state).toBe('indexed');
  expect(files.map(({ state, reason }) => [state, reason])).toEqual(
    Object.values(cases).map(([, reason]) => ['failed', expect.stringContaining(reason)]),
  );
});
