import { findSensitive, type SensitiveSpan } from '../policy/redaction.ts';
import type { Findings } from '../protocol/jobs.ts';
import { readNote } from './front-matter.ts';
import { withoutHiddenComments } from './hidden-comments.ts';
import { readMarkdown } from './markdown.ts';
import { decodeText } from './read-file.ts';
import { findSensitiveInBlocks } from './redact-blocks.ts';

/** Another format may be text and still keep things in encodings of its own. */
const NOTE = /\.(?:md|markdown|txt)$/i;

/** Parsing markup takes far more time and memory than scanning text. */
const MOST_MARKUP_CHARACTERS = 256 * 1024;

export const NOT_EXAMINED: Findings = {
  isExamined: false,
  sensitive: [],
  hasHiddenComments: false,
  hasFrontMatter: false,
};

/** Two readings of one text mostly find the same things, so each kind has the higher of its counts. */
function countKinds(...readings: SensitiveSpan[][]): Findings['sensitive'] {
  const counts = new Map<string, number>();
  for (const spans of readings)
    for (const [kind, { length }] of Map.groupBy(spans, (span) => span.label))
      counts.set(kind, Math.max(length, counts.get(kind) ?? 0));
  return Array.from(counts, ([kind, count]) => ({ kind, count }));
}

/** Reads the whole text, since comments and front matter leave with a raw file. */
export function findingsIn(path: string, bytes: Uint8Array): Findings {
  let text: string;
  try {
    text = decodeText(bytes);
  } catch {
    return NOT_EXAMINED;
  }
  const isNote = NOTE.test(path);
  const behindMarkup =
    isNote && text.length <= MOST_MARKUP_CHARACTERS ? findSensitiveInBlocks(readMarkdown(text)).flat() : [];
  return {
    isExamined: isNote,
    sensitive: countKinds(findSensitive(text), behindMarkup),
    hasHiddenComments: isNote && withoutHiddenComments(text) !== text,
    hasFrontMatter: readNote(text).frontMatter !== '',
  };
}
