/** A text's sketch: a hash of each short run of its words, sorted, and each once. */
export type Marks = Uint32Array;

export const MOST_MARKS = 500_000;
export const NO_MARKS: Marks = new Uint32Array();

/** The lowest bit tells the frame that a template would give (headings, questions, names of fields) from the rest. */
export const markOf = (hash: number, isFrame: boolean): number => ((hash & ~1) | Number(isFrame)) >>> 0;
export const isBody = (mark: number): boolean => (mark & 1) === 0;

export function marksFrom(...lists: ArrayLike<number>[]): Marks {
  const all = new Uint32Array(lists.reduce((sum, { length }) => sum + length, 0));
  let end = 0;
  for (const list of lists) {
    all.set(list, end);
    end += list.length;
  }
  let kept = 0;
  for (const mark of all.sort()) if (kept === 0 || mark !== all[kept - 1]) all[kept++] = mark;
  return all.subarray(0, kept);
}

export function holds(marks: Marks, mark: number): boolean {
  let [low, high] = [0, marks.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (marks[middle]! < mark) low = middle + 1;
    else high = middle;
  }
  return marks[low] === mark;
}

export const bytesOfMarks = (marks: Marks): Buffer =>
  Buffer.from(marks.buffer, marks.byteOffset, marks.byteLength);

export function marksOfBytes(bytes: Uint8Array): Marks {
  if (bytes.length < 4) return NO_MARKS;
  const { buffer, byteOffset } = bytes.byteOffset % 4 === 0 ? bytes : Uint8Array.from(bytes);
  return new Uint32Array(buffer, byteOffset, bytes.length >> 2);
}

export const encodeMarks = (marks: Marks): string => bytesOfMarks(marks).toString('base64');
export const decodeMarks = (encoded: string): Marks =>
  marksOfBytes(Buffer.from(encoded, 'base64')).toSorted();
