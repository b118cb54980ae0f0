import type { Block } from '../blocks.ts';
import { FILE_LIMITS } from '../limits.ts';
import { tooManyLines } from '../read-file.ts';
import { findHeader, isFigure, namesASecret, NAME_JOINT, oneLine, readTable, type Row } from './table.ts';

export interface Cell {
  text: string;
  /** It is bold, or the markup calls it a heading. */
  isLabel?: boolean;
  across?: number;
  down?: number;
}

/** A merged cell is the same object in every place that it covers. */
export interface GridRow {
  cells: (Cell | undefined)[];
  line: number;
  isHeader?: boolean;
}

export const MOST_COLUMNS_MERGED = 64;
/** Empty places cost less than cells, but a merge or a far corner can make any number of them. */
const MOST_PLACES = 20 * FILE_LIMITS.linesAndCells;

export function cellOf(blocks: Block[]): Cell {
  const texts = blocks.map(({ text, number = '', isDone }) =>
    isDone === undefined ? `${number} ${text}` : `${number} [${isDone ? 'x' : ' '}] ${text}`,
  );
  return {
    text: oneLine(texts.join(' ')),
    isLabel: blocks.every(({ isBold, kind }) => isBold || kind === 'heading'),
  };
}

/** Counts what one document's tables hold, and refuses it as soon as that is too much. */
export function cellCounter(): (cells: number, places?: number) => void {
  let [allCells, allPlaces] = [0, 0];
  return (cells, places = cells) => {
    allCells += cells;
    allPlaces += places;
    if (allCells > FILE_LIMITS.linesAndCells || allPlaces > MOST_PLACES) throw tooManyLines();
  };
}

/** Puts each cell in the first free place of its row, and in all that it spans from there. */
export function spread(rows: GridRow[]): GridRow[] {
  const grid = rows.map((row): GridRow => ({ ...row, cells: [] }));
  const count = cellCounter();
  for (const [at, { cells }] of rows.entries()) {
    let column = 0;
    for (const cell of cells) {
      while (grid[at]?.cells[column]) column += 1;
      const across = Math.min(Math.max(cell?.across || 1, 1), MOST_COLUMNS_MERGED);
      for (const row of grid.slice(at, at + Math.max(cell?.down || 1, 1))) {
        count(cell?.text ? 1 : 0, across);
        for (let step = 0; step < across; step++) row.cells[column + step] = cell;
      }
      column += across;
    }
  }
  return grid;
}

const filledIn = ({ cells }: GridRow): Cell[] => [...new Set(cells)].filter((cell) => !!cell?.text) as Cell[];
const isLabel = (cell: Cell): boolean =>
  (cell.isLabel === true || /[:：]$/.test(cell.text)) && !isFigure(cell.text);
const isMarkedHeader = (row: GridRow): boolean =>
  filledIn(row).length > 1 && (row.isHeader === true || filledIn(row).every(isLabel));

/** A table whose cells may be merged. After an empty row, a marked header starts another. */
export function readGrid(rows: GridRow[]): Block[] {
  const tables: GridRow[][] = [[]];
  let hasRows = false;
  for (const [at, row] of rows.entries()) {
    if (hasRows && filledIn(rows[at - 1]!).length < 2 && isMarkedHeader(row) && isPartedAbove(rows, at)) {
      tables.push([]);
      hasRows = false;
    }
    tables.at(-1)?.push(row);
    hasRows ||= filledIn(row).length > 1;
  }
  return tables
    .map(withoutEmptyColumns)
    .flatMap((table) => (isForm(table) ? readForm(table) : readColumns(table)));
}

/** An empty row may stand above the next table's title. */
function isPartedAbove(rows: GridRow[], at: number): boolean {
  return rows.slice(Math.max(0, at - 2), at).some((row) => filledIn(row).length === 0);
}

function withoutEmptyColumns(rows: GridRow[]): GridRow[] {
  const used = new Set(
    rows.flatMap(({ cells }) => cells.flatMap((cell, column) => (cell?.text ? column : []))),
  );
  const columns = [...used].sort((first, second) => first - second);
  cellCounter()(0, columns.length * rows.length);
  return rows.map((row) => ({ ...row, cells: columns.map((column) => row.cells[column]) }));
}

/** In a form, each label is followed by its value, and there is no header. */
function isForm(rows: GridRow[]): boolean {
  const wide = rows.map(filledIn).filter((cells) => cells.length > 1);
  const isPaired = (cells: Cell[]): boolean =>
    cells.every((cell, at) => isLabel(cell) || (at > 0 && isLabel(cells[at - 1]!))) &&
    (!cells.every(isLabel) || (cells.length === 2 && cells !== wide[0]));
  return wide.length > 0 && wide.every(isPaired) && !rows.some(({ isHeader }) => isHeader);
}

function readForm(rows: GridRow[]): Block[] {
  return rows.flatMap((row) => {
    const cells = filledIn(row);
    if (cells.length === 1 && !/[:：]$/.test(cells[0]!.text)) return readTable([plain(row)]);
    return cells.flatMap(({ text }, at) => {
      const value = cells[at + 1];
      return value && (!isLabel(value) || cells.length === 2)
        ? readTable([{ cells: [text, value.text], line: row.line }], true, -1)
        : [];
    });
  });
}

function plain(row: GridRow): Row {
  const { cells, line } = row;
  return {
    cells: cells.map((cell, column) => (cell && cell !== cells[column - 1] ? cell.text : '')),
    spans: cells.map((cell, column) =>
      cell && cell === cells[column + 1] ? cells.lastIndexOf(cell) - column + 1 : 1,
    ),
    line,
    isHeader: isMarkedHeader(row),
  };
}

function readColumns(rows: GridRow[]): Block[] {
  const isBanner = (row: GridRow): boolean => filledIn(row).length === 1 && !!row.cells[0]?.text;
  const covered = (row: GridRow): Row =>
    isBanner(row) ? plain(row) : { ...plain(row), cells: row.cells.map((cell) => cell?.text ?? '') };
  let top = findHeader(rows.slice(0, 40).map(covered));
  if (top < 0) return readTable(rows.map(plain), true, -1);
  while (top > 0 && !isBanner(rows[top - 1]!) && isSubheader(rows[top - 1]!, rows[top])) top -= 1;
  let end = top + 1;
  while (end < rows.length - 1 && isSubheader(rows[end - 1]!, rows[end])) end += 1;
  const tiers = rows.slice(top, end);
  const names = rows[top]!.cells.map((_, column) =>
    [...new Set(tiers.flatMap(({ cells }) => cells[column]?.text || []))].join(NAME_JOINT),
  );
  const header = { cells: names, line: rows[top]!.line };
  return readTable([...rows.slice(0, top).map(plain), header, ...rows.slice(end).map(plain)], true, top);
}

/** Whether the lower row names the columns that a merged cell of the upper one groups. */
function isSubheader(upper: GridRow, lower: GridRow | undefined): boolean {
  if (!lower || filledIn(lower).length < 2) return false;
  const isGrouped = (column: number): boolean =>
    [column - 1, column + 1].some(
      (next) => !!upper.cells[column]?.text && upper.cells[next] === upper.cells[column],
    );
  if (!upper.cells.some((_, column) => isGrouped(column))) return false;
  if (isMarkedHeader(lower)) return true;
  // Unmarked, it could be the first row of values, and a password must not become a column's name.
  if (filledIn(upper).some(({ text }) => namesASecret(text))) return false;
  return lower.cells.every(
    (cell, column) =>
      !cell?.text ||
      cell === upper.cells[column] ||
      (!isFigure(cell.text) && (isGrouped(column) || !upper.cells[column]?.text)),
  );
}
