import { stringify } from 'csv-stringify/browser/esm/sync';
import type { Output } from '../protocol/catalog/catalog.ts';
import { visible } from '../protocol/visible.ts';

const COLUMNS = [
  'sequence',
  'time',
  'kind',
  'actor',
  'peer',
  'publicKey',
  'intent',
  'decision',
  'rule',
  'resources',
  'sensitivity',
  'responseType',
  'error',
  'count',
  'asked',
  'left',
  'peerName',
  'outcome',
  'sentence',
] as const;

/** Cells that a spreadsheet would run as formulas are escaped. */
function rowOf(cells: readonly unknown[]): string {
  const texts = cells.map((cell) =>
    visible(
      typeof cell === 'string' ? cell : cell === undefined || cell === null ? '' : JSON.stringify(cell),
    ),
  );
  return stringify([texts], { escape_formulas: true, quoted: true, eof: false });
}

export const csvHeader = (): string => rowOf(COLUMNS);

export const csvRows = ({ records, names, told }: Output<'audit.list'>): string[] =>
  records.map((record) => {
    const cells = { ...record, ...told[record.sequence], peerName: names[record.peer ?? ''] };
    return rowOf(COLUMNS.map((column) => cells[column]));
  });
