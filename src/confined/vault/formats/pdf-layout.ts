import type { Block, Extract } from '../blocks.ts';
import { oneLine, readTable } from './table.ts';

/** A run of text as a page draws it. */
export interface Piece {
  text: string;
  left: number;
  right: number;
  baseline: number;
  size: number;
  isBold?: boolean;
}

/** Wide gaps cut a line into cells. */
export interface Line extends Omit<Piece, 'text'> {
  cells: string[];
  isScan?: boolean;
  /** A field of a form, which stands alone. */
  block?: Block;
}

/** A block, with the line that it starts on. */
export interface Printed {
  block: Block;
  line: Line;
}

/** In font sizes. */
const CELL_GAP = 1.1;
const PARAGRAPH_GAP = 1.7;
const UNSPACED = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}，。、]$/u;
const BULLET = /^[•●▪■◦○‣►➢\p{Co}](?!\p{Co})\s*/u;
const MARKER = /^(?:[-–*•]|\d{1,2}[.)]|[a-z]\)|\((?:[a-z]|\d{1,2})\))$/;
const NAMED_VALUE = /^\p{L}[\p{L} -]{0,23}:\s/u;

/** A point, measured along and across text that runs at this angle. */
export function turned(angle: number, x = 0, y = 0): [number, number] {
  return [x * Math.cos(angle) + y * Math.sin(angle), y * Math.cos(angle) - x * Math.sin(angle)];
}

export function isOnLine(piece: Piece, line: Pick<Line, 'baseline' | 'size'>): boolean {
  return Math.abs(piece.baseline - line.baseline) <= Math.max(piece.size, line.size) * 0.6;
}

export function isNextTo(previous: Piece, piece: Piece): boolean {
  const gap = Math.max(piece.left - previous.right, previous.left - piece.right);
  return isOnLine(piece, previous) && gap <= Math.max(piece.size, previous.size) * CELL_GAP;
}

export function linesOf(pieces: Piece[]): Line[] {
  const lines: Line[] = [];
  let previous: Piece | undefined;
  let space = '';
  for (const piece of pieces) {
    if (piece.text.trim() === '') {
      space = ' ';
      continue;
    }
    const line = lines.at(-1);
    const { text, ...place } = piece;
    if (!line || !previous || !isOnLine(piece, line)) lines.push({ ...place, cells: [text] });
    else {
      if (isNextTo({ ...previous, baseline: line.baseline, size: line.size }, piece))
        line.cells.push(`${line.cells.pop()}${isRaisedFigure(previous, piece) ? '^' : space}${text}`);
      else line.cells.push(text);
      line.right = Math.max(line.right, piece.right);
      line.isBold &&= piece.isBold;
    }
    previous = piece;
    space = '';
  }
  return lines.map((line) => ({ ...line, cells: line.cells.map((cell) => oneLine(cell).normalize()) }));
}

/** A footnote's mark or a power must not become one more digit of the number before it. */
function isRaisedFigure(previous: Piece, piece: Piece): boolean {
  return (
    /\d$/.test(previous.text) &&
    /^\d/.test(piece.text) &&
    piece.baseline - previous.baseline > piece.size * 0.2
  );
}

/** The tab after an item's bullet or number does not make the list a table. */
function withMarkerJoined(line: Line): Line {
  const [first = '', ...rest] = line.cells;
  const start = first.replace(BULLET, '• ').trim();
  const isItem = MARKER.test(start) && rest.length === 1;
  return { ...line, cells: isItem ? [`${start} ${rest[0]}`] : [start, ...rest] };
}

/** `compounds` are the words that the document writes with a hyphen even within a line. */
function pageBlocks(drawn: Line[], page: number, compounds: Set<string>): Printed[] {
  const lines = drawn.map(withMarkerJoined);
  const runs: Line[][] = [];
  for (const [at, line] of lines.entries()) {
    if (at > 0 && hasCells(line) === hasCells(lines[at - 1])) runs.at(-1)?.push(line);
    else runs.push([line]);
  }
  // One line with a wide gap is only stretched, or is a name beside its value.
  const parts: { lines: Line[]; isTable: boolean }[] = [];
  for (const run of runs) {
    const isGrid = run.length > 1 && hasCells(run[0]);
    const isTable = isGrid && !isProseInColumns(run);
    const ordered = isGrid && !isTable ? columnByColumn(run) : run;
    const last = parts.at(-1);
    if (last && !last.isTable && !isTable) last.lines.push(...ordered);
    else parts.push({ lines: ordered, isTable });
  }
  return parts.flatMap((part) =>
    part.isTable
      ? readTable(
          part.lines.map(({ cells }) => ({ cells, line: page })),
          isEven(part.lines),
        ).map((block) => ({ block, line: part.lines.at(-1)! }))
      : paragraphsOf(part.lines).map((paragraph) => ({
          block: paragraph[0]!.block ?? paragraphBlock(paragraph, page, compounds),
          line: paragraph[0]!,
        })),
  );
}

/** An empty or merged cell leaves no trace, and would put the rest of its row under wrong names. */
function isEven(lines: Line[]): boolean {
  return new Set(lines.map(({ cells }) => cells.length)).size === 1;
}

function hasCells(line: Line | undefined): boolean {
  return line !== undefined && line.cells.length > 1;
}

/** Most programs draw one column after the other, but some draw across the page. */
function isProseInColumns(run: Line[]): boolean {
  const cells = run.flatMap((line) => line.cells);
  const wrapped = cells.filter((cell) => cell.split(' ').length > 3);
  return wrapped.length > cells.length * 0.7 && wrapped.filter((cell) => /^\p{Ll}/u.test(cell)).length > 1;
}

function columnByColumn(run: Line[]): Line[] {
  const width = Math.max(...run.map(({ cells }) => cells.length));
  return Array.from({ length: width }).flatMap((_, column) =>
    run.flatMap((line) => (line.cells[column] ? { ...line, cells: [line.cells[column]] } : [])),
  );
}

function paragraphsOf(lines: Line[]): Line[][] {
  const paragraphs: Line[][] = [];
  for (const [at, line] of lines.entries()) {
    const above = lines[at - 1];
    if (above && continues(above, line)) paragraphs.at(-1)?.push(line);
    else paragraphs.push([line]);
  }
  return paragraphs;
}

function continues(above: Line, line: Line): boolean {
  const [before, after] = [above.cells.join(' '), line.cells.join(' ')];
  if (above.block || line.block || Math.abs(above.size - line.size) > line.size * 0.15) return false;
  const word = after.split(' ')[0]!;
  if (MARKER.test(word) || NAMED_VALUE.test(after)) return false;
  const isFull = before.length >= (UNSPACED.test(before) ? 12 : 30) && before.length > after.length * 0.7;
  if (/^\p{Ll}/u.test(after) && (isFull || /\p{L}[-\u2010\u00ad]$/u.test(before))) return true;
  // Had the text merely wrapped, the next word would not have fitted.
  const hasRoom = !UNSPACED.test(before) && line.right - above.right > (word.length + 2) * line.size * 0.6;
  if (hasRoom || above.isBold !== line.isBold) return false;
  return isFull && above.baseline - line.baseline < line.size * PARAGRAPH_GAP;
}

function paragraphBlock(lines: Line[], page: number, compounds: Set<string>): Block {
  const written = lines.map(({ cells }) => cells.join(' ')).join('\n');
  const text = written
    .replace(/(?<!\p{L})(\p{L}+)[-\u2010\u00ad]\n(\p{Ll}+)/gu, (_, start: string, end: string) =>
      compounds.has(`${start}-${end}`.toLowerCase()) ? `${start}-${end}` : start + end,
    )
    .replace(/(\S)\n/gu, (_, last: string) => (last === '-' || UNSPACED.test(last) ? last : `${last} `));
  const named = lines.filter(hasCells).map(({ cells }) => cells.join(': '));
  return { kind: 'prose', text, line: page, readings: text === written ? named : [written, ...named] };
}

const LARGER = 1.15;
const LONGEST_HEADING = 120;
/** A sentence, a bullet, or a name with its value says something itself, however it is printed. */
const STATEMENT = /[.,;。]$|^• |\S[:：]\s*\S/u;
const DEEPEST = 6;

/** The blocks of a document whose pages have these lines. */
export function documentBlocks(pages: Line[][]): Extract {
  const text = pages.flatMap((lines) => lines.flatMap(({ cells }) => cells)).join('\n');
  const compounds = new Set(text.toLowerCase().match(/(?<!\p{L})\p{L}+-\p{L}+/gu));
  const blocks = withHeadings(pages.flatMap((lines, at) => pageBlocks(lines, at + 1, compounds)));
  return { written: blocks, visible: blocks, labelText: text, isPaged: true };
}

/** The size in which most of the text is printed. */
function usualSize(printed: Printed[]): number {
  const lengths = new Map<number, number>();
  for (const { block, line } of printed)
    if (line.size > 0) lengths.set(line.size, (lengths.get(line.size) ?? 0) + block.text.length);
  return [...lengths].toSorted(([, one], [, other]) => other - one)[0]?.[0] ?? 0;
}

function withHeadings(printed: Printed[]): Block[] {
  const [typed, scanned] = [false, true].map((isScan) =>
    usualSize(printed.filter(({ line }) => Boolean(line.isScan) === isScan)),
  );
  /** How much a block stands out: 0 unless it could be a heading. */
  const weights = printed.map(({ block: { kind, text }, line }) => {
    if (kind !== 'prose' || text.length > LONGEST_HEADING || STATEMENT.test(text) || !/\p{L}/u.test(text))
      return 0;
    const scale = line.size / (line.isScan ? scanned! : typed!);
    return scale >= LARGER ? Math.round(scale * 10) / 10 : Number(Boolean(line.isBold));
  });
  const levels = [...new Set(weights)].toSorted((one, other) => other - one);
  return printed.map(({ block, line: { isScan } }, at) => {
    // With nothing under it, it is only text that stands out.
    const isHeading = weights[at]! > (weights[at + 1] ?? Infinity);
    const depth = Math.min(levels.indexOf(weights[at]!) + 1, DEEPEST);
    return { ...block, ...(isHeading && { kind: 'heading', depth }), ...(isScan && { isScan }) };
  });
}
