import { parse } from 'node:path';
import { redact } from '../policy/redaction.ts';
import { type Sensitivity, type TextView, textView } from '../protocol/terms.ts';
import { type Block, readPlainText } from './blocks.ts';
import { readNote } from './front-matter.ts';
import { withoutHiddenComments } from './hidden-comments.ts';
import { readMarkdown } from './markdown.ts';
import { cutPassages, type PassageText } from './passages.ts';
import { decodeText, unreadable } from './read-file.ts';
import { findSensitiveInBlocks, redactBlock } from './redact-blocks.ts';

/** A document as the readers with these views get it. Most documents are the same in every view. */
export interface Rendition {
  views: TextView[];
  passages: PassageText[];
}

export interface ParsedDocument {
  renditions: Rendition[];
  declared: Sensitivity | undefined;
  doubt: string | undefined;
}

/** What a format's reader gives: the blocks for the owner, and those that are not hidden from peers. */
interface Content extends Omit<ParsedDocument, 'renditions'> {
  written: Block[];
  visible: Block[];
}

/** Time and memory grow with these more than with bytes. */
const MOST_LINES_AND_CELLS = 100_000;

export function parseDocument(path: string, bytes: Uint8Array): ParsedDocument {
  const { name, ext } = parse(path);
  const read = ext.toLowerCase() === '.txt' ? readPlainText : readMarkdown;
  const { written, visible, ...label } = readTextContent(bytes, read);
  const spans = findSensitiveInBlocks(visible);

  const versions: { views: TextView[]; title: string; blocks: Block[] }[] = [];
  for (const view of textView.options) {
    const title = titleOf(name, view);
    const blocks =
      view === 'owner' ? written : visible.map((block, at) => redactBlock(block, spans[at] ?? [], view));
    const same = versions.find((version) => version.title === title && isSameText(version.blocks, blocks));
    if (same) same.views.push(view);
    else versions.push({ views: [view], title, blocks });
  }
  const renditions = versions.map(({ views, title, blocks }) => ({
    views,
    passages: cutPassages(title, blocks),
  }));
  return { renditions, ...label };
}

function readTextContent(bytes: Uint8Array, read: (text: string) => Block[]): Content {
  const text = decodeText(bytes);
  if (text.split(/[\n|]/, MOST_LINES_AND_CELLS + 1).length > MOST_LINES_AND_CELLS) {
    throw unreadable('It has more than 100,000 lines and table cells.');
  }
  const { frontMatter, body, declared, doubt } = readNote(text);
  const shown = withoutHiddenComments(body);
  const visible = read(shown);
  const properties: Block[] = frontMatter ? [{ kind: 'lines', text: frontMatter, line: 1 }] : [];
  return { visible, written: [...properties, ...(shown === body ? visible : read(body))], declared, doubt };
}

/** Redacted twice, because hyphens are part of some secrets and hide the words that name others. */
function titleOf(name: string, view: TextView): string {
  if (view === 'owner') return name.replace(/[-_]+/g, ' ');
  return redact(redact(withoutHiddenComments(name), view).replace(/[-_]+/g, ' '), view);
}

function isSameText(first: Block[], second: Block[]): boolean {
  return (
    first.length === second.length &&
    first.every((block, index) => block.text === second[index]?.text && block.line === second[index].line)
  );
}
