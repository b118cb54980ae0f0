import { findSensitive } from '../policy/redaction.ts';
import { type Block, tableRow } from './blocks.ts';

export interface Row {
  cells: string[];
  line: number;
  /** The markup says that it is the header. */
  isHeader?: boolean;
}

const ROWS_SAMPLED = 20;
const YEAR = /^(?:19|20)\d\d$/;
const FIGURE = /^[^\p{L}]*\d[^\p{L}]*$/u;

/** Rows that keep their column names. Those above the header, such as a title, stand as they are. */
export function readTable(rows: Row[], areColumnsKnown = true): Block[] {
  const headerAt = findHeader(rows);
  const header = rows[headerAt]?.cells ?? [];
  const secretColumns = new Map<number, string>();
  const blocks: Block[] = [];
  for (const [at, { cells, line }] of rows.entries()) {
    if (filled(cells) === 0) continue;
    if (at !== headerAt || !rows.slice(at + 1).some((row) => filled(row.cells) > 0)) {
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
