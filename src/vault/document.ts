import { parse } from 'node:path';
import { redact } from '../policy/redaction.ts';
import { formatOf, isBinaryFormat } from '../protocol/formats.ts';
import { type TextView, textView } from '../protocol/terms.ts';
import type { Block } from './blocks.ts';
import type { Content } from './content.ts';
import { withoutHiddenComments } from './hidden-comments.ts';
import { cutPassages, type PassageText } from './passages.ts';
import { findSensitiveInBlocks, redactBlock } from './redact-blocks.ts';

/** A document as the readers with these views get it. Most documents are the same in every view. */
export interface Rendition {
  views: TextView[];
  passages: PassageText[];
}

export function renditionsOf(path: string, { written, visible }: Content): Rendition[] {
  const { name } = parse(path);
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
  return versions.map(({ views, title, blocks }) => ({
    views,
    passages: placed(path, cutPassages(title, blocks)),
  }));
}

/** What a PDF's reader counts are pages. A Word document has neither lines nor pages until it is laid out. */
function placed(path: string, passages: PassageText[]): PassageText[] {
  const format = formatOf(path);
  if (!isBinaryFormat(format)) return passages;
  return passages.map((passage) => ({
    ...passage,
    sentences: passage.sentences.map(({ text, line }) =>
      format === 'pdf' ? { text, page: line } : { text },
    ),
  }));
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
