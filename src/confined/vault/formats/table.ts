import { findSensitive } from '../../../policy/redaction.ts';
import { type Block, struck } from '../blocks.ts';

export interface Row {
  cells: string[];
  line: number;
  /** The markup says that it is the header. */
  isHeader?: boolean;
  /** How many columns each cell covers. A merged cell is followed by empty ones. */
  spans?: number[];
}

/** Stands between the parts of a column's name, where the header has several rows. */
export const NAME_JOINT = ', ';

const LONGEST_COLUMN_NAME = 120;
/** These follow a column of passwords, and are not the password of a table that has no header. */
const USUAL_COLUMN_NAME =
  /^(?:notes?|comments?|remarks?|description|extra|url|(?:web ?)?site|user ?(?:name)?|login|e-?mail|name|title|group|category|date|notiz(?:en)?|kommentar)$/i;
/** Down the first column, these show that it holds the labels of the second. */
const USUAL_LABEL =
  /[:：]$|^(?:(?:first |last |full |sur)?name|address|city|country|(?:tele)?phone|mobile|e-?mail|date(?: of birth)?|born|birthday|time|place|location|venue|price|model|owner|contact|status)$/i;
const STRUCK_CELL = /^~~((?:(?!~~).)*)~~$/;
const PLAIN_WORDS = /^[\p{L} _/().?-]*$/u;
const ROWS_SAMPLED = 20;
const YEAR = /^(?:19|20)\d\d$/;
const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;

/** Rows that keep their column names. Those above the header, such as a title, stand as they are. */
export function readTable(rows: Row[], areColumnsKnown = true, headerAt = findHeader(rows)): Block[] {
  const header = rows[headerAt]?.cells ?? [];
  const secretColumns = new Map<number, string>();
  const blocks: Block[] = [];
  const isPaired = areColumnsKnown && filled(header) === 0 && rows.every(({ cells }) => filled(cells) <= 2);
  const topValue = rows
    .find(({ cells }) => filled(cells) === 2)
    ?.cells.findLast(Boolean)
    ?.slice(-LONGEST_COLUMN_NAME);
  for (const [at, { cells, line, spans = [] }] of rows.entries()) {
    if (filled(cells) === 0) continue;
    if (at !== headerAt || !areColumnsKnown || !rows.slice(at + 1).some((row) => filled(row.cells) > 0)) {
      // Redaction takes all that follows a password on its line, so such columns go last.
      const order = [...cells.keys()].sort(
        (first, second) => Number(secretColumns.has(first)) - Number(secretColumns.has(second)),
      );
      const names = at > headerAt && areColumnsKnown ? namesOver(header, spans) : [];
      let block = tableRow(names, cells, line);
      const ordered = (row: string[]): string[] => order.map((column) => row[column] ?? '');
      if (secretColumns.size > 0 && names.length > 0)
        block.text = tableRow(ordered(names), ordered(cells), line).text;
      if (isPaired && filled(cells) === 2) block = labelled(block, cells.filter(Boolean));
      // The first row may be a header after all, and name what is sensitive below it.
      if (isPaired && topValue && !cells.includes(topValue))
        block.readings?.push(`${topValue}: ${cells.findLast(Boolean)}`);
      // A cell across the whole table heads the rows below it.
      if (cells.length > 1 && spans[0] === cells.length)
        block = { kind: 'lines', text: cells[0]!, line, isBold: true, readings: [] };
      // In quotes, even a value that reads like prose is taken for the secret.
      for (const [column, name] of secretColumns)
        if (cells[column]) block.readings?.push(`${name}: "${cells[column]}"`);
      blocks.push(block);
    }
    // The header may have been misjudged, and a second table may follow an empty row.
    if (at <= headerAt || filled(rows[at - 1]?.cells ?? []) < 2)
      for (const [column, name] of cells.entries())
        for (const part of new Set([name, ...name.split(NAME_JOINT, 3)]))
          if (namesASecret(part)) secretColumns.set(column, part);
  }
  return blocks;
}

/** A merged cell stands under the names of all its columns. */
function namesOver(header: string[], spans: number[]): string[] {
  if (spans.every((span) => span === 1)) return header;
  return header.map((_, column) =>
    [...new Set(header.slice(column, column + (spans[column] ?? 1)))].filter(Boolean).join(' / '),
  );
}

function labelled(row: Block, [label = '', value = '']: string[]): Block {
  const name = label.replace(/\s*[:：]$/, '');
  const quoted = namesASecret(name) ? [`${name}: "${value}"`] : [];
  return { ...row, text: withName(name, value), readings: [...(row.readings ?? []), ...quoted] };
}

/** A name goes with a value that is crossed out. */
function withName(name: string | undefined, cell: string): string {
  const crossedOut = STRUCK_CELL.exec(cell)?.[1];
  if (!name) return cell;
  return crossedOut ? struck(`${name.replaceAll('~~', '')}: ${crossedOut}`) : `${name}: ${cell}`;
}

/** A table row as a sentence, each cell after its column's name. */
function tableRow(columns: string[], cells: string[], line: number): Block {
  // The names are repeated in every row, so a long one would multiply the document's size.
  const header = columns.map((name) => (name.length > LONGEST_COLUMN_NAME ? '' : name));
  const named = cells.flatMap((cell, column) => (cell ? withName(header[column], cell) : []));
  // In many tables it is the cell to the left, not the one above, that names a value.
  const besides = (row: string[]): string[] => row.slice(1).map((cell, left) => `${row[left]}: ${cell}`);
  const neighbours = [
    ...besides(header).filter((_, left) => !isColumnName(header, left + 1)),
    ...besides(cells),
  ];
  const current = named.filter((cell) => !STRUCK_CELL.test(cell)).join('; ');
  const text = [current, ...named.filter((cell) => STRUCK_CELL.test(cell))].join(' ').trim();
  return { kind: 'row', text, line, readings: [...named, ...neighbours] };
}

/** A first row may be no header, and then "Password" is followed by a password. It is one if its cells look alike. */
function isColumnName(header: string[], column: number): boolean {
  const name = header[column] ?? '';
  const isCapitalised = (cell: string): boolean => cell !== cell.toLowerCase();
  const isLikeTheRest = header.every(
    (cell) => PLAIN_WORDS.test(cell) && isCapitalised(cell) === isCapitalised(name),
  );
  return USUAL_COLUMN_NAME.test(name) || (header.length > 2 && isLikeTheRest);
}

/** The first row that spans the table and holds no figure; -1 if there is none. */
export function findHeader(rows: Row[]): number {
  const sample = rows.slice(0, ROWS_SAMPLED);
  const width = Math.max(...sample.map(({ cells }) => filled(cells)));
  if (width < 2) return -1;
  const at = sample.findIndex(({ cells, isHeader }) => {
    if (isHeader && filled(cells) > 1) return true;
    return filled(cells) >= Math.max(2, width * 0.7) || (!cells[0] && filled(cells) === width - 1);
  });
  const row = sample[at];
  if (!row || row.isHeader) return at;
  return row.cells.some(isFigure) || (width === 2 && holdsLabels(sample.slice(at))) ? -1 : at;
}

/** Two columns with nothing to mark a header: whether the first names the values of the second. */
function holdsLabels(rows: Row[]): boolean {
  const [first = [], ...rest] = rows
    .map(({ cells }) => cells.filter(Boolean))
    .filter(({ length }) => length === 2);
  const name = first[1] ?? '';
  if (USUAL_COLUMN_NAME.test(name) || USUAL_LABEL.test(name) || namesASecret(name)) return false;
  const labels = rest.filter(([label = '']) => USUAL_LABEL.test(label) || namesASecret(label));
  // The values of one column are alike, and its name is a word or two.
  const withDigits = rest.filter(([, value = '']) => /\d/.test(value)).length / rest.length;
  return (
    (labels.length > 0 && labels.length * 3 >= rest.length) ||
    (withDigits > 0.2 && withDigits < 0.8) ||
    name.split(' ').length > 4
  );
}

export function isFigure(cell: string): boolean {
  return FIGURE.test(cell) && !YEAR.test(cell);
}

export function namesASecret(name: string): boolean {
  if (name === '' || name.length > 40) return false;
  return findSensitive(`${name}: "some words"`).some(({ start }) => start > name.length);
}

function filled(cells: string[]): number {
  return cells.filter(Boolean).length;
}

/** A cell's or a paragraph's text on one line. */
export function oneLine(text: string): string {
  return text.replace(/\s+/g, ' ').trim();
}
