import { findSensitive } from '../../policy/redaction.ts';
import type { Block } from '../blocks.ts';

export interface Row {
  cells: string[];
  line: number;
  /** The markup says that it is the header. */
  isHeader?: boolean;
}

const LONGEST_COLUMN_NAME = 120;
/** These follow a column of passwords, and are not the password of a table that has no header. */
const USUAL_COLUMN_NAME =
  /^(?:notes?|comments?|remarks?|description|extra|url|(?:web ?)?site|user ?(?:name)?|login|e-?mail|name|title|group|category|date|notiz(?:en)?|kommentar)$/i;
const PLAIN_WORDS = /^[\p{L} _/().?-]*$/u;
const ROWS_SAMPLED = 20;
const YEAR = /^(?:19|20)\d\d$/;
const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;

/** Rows that keep their column names. Those above the header, such as a title, stand as they are. */
export function readTable(rows: Row[], areColumnsKnown = true, headerAt = findHeader(rows)): Block[] {
  const header = rows[headerAt]?.cells ?? [];
  const secretColumns = new Map<number, string>();
  const blocks: Block[] = [];
  for (const [at, { cells, line }] of rows.entries()) {
    if (filled(cells) === 0) continue;
    if (at !== headerAt || !areColumnsKnown || !rows.slice(at + 1).some((row) => filled(row.cells) > 0)) {
      // Redaction takes all that follows a password on its line, so such columns go last.
      const order = [...cells.keys()].sort(
        (first, second) => Number(secretColumns.has(first)) - Number(secretColumns.has(second)),
      );
      const names = at > headerAt && areColumnsKnown ? header : [];
      const block = tableRow(names, cells, line);
      const ordered = (row: string[]): string[] => order.map((column) => row[column] ?? '');
      if (secretColumns.size > 0 && names.length > 0)
        block.text = tableRow(ordered(names), ordered(cells), line).text;
      // In quotes, even a value that reads like prose is taken for the secret.
      for (const [column, name] of secretColumns)
        if (cells[column]) block.readings?.push(`${name}: "${cells[column]}"`);
      blocks.push(block);
    }
    // The header may have been misjudged, and a second table may follow an empty row.
    if (at <= headerAt || filled(rows[at - 1]?.cells ?? []) < 2)
      for (const [column, name] of cells.entries()) if (namesASecret(name)) secretColumns.set(column, name);
  }
  return blocks;
}

/** A table row as a sentence, each cell after its column's name. */
function tableRow(columns: string[], cells: string[], line: number): Block {
  // The names are repeated in every row, so a long one would multiply the document's size.
  const header = columns.map((name) => (name.length > LONGEST_COLUMN_NAME ? '' : name));
  const named = cells.flatMap((cell, column) =>
    cell && header[column] ? `${header[column]}: ${cell}` : cell || [],
  );
  // In many tables it is the cell to the left, not the one above, that names a value.
  const besides = (row: string[]): string[] => row.slice(1).map((cell, left) => `${row[left]}: ${cell}`);
  const neighbours = [
    ...besides(header).filter((_, left) => !isColumnName(header, left + 1)),
    ...besides(cells),
  ];
  return { kind: 'lines', text: named.join('; '), line, readings: [...named, ...neighbours] };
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
function findHeader(rows: Row[]): number {
  const sample = rows.slice(0, ROWS_SAMPLED);
  const width = Math.max(...sample.map(({ cells }) => filled(cells)));
  if (width < 2) return -1;
  const at = sample.findIndex(({ cells, isHeader }) => {
    if (isHeader && filled(cells) > 1) return true;
    return filled(cells) >= Math.max(2, width * 0.7) || (!cells[0] && filled(cells) === width - 1);
  });
  const row = sample[at];
  return row?.isHeader || !row?.cells.some((cell) => FIGURE.test(cell) && !YEAR.test(cell)) ? at : -1;
}

function namesASecret(name: string): boolean {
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

/** A cell that spans columns is followed by empty ones, so that the rest stay under their names. */
export function spanning(text: string, span: string | undefined): string[] {
  return Array.from({ length: Math.min(Math.max(Number(span) || 1, 1), 64) }, (_, at) =>
    at === 0 ? text : '',
  );
}
