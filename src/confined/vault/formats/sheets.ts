import type { Block, Extract } from '../blocks.ts';
import { type Cell, cellCounter, type GridRow, readGrid } from './grid.ts';

export interface Sheet {
  name: string;
  isHidden: boolean;
  /** A row's line is its number. A merged cell stands only at its top left. */
  rows: (GridRow & { isHidden: boolean })[];
  isHiddenColumn: (column: number) => boolean;
  comments: Block[];
}

/** Each sheet under its name. */
export function readSheets(sheets: Sheet[]): Extract {
  const under = ({ name }: Sheet, blocks: Block[]): Block[] =>
    blocks.length === 0 ? [] : [{ kind: 'heading', text: name, line: 1, depth: 1 }, ...blocks];
  const shown = sheets.filter(({ isHidden }) => !isHidden);
  return {
    written: sheets.flatMap((sheet) => under(sheet, [...readGrid(gridOf(sheet, true)), ...sheet.comments])),
    visible: shown.flatMap((sheet) => under(sheet, readGrid(gridOf(sheet, false)))),
  };
}

function gridOf(sheet: Sheet, isForOwner: boolean): GridRow[] {
  const isShown = (column: number): boolean => isForOwner || !sheet.isHiddenColumn(column);
  const count = cellCounter();
  const grid: GridRow[] = [];
  let merges: { cell: Cell; left: number; bottom: number }[] = [];
  let reached = 0;
  for (const { cells: own, line, isHidden } of sheet.rows) {
    if (line > reached + 1) grid.push({ cells: [], line: line - 1 });
    reached = line;
    if (isHidden && !isForOwner) continue;
    const cells = own.map((cell, column) => (isShown(column) ? cell : undefined));
    merges = merges.filter(({ bottom }) => bottom >= line);
    cells.forEach((cell, left) => {
      if (cell && (cell.across ?? 1) * (cell.down ?? 1) > 1)
        merges.push({ cell, left, bottom: line + (cell.down ?? 1) - 1 });
    });
    // What lies under a merged cell is not shown.
    for (const { cell, left } of merges) {
      count(1, cell.across);
      for (let step = 0; step < (cell.across ?? 1); step++)
        cells[left + step] = isShown(left + step) ? cell : undefined;
    }
    grid.push({ cells, line });
  }
  return grid;
}
