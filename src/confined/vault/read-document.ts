import { hash as digest } from 'node:crypto';
import { crc32 } from 'node:zlib';
import { formatOf, isBinaryFormat, mayBeKeepNote } from '../../protocol/formats.ts';
import type { IndexedFile } from '../../protocol/jobs.ts';
import { MOST_MARKS, type Marks, encodeMarks, markOf, marksFrom } from '../../protocol/marks.ts';
import { isSyllabic, words } from '../../text/words.ts';
import { readContent } from './content.ts';
import { type Rendition, renditionsOf } from './document.ts';
import { FILE_LIMITS, MEBIBYTE, steadyNow } from './limits.ts';
import { failure, readVaultFile, unreadable } from './read-file.ts';
import { type ScanFolder, ScannedPages } from './scans/scanned-pages.ts';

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
function sketchOf(text: string): string {
  return encodeMarks(marksIn(text).subarray(0, MOST_MARKS));
}

export interface ReadDocument {
  result: IndexedFile;
  renditions?: Rendition[];
}

interface Request {
  root: string;
  document: number;
  path: string;
  /** After this `steadyNow()` the file is left for a later job. */
  notAfter: number;
  scans: ScanFolder;
}

export async function readDocument(request: Request): Promise<ReadDocument | undefined> {
  const { root, document, path, notAfter, scans } = request;
  if (steadyNow() > notAfter) return undefined;
  let stamp: string | undefined;
  try {
    const format = mayBeKeepNote(path) ? 'keep' : formatOf(path);
    if (!format) throw unreadable('The Vault has no reader for this format.');
    const mostBytes = isBinaryFormat(format) ? FILE_LIMITS.binaryBytes : FILE_LIMITS.textBytes;
    const file = readVaultFile(root, path, mostBytes);
    stamp = file.stamp;
    if (!file.bytes) throw unreadable(`It is larger than ${mostBytes / MEBIBYTE} MiB.`);
    const hash = digest('sha256', file.bytes);
    const place = { root, path, scans: new ScannedPages(scans, hash) };
    const content = await readContent(format, file.bytes, place);
    const { unscanned, reason: unread } = place.scans.outcome;
    const read = { document, stamp, hash, unscanned };
    if ((format === 'pdf' || format === 'picture') && content.written.length === 0) {
      const reason = unread ?? content.caveat ?? 'no text was found in it';
      return { result: { ...read, state: unread ? 'failed' : 'textless', reason, characters: 0 } };
    }
    const { declared, doubt, caveat, sheets } = content;
    const renditions = renditionsOf(path, content);
    const characters = tellableCharacters(renditions);
    const [reason, sketch] = [doubt ?? caveat ?? unread, sketchOf(content.text)];
    return {
      result: { ...read, state: 'indexed', reason, declared, characters, sketch, sheets },
      renditions,
    };
  } catch (error) {
    return { result: { ...failure(document, path, error), stamp } };
  }
}

function tellableCharacters(renditions: Rendition[]): number {
  const passages = renditions.find(({ views }) => views.includes('redacted'))?.passages ?? [];
  return passages.flatMap(({ sentences }) => sentences).reduce((sum, { text }) => sum + text.length, 0);
}
