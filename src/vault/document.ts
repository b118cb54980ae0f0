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

export function renditionsOf(path: string, { written, visible, isPaged }: Content): Rendition[] {
  const titles = titlesOf(parse(path).name.normalize());
  const spans = findSensitiveInBlocks(visible);

  const versions: { views: TextView[]; title: string; blocks: Block[] }[] = [];
  for (const view of textView.options) {
    const title = titles[view];
    const blocks =
      view === 'owner' ? written : visible.map((block, at) => redactBlock(block, spans[at] ?? [], view));
    const same = versions.find((version) => version.title === title && isSameText(version.blocks, blocks));
    if (same) same.views.push(view);
    else versions.push({ views: [view], title, blocks });
  }
  return versions.map(({ views, title, blocks }) => {
    const passages = cutPassages(title, isBinaryFormat(formatOf(path)) ? blocks.flatMap(inOnePlace) : blocks);
    return { views, passages: isPaged ? passages.map(byPage) : passages };
  });
}

/** Where pages or paragraphs are counted, a line break inside a block leads to no other place. */
function inOnePlace(block: Block): Block[] {
  if (block.kind !== 'lines') return [{ ...block, text: block.text.replaceAll('\n', ' ') }];
  return block.text.split('\n').map((text) => ({ ...block, text }));
}

function byPage(passage: PassageText): PassageText {
  return { ...passage, sentences: passage.sentences.map(({ text, line }) => ({ text, page: line })) };
}

function titlesOf(name: string): Record<TextView, string> {
  const spaced = (text: string): string => text.replace(/[-_]+/g, ' ');
  // Redacted twice, because hyphens are part of some secrets and hide the words that name others.
  const titleFor = (view: TextView): string =>
    redact(spaced(redact(withoutHiddenComments(name), view)), view);
  const [owner, redacted] = [spaced(name), titleFor('redacted')];
  return { owner, redacted, contacts: redacted === owner ? owner : titleFor('contacts') };
}

function isSameText(first: Block[], second: Block[]): boolean {
  return (
    first.length === second.length &&
    first.every((block, index) => block.text === second[index]?.text && block.line === second[index].line)
  );
}
