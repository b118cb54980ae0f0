import { DomUtils } from 'htmlparser2';
import { format, getFormatFromId } from 'numfmt';
import type { Block, Extract } from '../blocks.ts';
import { unreadable } from '../read-file.ts';
import { type Archive, openArchive, relationsOf } from './archive.ts';
import { type Cell, cellCounter, cellOf, MOST_COLUMNS_MERGED } from './grid.ts';
import { childAt, isOn, type MarkupElement, type MarkupNode, outermost } from './markup.ts';
import { type Look, paragraphOf, type Run } from './runs.ts';
import { readSheets, type Sheet } from './sheets.ts';

const TEXT_PART =
  /^xl\/(?:(?:worksheets\/|comments\/|_rels\/|worksheets\/_rels\/)?[^/]+\.xml(?:\.rels)?)(?<!calcChain\.xml)$/;
/** Excel shows these two as the reader's region does, so they get the form that no region misreads. */
const REGIONAL_FORMATS: Record<string, string> = { 14: 'yyyy-mm-dd', 22: 'yyyy-mm-dd hh:mm' };
const DAYS_FROM_1900_TO_1904 = 1462;
const UNCOMPUTED =
  'Some of its formulas have no stored result. Open it in a spreadsheet program and save it.';

interface Book {
  archive: Archive;
  strings: MarkupElement[];
  styles: { look: Look; pattern: string }[];
  isFrom1904: boolean;
  count: ReturnType<typeof cellCounter>;
  hasUncomputed: boolean;
}

/** Some programs give every element a prefix. */
function partOf(archive: Archive, path: string): MarkupNode[] {
  const nodes = archive.part(path);
  for (const element of DomUtils.findAll(({ name }) => name.includes(':'), nodes))
    element.name = element.name.replace(/.*:/, '');
  return nodes;
}

export async function readXlsx(bytes: Uint8Array): Promise<Extract> {
  const archive = await openArchive(bytes, TEXT_PART, 'an Excel workbook');
  const workbook = partOf(archive, 'xl/workbook.xml');
  if (workbook.length === 0) throw unreadable('It holds no Excel workbook.');
  const book: Book = {
    archive,
    strings: outermost(partOf(archive, 'xl/sharedStrings.xml'), 'si'),
    styles: stylesIn(partOf(archive, 'xl/styles.xml')),
    isFrom1904: isOn(outermost(workbook, 'workbookPr')[0]?.attribs.date1904),
    count: cellCounter(),
    hasUncomputed: false,
  };
  const paths = relationsOf(archive, 'xl/workbook.xml');
  const sheets = outermost(workbook, 'sheet').map((sheet) => ({
    name: sheet.attribs.name ?? '',
    isHidden: (sheet.attribs.state ?? 'visible') !== 'visible',
    ...readSheet(paths.get(relationOf(sheet)) ?? '', book),
  }));
  return { ...readSheets(sheets), ...(book.hasUncomputed && { caveat: UNCOMPUTED }) };
}

function relationOf({ attribs }: MarkupElement): string | undefined {
  return Object.entries(attribs).find(([name]) => name.endsWith(':id'))?.[1];
}

function lookOf(font: MarkupElement | undefined): Look {
  const has = (name: string): boolean =>
    !!childAt(font, name) && isOn(childAt(font, name)?.attribs.val ?? '');
  return { isBold: has('b'), isStruck: has('strike') };
}

function stylesIn(part: MarkupNode[]): Book['styles'] {
  const within = (list: string, name: string): MarkupElement[] => outermost(outermost(part, list), name);
  const fonts = within('fonts', 'font');
  const patterns = new Map(
    within('numFmts', 'numFmt').map(({ attribs }) => [attribs.numFmtId, attribs.formatCode]),
  );
  return within('cellXfs', 'xf').map(({ attribs: { fontId, numFmtId = '0' } }) => ({
    look: lookOf(fonts[Number(fontId)]),
    pattern:
      patterns.get(numFmtId) ??
      REGIONAL_FORMATS[numFmtId] ??
      (getFormatFromId(Number(numFmtId)) || 'General'),
  }));
}

/** `B3` as its row, from 1, and its column, from 0. */
function placeOf(reference = ''): [row: number, column: number] {
  const [, letters = '', digits = ''] = /^([A-Z]{1,3})(\d+)/.exec(reference) ?? [];
  return [
    Number(digits),
    Array.from(letters).reduce((sum, letter) => sum * 26 + letter.charCodeAt(0) - 64, 0) - 1,
  ];
}

function readSheet(path: string, book: Book): Omit<Sheet, 'name' | 'isHidden'> {
  const part = partOf(book.archive, path);
  const relations = relationsOf(book.archive, path);
  const links = new Map(
    outermost(part, 'hyperlink').map((link) => [link.attribs.ref, relations.get(relationOf(link))]),
  );
  const isFolded = ({ attribs }: MarkupElement): boolean =>
    isOn(attribs.hidden) || Number(attribs.ht ?? attribs.width ?? 1) === 0;
  let line = 0;
  const rows = outermost(part, 'row').map((row) => {
    line = Number(row.attribs.r) || line + 1;
    const cells: Cell[] = [];
    let column = -1;
    for (const element of outermost(row.children, 'c')) {
      column = element.attribs.r ? placeOf(element.attribs.r)[1] : column + 1;
      const cell = cellOf(
        paragraphOf(runsOf(element, links.get(element.attribs.r), book), { kind: 'code', line }),
      );
      if (cell.text) cells[column] = cell;
    }
    book.count(Object.keys(cells).length, cells.length);
    return { cells, line, isHidden: isFolded(row) };
  });
  const byLine = new Map(rows.map((row) => [row.line, row]));
  for (const { attribs } of outermost(part, 'mergeCell')) {
    const [[top, left], [bottom, right]] = [placeOf(attribs.ref), placeOf(attribs.ref?.split(':')[1])];
    const origin = byLine.get(top)?.cells[left];
    if (origin)
      Object.assign(origin, {
        across: Math.min(right - left + 1, MOST_COLUMNS_MERGED),
        down: bottom - top + 1,
      });
  }
  const hidden = outermost(part, 'col').filter(isFolded);
  const comments = [...relations.values()]
    .filter((target) => target.startsWith('xl/comments'))
    .flatMap((target) => outermost(partOf(book.archive, target), 'comment'))
    .map((comment): Block => ({
      kind: 'lines',
      text: DomUtils.textContent(comment),
      line: placeOf(comment.attribs.ref)[0] || 1,
    }));
  const isHiddenColumn = (column: number): boolean =>
    hidden.some(({ attribs }) => column + 1 >= Number(attribs.min) && column + 1 <= Number(attribs.max));
  return { rows, comments, isHiddenColumn };
}

function runsOf(cell: MarkupElement, address: string | undefined, book: Book): Run[] {
  const { t: type = 'n', s: style } = cell.attribs;
  const { look, pattern } = book.styles[Number(style ?? 0)] ?? { look: {}, pattern: 'General' };
  const stored = childAt(cell, 'v');
  const value = stored ? DomUtils.textContent(stored) : '';
  if (value === '' && type === 'n' && childAt(cell, 'f')) book.hasUncomputed = true;
  // A format such as `;;;` is a way to hide a cell.
  const shown = (raw: unknown): string =>
    format(pattern, raw, { throws: false, invalid: String(raw), nbsp: false });
  const string = type === 's' && value ? book.strings[Number(value)] : childAt(cell, 'is');
  if (string) {
    if (pattern.includes(';') && shown('text') === '') return [];
    return outermost(string.children, 'r', 't', 'rPh').flatMap((run) => {
      const own = childAt(run, 'rPr');
      const text = DomUtils.textContent(outermost([run], 't')).replace(
        /_x([\dA-F]{4})_/g,
        (_, code: string) => String.fromCharCode(Number.parseInt(code, 16)),
      );
      return run.name === 'rPh' ? [] : { ...(own ? lookOf(own) : look), address, text };
    });
  }
  if (value === '') return [];
  const isShifted = book.isFrom1904 && /[dy]/i.test(pattern.replace(/"[^"]*"|\[[^\]]*\]|\\./g, ''));
  const typed = {
    n: Number(value) + (isShifted ? DAYS_FROM_1900_TO_1904 : 0),
    b: isOn(value),
    d: new Date(value),
  }[type];
  return [{ ...look, address, text: shown(typed ?? value) }];
}
