import { type Line, turned } from './pdf-layout.ts';

/** A row of Tesseract's TSV. `x` and `y` are its middle, with `y` growing upwards. */
interface Word {
  text: string;
  block: string;
  paragraph: string;
  line: string;
  x: number;
  y: number;
  width: number;
  height: number;
  confidence: number;
}

/** Tesseract's confidence, of 100. It finds "words" in leaves and brickwork, but is not sure of them. */
const SURE = 80;
const LEGIBLE = 70;
const LEAST_SURE_LETTERS = 10;
/** In heights of a line, which vary with its letters. */
const CELL_GAP = 1.6;
const LARGER = 1.4;
const MOST_WORDS_IN_A_CELL = 4;
/** What a bullet is taken for. */
const BULLET = /^[@«»¢©®°*+·•eo]$/;
const SPACE_IN_CHINESE = /(?<=[\p{sc=Han}，。、：；！？]) (?=[\p{sc=Han}，。、：；！？])/gu;

const sum = (numbers: number[]): number => numbers.reduce((total, number) => total + number, 0);
const median = (numbers: number[]): number =>
  numbers.toSorted((one, other) => one - other)[numbers.length >> 1]!;
const groups = (words: Word[], key: 'paragraph' | 'line'): Word[][] => [
  ...Map.groupBy(words, (word) => word[key]).values(),
];
const lengthOf = (words: Word[]): number => sum(words.map(({ text }) => text.length));

function wordsIn(tsv: string, isTyped: (across: number, down: number) => boolean): Word[] {
  const [, page = [], ...rows] = tsv.split('\n').map((row) => row.split('\t'));
  return rows.flatMap(([, , block = '', paragraph, line, , ...rest]) => {
    const [left = 0, top = 0, width = 0, height = 0, confidence = 0] = rest.map(Number);
    const [text, x, down] = [rest[5]?.trim(), left + width / 2, top + height / 2];
    if (!text || isTyped(x / Number(page[8]), down / Number(page[9]))) return [];
    const places = { block, paragraph: `${block} ${paragraph}`, line: `${block} ${paragraph} ${line}` };
    return { text, ...places, x, y: -down, width, height, confidence };
  });
}

/** Whole paragraphs are kept or dropped, since a sentence that lacks one word can say the opposite. */
function legible(words: Word[]): Word[] {
  const kept = groups(words, 'paragraph')
    .filter(
      (all) => sum(all.map(({ text, confidence }) => text.length * confidence)) >= LEGIBLE * lengthOf(all),
    )
    .filter((all) => /[\p{L}\p{N}]{2}/u.test(all.map(({ text }) => text).join('')))
    .flat();
  const sure = kept.filter(({ confidence }) => confidence >= SURE);
  const longWords = sure.filter(({ text }) => /[\p{L}\p{N}]{3}|\p{sc=Han}/u.test(text));
  return lengthOf(longWords) >= LEAST_SURE_LETTERS && lengthOf(sure) > lengthOf(kept) / 2 ? kept : [];
}

/** Tesseract reads a page that lies on its side or askew, but gives the places as they are in the picture. */
function upright(words: Word[]): Word[] {
  const lines = groups(words, 'line');
  const run = (axis: 'x' | 'y'): number => sum(lines.map((line) => line.at(-1)![axis] - line[0]![axis]));
  const angle = Math.atan2(run('y'), run('x'));
  const isSideways = Math.abs(run('y')) > Math.abs(run('x'));
  return words.map((word) => {
    const [x, y] = turned(angle, word.x, word.y);
    return { ...word, x, y, ...(isSideways && { width: word.height, height: word.width }) };
  });
}

const heightOf = (line: Word[]): number => Math.max(...line.map(({ height }) => height));
const middleOf = (line: Word[]): number => median(line.map(({ y }) => y));

/** Tesseract gives a table one column after the other, which parts each value from its name. */
function rowsOf(lines: Word[][]): Word[][] {
  const blocks = Map.groupBy(lines, (line) => line[0]!.block);
  const blockOf = ([first]: Word[]): Word[][] => blocks.get(first!.block)!;
  // A short heading may stand beside a long column of prose, and have nothing to do with it.
  const isCellBeside = (line: Word[], other: Word[]): boolean =>
    median(blockOf(line).map(({ length }) => length)) <= MOST_WORDS_IN_A_CELL &&
    (other.length <= MOST_WORDS_IN_A_CELL || blockOf(line).length * 4 > blockOf(other).length);
  const rows: Word[][] = [];
  for (const line of lines) {
    const row = rows.find(
      (other) =>
        Math.abs(middleOf(other) - middleOf(line)) < Math.min(heightOf(other), heightOf(line)) / 2 &&
        (isCellBeside(other, line) || isCellBeside(line, other)),
    );
    if (!row) rows.push([...line]);
    else row.splice(0, row.length, ...[...row, ...line].toSorted((one, other) => one.x - other.x));
  }
  return rows;
}

/** Whether Tesseract saw several words and could not read them, as when it has the page the wrong way up. */
export function isGibberish(tsv: string): boolean {
  const words = wordsIn(tsv, () => false);
  return words.filter(({ text }) => text.length > 3).length > words.length / 3 && legible(words).length === 0;
}

/** The lines that Tesseract found on a page, but for the words that the page has as text already. */
export function scannedLines(tsv = '', isTyped = (_across: number, _down: number): boolean => false): Line[] {
  const rows = rowsOf(groups(upright(legible(wordsIn(tsv, isTyped))), 'line'));
  const usual = median(rows.flatMap((row) => row.map(() => heightOf(row))));
  const marks = rows.map(([first]) => first!.text).filter((text) => BULLET.test(text));
  return rows.map((row) => {
    const [first, last, height] = [row[0]!, row.at(-1)!, heightOf(row)];
    const hasBullet = marks.indexOf(first.text) !== marks.lastIndexOf(first.text);
    const parted = row.map(({ text, x, width }, at) => {
      const before = row[at - 1];
      if (!before) return hasBullet ? '•' : text;
      return (x - width / 2 - before.x - before.width / 2 > height * CELL_GAP ? '\t' : ' ') + text;
    });
    return {
      cells: parted.join('').replace(SPACE_IN_CHINESE, '').normalize().split('\t'),
      left: (first.x - first.width / 2) / usual,
      right: (last.x + last.width / 2) / usual,
      baseline: middleOf(row) / usual,
      // Letters are a little smaller than their font's size.
      size: height > usual * LARGER && lengthOf(row) > 2 ? 1.8 : 1.2,
      isScan: true,
    };
  });
}
