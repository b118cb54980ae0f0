import { findSensitive, type SensitiveSpan } from '../../policy/redaction.ts';
import { formatOf, isBinaryFormat } from '../../protocol/formats.ts';
import type { Findings } from '../../protocol/jobs.ts';
import { readContent } from './content.ts';
import { decodePage, decodeText } from './formats/decode.ts';
import { readMarkdown } from './formats/markdown.ts';
import { readNote } from './front-matter.ts';
import { withoutHiddenMarkup } from './hidden-comments.ts';
import { findSensitiveInBlocks } from './redact-blocks.ts';

/** A page can carry a whole file inside itself. */
const EMBEDDED_FILE = /\bdata:[^,\s]{0,100};base64,/i;

/** Parsing markup takes far more time and memory than scanning text. */
const MOST_MARKUP_CHARACTERS = 256 * 1024;

/** Two readings of one text mostly find the same things, so each kind has the higher of its counts. */
function countKinds(...readings: SensitiveSpan[][]): Findings['sensitive'] {
  const counts = new Map<string, number>();
  for (const spans of readings)
    for (const [kind, { length }] of Map.groupBy(spans, (span) => span.label))
      counts.set(kind, Math.max(length, counts.get(kind) ?? 0));
  return Array.from(counts, ([kind, count]) => ({ kind, count }));
}

/** Reads the whole text, since comments and front matter leave with a raw file. Throws where it cannot. */
export async function findingsIn({ path, bytes }: { path: string; bytes: Uint8Array }): Promise<Findings> {
  const format = formatOf(path);
  if (!format || format === 'markdown' || format === 'text')
    return findingsInText(decodeText(bytes), Boolean(format));
  const { written, hasHiddenText } = await readContent(format, bytes);
  const source = isBinaryFormat(format) ? '' : (format === 'html' ? decodePage : decodeText)(bytes);
  return {
    // Pictures, attachments and properties are not read.
    isExamined: !isBinaryFormat(format) && !EMBEDDED_FILE.test(source),
    sensitive: countKinds(findSensitive(source), findSensitiveInBlocks(written).flat()),
    hasHiddenComments: hasHiddenText,
    hasFrontMatter: false,
  };
}

/** A file that is no note may be text and still keep things in encodings of its own. */
function findingsInText(text: string, isNote: boolean): Findings {
  const behindMarkup =
    isNote && text.length <= MOST_MARKUP_CHARACTERS ? findSensitiveInBlocks(readMarkdown(text)).flat() : [];
  return {
    isExamined: isNote,
    sensitive: countKinds(findSensitive(text), behindMarkup),
    hasHiddenComments: isNote && withoutHiddenMarkup(text) !== text,
    hasFrontMatter: readNote(text).frontMatter !== '',
  };
}
