import { crc32 } from 'node:zlib';
import { MOST_MARKS, type Marks, encodeMarks, markOf, marksFrom } from '../protocol/marks.ts';
import { isSyllabic, words } from '../text/words.ts';

/** A mark stands for a run of three words, or of five Chinese, Japanese or Korean characters. */
const RUN = 15;
const weightOf = (token: string): number => (isSyllabic(token) ? 3 : 5);

const WRAPPED_LINE = /\n(?<=[^\n]{40}\n)(?=\p{Ll})/gu;
const HEADING = /^\s*#{1,6}\s/;
const SENTENCE_END = /(?<=[.!?;])\s|(?<=[。！？；])/;
const FIELD_NAME = /^[^:：]{1,40}(?::(?=\s|$)|：)/;
const QUESTION = /[?？]\s*$/;

function runsIn(text: string): number[] {
  const tokens = words(text).flatMap((word) => (isSyllabic(word) ? Array.from(word) : word));
  const runs: number[] = [];
  for (let start = 0; start < tokens.length; start++) {
    let [end, weight] = [start, 0];
    while (weight < RUN && end < tokens.length) weight += weightOf(tokens[end++]!);
    // A sentence that is shorter than a run is one run.
    if (weight >= RUN || start === 0) runs.push(crc32(tokens.slice(start, end).join(' ')));
  }
  return runs;
}

function marksIn(text: string): Marks {
  const marks: number[] = [];
  const add = (part: string, isFrame: boolean): void =>
    runsIn(part).forEach((run) => marks.push(markOf(run, isFrame)));
  for (const line of text.replace(WRAPPED_LINE, ' ').split('\n')) {
    for (const sentence of line.split(SENTENCE_END)) {
      const [name = ''] = FIELD_NAME.exec(sentence) ?? [];
      add(name, true);
      add(sentence.slice(name.length), HEADING.test(line) || QUESTION.test(sentence));
    }
  }
  return marksFrom(marks);
}

/** What the Core knows a text by, whatever its case, punctuation and order. A heading starts with `# `. */
export function sketchOf(text: string): string {
  return encodeMarks(marksIn(text).subarray(0, MOST_MARKS));
}
