import { type Cue, cuesIn, is } from './lexicon.ts';
import { isRemark } from './prose.ts';
import { secret, type SensitiveSpan } from './span.ts';

interface Cell {
  start: number;
  value: string;
}

interface Format {
  separator: string;
  /** Captures each cell, empty ones too. */
  cells: RegExp;
}

const MARKDOWN: Format = { separator: '|', cells: /(?:^ ?\||^|\|)((?:\\\||[^|]){0,2000})/g };
const DELIMITED: Format[] = [
  { separator: '\t', cells: /(?:^|\t)([^\t]*)/g },
  { separator: ',', cells: /(?:^|,)("[^"]{0,2000}"|[^,]*)/g },
  { separator: ';', cells: /(?:^|;)("[^"]{0,2000}"|[^;]*)/g },
];
/** Short names with no space after a comma, which a sentence would have. */
const DELIMITED_HEADING = /^(?:[\p{L}"][\p{L}\d"_ -]{0,30}[\t,;]){1,40}[\p{L}\d"_][\p{L}\d"_ -]{0,30}$/u;
const RULE = /^[\s|:-]+$/;
const LABEL_END = /^(?:[*_`": ]{0,6}$| \(| for | n(?:o|r|umber)\b)/i;
const BARE_LABEL = /\b(?:secret|token)[*_`": ]{0,6}$/i;
/** A column of these holds names or sums as often as numbers. */
const LOOSE_LABEL = /^\W*(?:accounts?|checking|savings|konto|passports?)\W*$/i;

function namesSecret(cue: Cue, at: number, cues: Cue[]): boolean {
  const isLockCode = is(cue, 'code') && is(cues[at - 1], 'lock', 'door', 'safe');
  return isLockCode || is(cue, 'password', 'field', 'recovery', 'answer', 'pin', 'identity');
}

function isLabel({ value }: Cell): boolean {
  if (value.length < 2 || value.length > 50 || LOOSE_LABEL.test(value)) return false;
  const ends = (cue: Cue): boolean => LABEL_END.test(value.slice(cue.end));
  return BARE_LABEL.test(value) || cuesIn(value).filter(namesSecret).some(ends);
}

function labelColumns(cells: Cell[]): Set<number> {
  return new Set(cells.flatMap((cell, column) => (isLabel(cell) ? [column] : [])));
}

/** The cells beneath a heading such as "Password" and, in Markdown, the cell to the right of such a cell. */
export function* findTableSecrets(text: string): Generator<SensitiveSpan> {
  const lines = text.split('\n');
  let table: { format: Format; secretColumns: Set<number> } | undefined;
  let nextStart = 0;
  for (const [number, line] of lines.entries()) {
    const start = nextStart;
    nextStart += line.length + 1;
    if (table && !line.includes(table.format.separator)) table = undefined;
    const format = table?.format ?? formatOf(line);
    if (!format || RULE.test(line)) continue;
    const cells = cellsOf(line, start, format);
    const isHeading = !table && (format !== MARKDOWN || RULE.test(lines[number + 1] ?? ''));
    const labels = format === MARKDOWN || isHeading ? labelColumns(cells) : undefined;
    for (const [column, { start: cellStart, value }] of cells.entries()) {
      const besideLabel = labels?.has(column - 1) && (!isHeading || /\d/.test(value));
      if ((besideLabel || table?.secretColumns.has(column)) && !isRemark(value)) {
        yield secret(cellStart, value.length, 'password');
      }
    }
    if (isHeading && labels) table = { format, secretColumns: labels };
  }
}

function formatOf(line: string): Format | undefined {
  if (line.includes('|')) return cellsOf(line, 0, MARKDOWN).some(isLabel) ? MARKDOWN : undefined;
  const format = DELIMITED.find(({ separator }) => line.includes(separator));
  return format && DELIMITED_HEADING.test(line) ? format : undefined;
}

function cellsOf(line: string, lineStart: number, format: Format): Cell[] {
  // An empty first cell would match nothing at all, and the search would then step over its separator.
  const padding = format !== MARKDOWN && line.startsWith(format.separator) ? ' ' : '';
  return [...(padding + line).matchAll(format.cells)].map(({ 0: whole, 1: cell = '', index }) => ({
    start: lineStart - padding.length + index + whole.length - cell.trimStart().length,
    value: cell.trim(),
  }));
}
