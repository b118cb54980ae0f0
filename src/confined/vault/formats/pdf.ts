import { getDocumentProxy } from 'unpdf';
import { namePages } from '../../../protocol/scans.ts';
import type { Extract } from '../blocks.ts';
import { FILE_LIMITS } from '../limits.ts';
import { unreadable } from '../read-file.ts';
import type { ScannedPages } from '../scans/scanned-pages.ts';
import { readForm, withProperties } from './pdf-form.ts';
import { isOnLine, type Piece, documentBlocks, linesOf } from './pdf-layout.ts';
import { type Page, readPage, withLinks } from './pdf-page.ts';
import { scannedLines } from './scan-layout.ts';

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;

const isRightToLeft = ({ text }: Piece): boolean => RIGHT_TO_LEFT.test(text.replace(/\p{N}/gu, ''));
const hasLetters = ({ text }: Piece): boolean => /\p{L}/u.test(text);
const isLeftToRight = (piece: Piece): boolean => /[\p{L}\p{N}]/u.test(piece.text) && !isRightToLeft(piece);
const charactersIn = (pieces: Piece[]): number => pieces.map(({ text }) => text).join('').length;

/** Browsers draw Arabic from the left, often a letter at a time. The parser orders only the text within a piece. */
export function inReadingOrder(pieces: Piece[]): Piece[] {
  const lines: Piece[][] = [];
  for (const piece of pieces) {
    const line = lines.at(-1);
    if (line?.[0] && (piece.text.trim() === '' || isOnLine(piece, line[0]))) line.push(piece);
    else lines.push([piece]);
  }
  return lines.flatMap(orderLine);
}

function orderLine(line: Piece[]): Piece[] {
  const backwards = line.filter(isRightToLeft);
  if (backwards.length === 0 || line[0]!.left >= line.at(-1)!.left) return line;
  const isOtherScript = (piece: Piece): boolean => hasLetters(piece) && !isRightToLeft(piece);
  return charactersIn(backwards) >= charactersIn(line.filter(isOtherScript))
    ? withRunsReversed(line.toReversed(), isLeftToRight, isRightToLeft)
    : withRunsReversed(line, isRightToLeft, isOtherScript);
}

/** Reverses each run of pieces that belong, with the spaces and punctuation between them. */
function withRunsReversed(
  pieces: Piece[],
  belongs: (piece: Piece) => boolean,
  endsRun: (piece: Piece) => boolean,
): Piece[] {
  const kinds = pieces.map((piece) => (belongs(piece) ? 'b' : endsRun(piece) ? 'e' : '-')).join('');
  return Array.from(kinds.matchAll(/b[b-]*b|./g)).flatMap(({ index, 0: { length } }) =>
    pieces.slice(index, index + length).toReversed(),
  );
}

/** What comes out of a font that does not say which letters its shapes are. */
const UNMAPPED = /(?!\s)\p{Cc}|\ufffd|\p{Co}{3}/u;
const GARBLED =
  'could not be read. The text comes out garbled, because its fonts do not say which letters they draw.';
const MOST_GARBLED_SHARE = 0.1;
/** A scan may carry a typed stamp, header or page number. */
const MOST_TYPED_ON_A_SCAN = 200;
/** A picture's dictionary is never compressed or encrypted, so this finds one without decoding it. */
const PICTURE = /\/Subtype\s*\/Image\b/;

export async function readPdf(bytes: Uint8Array, scans?: ScannedPages): Promise<Extract> {
  const pages = await readPages(bytes);
  const all = pages.flatMap(({ pieces }) => pieces);
  const isGarbled = hasGarbledText(all);
  const mayHaveScans = lengthOf(all) === 0 || PICTURE.test(Buffer.from(bytes).toString('latin1'));
  const lost: number[] = [];
  const lines = pages.map((page, at) => {
    const isLost = isGarbled && hasGarbledText(page.pieces);
    const typed = isLost ? [] : page.pieces;
    const { printed, properties } = readForm(typed, page.annotations, at + 1);
    const read = withProperties(linesOf(inReadingOrder(withLinks(printed, page.annotations))), properties);
    const isScan = isLost || (mayHaveScans && lengthOf(typed) <= MOST_TYPED_ON_A_SCAN);
    const isTyped = (across: number, down: number): boolean => {
      const [x, y] = page.pointAt(across, down);
      return typed.some(
        ({ left, right, baseline, size }) =>
          x >= left && x <= right && Math.abs(y - baseline - size / 3) < size / 2,
      );
    };
    const tsv = isScan ? scans?.get(at + 1) : undefined;
    const scanned = scannedLines(tsv, isTyped);
    if (isLost && tsv !== undefined && scanned.length === 0) lost.push(at + 1);
    return [...read, ...scanned];
  });
  return { ...documentBlocks(lines), ...(lost.length > 0 && { caveat: `${namePages(lost)} ${GARBLED}` }) };
}

async function readPages(bytes: Uint8Array): Promise<Page[]> {
  // The parser's warnings may quote the document, and would go to the log. No picture is decoded.
  const options = { verbosity: 0, maxImageSize: 0, fontExtraProperties: true };
  const pdf = await getDocumentProxy(new Uint8Array(bytes), options).catch((error: Error) => {
    if (error.name === 'PasswordException') throw unreadable('It is password protected.');
    throw unreadable('It is damaged or incomplete, or is not a PDF.');
  });
  try {
    if (pdf.numPages > FILE_LIMITS.pages) throw unreadable('It has more than 2,000 pages.');
    const pages: Page[] = [];
    for (let number = 1; number <= pdf.numPages; number++)
      pages.push(await readPage(await pdf.getPage(number)));
    return pages;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

function hasGarbledText(pieces: Piece[]): boolean {
  return lengthOf(pieces.filter(({ text }) => UNMAPPED.test(text))) > lengthOf(pieces) * MOST_GARBLED_SHARE;
}

function lengthOf(pieces: Piece[]): number {
  return pieces.reduce((sum, { text }) => sum + text.trim().length, 0);
}
