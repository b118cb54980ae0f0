import type { JSX } from 'preact';
import { useMemo } from 'preact/hooks';
import { cutLine, Folded, type Piece } from './folded.tsx';
import { visibleLines } from './text.tsx';

interface Line {
  text: string;
  kind: 'file' | 'added' | 'removed' | 'kept' | 'note';
  /** Its numbers in the old file and the new one, where a hunk's head gives them. */
  before?: number | undefined;
  after?: number | undefined;
}

const HUNK_HEAD = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;
const FILE_HEAD = /^diff --git (?:a\/(.+) b\/\1|(.+))$/;
const SIGNS: Record<string, Line['kind']> = { '+': 'added', '-': 'removed', ' ': 'kept' };

/** Nothing is left out but what git repeats under a file's name. */
function isRepetition(text: string, file: string): boolean {
  const names = ['--- /dev/null', '+++ /dev/null', `--- a/${file}`, `+++ b/${file}`];
  return names.includes(text.trimEnd()) || /^index [\da-f]+\.\.[\da-f]+( \d{6})?$/.test(text);
}

/** A hunk is as long as its head says, so a changed line that looks like a heading is not taken for one. */
function linesOf(patch: string): Line[] {
  const isGits = patch.startsWith('diff --git ');
  let [before, leftBefore, after, leftAfter] = [0, 0, 0, 0];
  let file: string | undefined;
  return visibleLines(patch.replace(/\n$/, '')).flatMap((text): Line | [] => {
    const kind = SIGNS[text[0] ?? ' '];
    if (kind && (leftBefore > 0 || leftAfter > 0)) {
      const line: Line = { text, kind };
      if (kind !== 'added') [line.before, before, leftBefore] = [before, before + 1, leftBefore - 1];
      if (kind !== 'removed') [line.after, after, leftAfter] = [after, after + 1, leftAfter - 1];
      return line;
    }
    const [hunk, fileHead] = [HUNK_HEAD.exec(text), isGits && FILE_HEAD.exec(text)];
    if (fileHead) return { text: (file = fileHead[1] ?? fileHead[2]!), kind: 'file' };
    if (hunk) {
      [before = 0, leftBefore = 0, after = 0, leftAfter = 0] = hunk.slice(1).map((part) => Number(part ?? 1));
      file = undefined;
    }
    return file !== undefined && isRepetition(text, file) ? [] : { text, kind: kind ?? 'note' };
  });
}

const piecesOf = (patch: string): (Line & Piece)[] =>
  linesOf(patch).flatMap((line) =>
    cutLine(line.text).map((text, index) => ({
      ...(index === 0 ? line : { kind: line.kind }),
      text,
      startsLine: index === 0,
      isKey: index === 0 && line.kind === 'file',
    })),
  );

function draw(stretch: (Line & Piece)[]): JSX.Element {
  const lines: Line[] = [];
  for (const piece of stretch)
    if (piece.startsLine || lines.length === 0) lines.push({ ...piece });
    else lines.at(-1)!.text += piece.text;
  const widest = lines.reduce((most, { before = 0, after = 0 }) => Math.max(most, before, after), 0);
  return (
    <pre class="code diff" style={{ '--digits': String(widest).length }}>
      {lines.map(({ text, kind, before, after }, index) => (
        <span key={index} class={kind} data-before={before} data-after={after}>
          {text}
        </span>
      ))}
    </pre>
  );
}

/** A unified diff of one file or several, with line numbers. A long one is folded. */
export function Diff({ text }: { text: string }): JSX.Element {
  const pieces = useMemo(() => piecesOf(text), [text]);
  return <Folded key={text} pieces={pieces} keyNoun="more file" draw={draw} />;
}
