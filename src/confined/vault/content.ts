import { type Format, isBinaryFormat } from '../../protocol/formats.ts';
import { type Extract, type Block, readPlainText } from './blocks.ts';
import { decodeText } from './formats/decode.ts';
import { readMarkdown } from './formats/markdown.ts';
import type { Place } from './formats/stylesheets.ts';
import { type Label, readLabel, readNote } from './front-matter.ts';
import { withoutHiddenComments, withoutHiddenMarkup } from './hidden-comments.ts';
import { FILE_LIMITS } from './limits.ts';
import { privateMarkIn } from './private-marks.ts';
import { tooManyLines, unreadable } from './read-file.ts';
import type { ScannedPages } from './scans/scanned-pages.ts';

/** Each is loaded when its first file arrives. */
const READERS = {
  html: async (bytes, place) => (await import('./formats/html.ts')).readHtml(bytes, place),
  csv: async (bytes) => (await import('./formats/csv.ts')).readCsv(bytes),
  pdf: async (bytes, place) => (await import('./formats/pdf.ts')).readPdf(bytes, place?.scans),
  picture: async (bytes, place) => (await import('./formats/picture.ts')).readPicture(bytes, place?.scans),
  docx: async (bytes) => (await import('./formats/docx.ts')).readDocx(bytes),
  xlsx: async (bytes) => (await import('./formats/xlsx.ts')).readXlsx(bytes),
  opendocument: async (bytes) => (await import('./formats/opendocument.ts')).readOpenDocument(bytes),
  rtf: async (bytes) => (await import('./formats/rtf.ts')).readRtf(bytes),
  mail: async (bytes) => (await import('./formats/mail.ts')).readMail(bytes),
  evernote: async (bytes) => (await import('./formats/evernote.ts')).readEvernote(bytes),
  org: async (bytes) => (await import('./formats/org.ts')).readOrg(bytes),
  keep: async (bytes) => (await import('./formats/keep.ts')).readKeep(bytes),
} satisfies Record<string, (bytes: Uint8Array, place?: Place & { scans?: ScannedPages }) => Promise<Extract>>;

/** The blocks for the owner, those that are not hidden from peers, and what the file says of itself. */
export interface Content extends Label, Omit<Extract, 'labelText'> {
  hasHiddenText: boolean;
  /** All that it says but its front matter, with `# ` before each heading. */
  text: string;
}

const ENDS_WITH_A_LEVEL = /:\s*(?:friends|trusted|private)$/i;

export async function readContent(format: Format, bytes: Uint8Array, place?: Place): Promise<Content> {
  if (format === 'markdown') return readNoteContent(bytes, readMarkdown);
  if (format === 'text') return readNoteContent(bytes, readPlainText);
  if (isBinaryFormat(format) && bytes.length === 0) throw unreadable('It is empty.');
  const { written, visible, labelText = '', ...rest } = await READERS[format](bytes, place);
  if (written.length > FILE_LIMITS.linesAndCells) throw tooManyLines();
  const text = textOf(written);
  if (text.length > FILE_LIMITS.characters) throw unreadable('It has more than 4 million characters.');
  const inCells = written.flatMap(({ readings = [] }) =>
    readings.filter((one) => ENDS_WITH_A_LEVEL.test(one)),
  );
  const shown = withoutTypedComments(visible);
  return {
    written,
    visible: shown,
    ...rest,
    text: withHeadingMarks(written),
    hasHiddenText: textOf(shown) !== text,
    ...readLabel(
      [labelText, text, ...inCells].join('\n'),
      [],
      privateMarkIn(textOf(written.filter(({ kind }) => kind !== 'lines' && kind !== 'code'))),
    ),
  };
}

function readNoteContent(bytes: Uint8Array, read: (text: string) => Block[]): Content {
  const text = decodeText(bytes);
  const most = FILE_LIMITS.linesAndCells;
  if (text.split(/[\n|]/, most + 1).length > most) throw tooManyLines();
  const { frontMatter, properties, body, declared, doubt } = readNote(text);
  const shown = withoutHiddenMarkup(body);
  const hasHiddenText = shown !== body;
  const visible = read(shown);
  const unread: Block[] =
    doubt && properties.length === 0 ? [{ kind: 'lines', text: frontMatter, line: 1 }] : [];
  const whole = hasHiddenText ? read(body) : visible;
  return {
    written: [...unread, ...properties, ...whole],
    visible: [...withoutTypedComments(properties), ...visible],
    hasHiddenText,
    text: withHeadingMarks(whole),
    declared,
    doubt,
  };
}

/** A note that was exported to another format still has its `%%` comments, which may span blocks. */
function withoutTypedComments(blocks: Block[]): Block[] {
  const text = textOf(blocks);
  const shown = withoutHiddenComments(text);
  if (shown === text) return blocks;
  const lines = shown.split('\n');
  let next = 0;
  return blocks.map((block) => {
    const start = next;
    next += block.text.split('\n').length;
    return { ...block, text: lines.slice(start, next).join('\n') };
  });
}

function withHeadingMarks(blocks: Block[]): string {
  return blocks.map(({ kind, text }) => (kind === 'heading' ? `# ${text}` : text)).join('\n\n');
}

function textOf(blocks: Block[]): string {
  return blocks.map((block) => block.text).join('\n');
}
