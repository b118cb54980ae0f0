import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { cutLine, Folded, type Piece } from './folded.tsx';
import { visibleLines } from './text.tsx';

interface Props {
  text: string;
  isCode?: boolean;
  /** Parts of the text to mark, and to keep in view. */
  marks?: string[] | undefined;
}

const asShown = (text: string): string => visibleLines(text).join('\n');

function cut(
  given: string,
  marks: string[],
): { text: string; isMarked: Uint8Array; pieces: (Piece & { start: number })[] } {
  const text = asShown(given);
  const isMarked = new Uint8Array(text.length);
  for (const mark of marks.filter(Boolean).map(asShown))
    for (let at = text.indexOf(mark); at >= 0; at = text.indexOf(mark, at + mark.length))
      isMarked.fill(1, at, at + mark.length);
  let end = -1;
  const pieces = text.split('\n').flatMap((line) =>
    cutLine(line).map((part, index) => {
      const start = index === 0 ? end + 1 : end;
      end = start + part.length;
      return { text: part, start, startsLine: index === 0, isKey: isMarked.subarray(start, end).includes(1) };
    }),
  );
  return { text, isMarked, pieces };
}

/** Someone else's words, of any length. */
export function LongText({ text: given, isCode = false, marks = [] }: Props): JSX.Element {
  const { text, isMarked, pieces } = useMemo(() => cut(given, marks), [given, JSON.stringify(marks)]);
  const draw = (stretch: typeof pieces): JSX.Element => {
    const [parts, last] = [[] as (string | JSX.Element)[], stretch.at(-1)!];
    for (let at = stretch[0]!.start, end = last.start + last.text.length; at < end;) {
      const length = isMarked.subarray(at, end).indexOf(1 - isMarked[at]!);
      const part = text.slice(at, length < 0 ? end : at + length);
      parts.push(isMarked[at] ? <mark key={at}>{part}</mark> : part);
      at += part.length;
    }
    return isCode ? (
      <pre class="code">{parts}</pre>
    ) : (
      <blockquote class="quote" dir="auto">
        {parts}
      </blockquote>
    );
  };
  return <Folded pieces={pieces} keyNoun="marked line" draw={draw} />;
}
