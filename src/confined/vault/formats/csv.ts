import { CsvError, type Options, parse } from 'csv-parse/sync';
import { countLineBreaks } from '../../../text/sentences.ts';
import type { Extract } from '../blocks.ts';
import { FILE_LIMITS } from '../limits.ts';
import { tooManyLines, unreadable } from '../read-file.ts';
import { decodeText } from './decode.ts';
import { oneLine, readTable, type Row } from './table.ts';

const DELIMITERS = ['\t', ';', ',', '|'];
const SEPARATOR_LINE = /^"?sep=(.)"?[^\n]*/i;
const LENIENT: Options = {
  relax_column_count: true,
  relax_quotes: true,
  ltrim: true,
  record_delimiter: '\n',
};

export function readCsv(bytes: Uint8Array): Extract {
  const source = decodeText(bytes);
  const text = source.replace(SEPARATOR_LINE, '');
  const delimiter = SEPARATOR_LINE.exec(source)?.[1] ?? likeliestDelimiter(text);
  const rows: Row[] = [];
  let line = 1;
  let cellCount = 0;
  for (const record of recordsOf(text, delimiter)) {
    rows.push({ cells: record.map(oneLine), line });
    line += 1 + countLineBreaks(record.join(''));
    cellCount += record.length;
    if (cellCount > FILE_LIMITS.linesAndCells) throw tooManyLines();
  }
  const blocks = readTable(rows);
  return { written: blocks, visible: blocks, labelText: rows.flatMap(({ cells }) => cells).join('\n') };
}

function recordsOf(text: string, delimiter: string): string[][] {
  try {
    return parse(text, { ...LENIENT, delimiter, ltrim: delimiter !== '\t' });
  } catch (error) {
    if (!(error instanceof CsvError) || !error.code.includes('QUOTE')) throw error;
    throw unreadable(`A quotation mark in row ${Number(error.records) + 1} is not closed properly.`);
  }
}

/** The one that cuts the most lines into the same number of cells. */
function likeliestDelimiter(text: string): string {
  const lines = text
    .slice(0, 64 * 1024)
    .replace(/"[^"]*"/g, '')
    .split('\n', 50);
  const scores = DELIMITERS.map((delimiter) => {
    const widths = lines.map((line) => line.split(delimiter).length).filter((width) => width > 1);
    return Math.max(0, ...Array.from(Map.groupBy(widths, Number).values(), (same) => same.length));
  });
  return DELIMITERS[scores.indexOf(Math.max(...scores))] ?? ',';
}
