import { crc32 } from 'node:zlib';
import { MOST_MARKS, type Marks, encodeMarks, markOf, marksFrom } from '../../protocol/marks.ts';
import { isSyllabic, words } from '../../text/words.ts';

/** A mark stands for a run of three words, or of five Chinese, Japanese or Korean characters. */
const RUN = 15;
const weightOf = (token: string): number => (isSyllabic(token) ? 3 : 5);

const WRAPPED_LINE = /\n(?<=[^\n]{40}\n)(?=\p{Ll})/gu;
const HEADING = /^\s*#{1,6}\s/;
const SENTENCE_END = /(?<=[.!?;])\s|(?<=[。！？；])/;
const FIELD_NAME = /^[^:：]{1,40}(?::(?=\s|$)|：)/;
const QUESTION = /[?？]\s*$/;

function addRuns(marks: number[], text: string, isFrame: boolean): void {
  const found = words(text);
  const tokens = found.some(isSyllabic)
    ? found.flatMap((word) => (isSyllabic(word) ? Array.from(word) : word))
    : found;
  const spaced = tokens.join(' ');
  // The run is the tokens before `next`, from `start` to `end` in `spaced`.
  let [start, end, next, weight] = [0, -1, 0, 0];
  for (const first of tokens) {
    for (; weight < RUN && next < tokens.length; next++) {
      weight += weightOf(tokens[next]!);
      end += tokens[next]!.length + 1;
    }
    // A sentence that is shorter than a run is one run.
    if (weight >= RUN || start === 0) marks.push(markOf(crc32(spaced.slice(start, end)), isFrame));
    weight -= weightOf(first);
    start += first.length + 1;
  }
}

function marksIn(text: string): Marks {
  const marks: number[] = [];
  for (const line of text.replace(WRAPPED_LINE, ' ').split('\n')) {
    const isHeading = HEADING.test(line);
    for (const sentence of line.split(SENTENCE_END)) {
      const name = FIELD_NAME.exec(sentence)?.[0] ?? '';
      if (name) addRuns(marks, name, true);
      addRuns(marks, sentence.slice(name.length), isHeading || QUESTION.test(sentence));
    }
  }
  return marksFrom(marks);
}

/** What the Core knows a text by, whatever its case, punctuation and order. A heading starts with `# `. */
export function sketchOf(text: string): string {
  return encodeMarks(marksIn(text).subarray(0, MOST_MARKS));
}
