import { isOnLine, type Piece } from './pdf-layout.ts';

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}]/u;

const isRightToLeft = ({ text }: Piece): boolean => RIGHT_TO_LEFT.test(text.replace(/\p{N}/gu, ''));
const hasLetters = ({ text }: Piece): boolean => /\p{L}/u.test(text);
const isLeftToRight = (piece: Piece): boolean => /[\p{L}\p{N}]/u.test(piece.text) && !isRightToLeft(piece);
const lengthOf = (pieces: Piece[]): number => pieces.map(({ text }) => text).join('').length;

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
  return lengthOf(backwards) >= lengthOf(line.filter(isOtherScript))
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
