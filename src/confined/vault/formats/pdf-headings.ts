import type { Block, Extract } from '../blocks.ts';
import { type Line, pageBlocks, type Printed } from './pdf-layout.ts';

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
