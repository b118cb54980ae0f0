import stringWidth from 'fast-string-width';
import { visible } from '../../../protocol/visible.ts';

export interface Span {
  text: string;
  style?: 'bold' | 'dim' | 'yellow' | 'cyan' | 'inverse' | undefined;
}
export type Line = Span[];

export const span = (text: string, style?: Span['style']): Span => ({ text, style });

const widthOf = (text: string): number => (text.length === 1 && text < '\u007F' ? 1 : stringWidth(text));

/** Breaks at the edge and drops nothing, since every space of a command counts. Each line starts with `margin`. */
export function wrap(spans: Span[], columns: number, margin = ''): Line[] {
  const room = columns - widthOf(margin);
  const lines: Line[] = [];
  let used = Infinity;
  for (const { text, style } of spans) {
    for (const character of visible(text)) {
      const width = widthOf(character);
      if (used + width > room) {
        lines.push([span(margin, 'dim')]);
        used = 0;
      }
      const line = lines.at(-1)!;
      if (line.at(-1)!.style === style) line.at(-1)!.text += character;
      else line.push(span(character, style));
      used += width;
    }
  }
  return lines.length > 0 ? lines : [[span(margin, 'dim')]];
}

export function clip(spans: Span[], columns: number): Line {
  const [first = [], more] = wrap(spans, columns - 1);
  return more ? [...first, span('…')] : first;
}

/** Someone else's text, with a bar down its side and its marked parts highlighted. */
export function quoted(text: string, marks: string[], columns: number): Line[] {
  const isMarked = new Uint8Array(text.length);
  for (const mark of marks.filter(Boolean)) {
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + mark.length))
      isMarked.fill(1, at, at + mark.length);
  }
  const rows: Span[][] = [[]];
  for (const { 0: character, index } of text.matchAll(/\r?\n|./gsu)) {
    const style = isMarked[index] ? 'inverse' : undefined;
    const shown = character === '\t' ? '    ' : character;
    const last = rows.at(-1)!.at(-1);
    if (character.endsWith('\n')) rows.push([]);
    else if (last && last.style === style) last.text += shown;
    else rows.at(-1)!.push(span(shown, style));
  }
  // A line break ends a command, so it must not look like a line that was only too long.
  return rows.flatMap((row) =>
    wrap(row, columns - 2).map((line, index) => [span(index === 0 ? '│ ' : '┊ ', 'dim'), ...line]),
  );
}
