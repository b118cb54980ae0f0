import { basename, parse } from 'node:path';
import { redact } from '../../policy/redaction.ts';
import { formatOf, isBinaryFormat } from '../../protocol/formats.ts';
import { type TextView, textView } from '../../protocol/terms.ts';
import { dateIn } from '../../text/dates.ts';
import type { PassageText } from '../../text/passage.ts';
import { countLineBreaks } from '../../text/sentences.ts';
import type { Block } from './blocks.ts';
import type { Content } from './content.ts';
import { withoutHiddenComments } from './hidden-comments.ts';
import { outlineOf, cutPassages, nameFrom, type Section } from './passages.ts';
import { findSensitiveInBlocks, redactBlock } from './redact-blocks.ts';
import { withTypedStructure } from './typed-structure.ts';

/** A document as the readers with these views get it. Most documents are the same in every view. */
export interface Rendition {
  views: TextView[];
  passages: PassageText[];
}

const STRUCK = /~~(?=[^~])[^]*?~~ ?/g;
const EXPORT_ID = /[ _-][0-9a-f]{32}(?:_all)?$/;
const NAMED_BY_FOLDER = /^(?:_?index|readme)(?:\.\w\w)?$/i;
const NAMING = /^(?:(?<title>title|titel|titre|t[ií]tulo|titolo|标题)|alias(?:es)?): (?<name>.*)/is;

export function renditionsOf(path: string, { written, visible, isPaged }: Content): Rendition[] {
  const names = fileNamesOf(path);
  const date = dateIn(path) && dateIn(redact(path, 'redacted'));
  const isByPlace = isBinaryFormat(formatOf(path));
  const shown = visible.map(withoutStruck);
  const spans = findSensitiveInBlocks(shown);

  const versions: { views: TextView[]; name: string; blocks: Block[] }[] = [];
  for (const view of textView.options) {
    const name = names(view);
    const blocks =
      view === 'owner'
        ? written.map(withoutStruck)
        : shown.map((block, at) => redactBlock(block, spans[at] ?? [], view));
    const same = versions.find((version) => version.name === name && isSameText(version.blocks, blocks));
    if (same) same.views.push(view);
    else versions.push({ views: [view], name, blocks });
  }
  return versions.map(({ views, name, blocks }) => {
    const typed = withTypedStructure(blocks, isByPlace);
    const { note, body } = named(name, date, isByPlace ? typed.flatMap(inOnePlace) : typed);
    const passages = cutPassages(note, outlineOf(body));
    return { views, passages: isPaged ? passages.map(byPage) : passages };
  });
}

/** What was crossed out may be what names a secret, so redaction still reads it. */
function withoutStruck(block: Block): Block {
  if (block.kind === 'code' || !block.text.includes('~~')) return block;
  const text = block.text
    .replace(STRUCK, (gone) => '\n'.repeat(countLineBreaks(gone)))
    .replace(/ (?=[.,;] |[.,;]$)/g, '');
  return { ...block, text, readings: [...(block.readings ?? []), block.text.replaceAll('~~', '')] };
}

/** The note's title and other names, from the properties before its first section. */
function named(
  fileName: string,
  date: string | undefined,
  blocks: Block[],
): { note: Section; body: Block[] } {
  const end = blocks.findIndex(({ kind }, at) => kind === 'heading' && at > 0);
  const namings = blocks.slice(0, end < 0 ? undefined : end).flatMap((block) => {
    const { title, name } = (block.kind === 'property' && NAMING.exec(block.text)?.groups) || {};
    return name ? { block, name, isTitle: title !== undefined } : [];
  });
  const title = namings.find(({ isTitle }) => isTitle);
  const aliases = [title && fileName, ...namings.map((each) => each !== title && each.name)].filter(Boolean);
  const note = {
    title: nameFrom(title?.name ?? fileName),
    headings: [],
    ...(aliases.length > 0 && { aliases: nameFrom(aliases.join(', ')) }),
    ...(date && { date }),
  };
  return { note, body: blocks.length > 1 ? blocks.filter((block) => block !== title?.block) : blocks };
}

/** Where pages or paragraphs are counted, a line break inside a block leads to no other place. */
function inOnePlace(block: Block): Block[] {
  if (block.kind !== 'lines' && block.kind !== 'code')
    return [{ ...block, text: block.text.replaceAll('\n', ' ') }];
  return block.text.split('\n').map((text) => ({ ...block, text }));
}

function byPage(passage: PassageText): PassageText {
  return { ...passage, sentences: passage.sentences.map(({ line, ...rest }) => ({ ...rest, page: line })) };
}

function fileNamesOf(path: string): (view: TextView) => string {
  const { dir, name: own } = parse(path.normalize());
  const name = (NAMED_BY_FOLDER.test(own) && dir ? basename(dir) : own).replace(EXPORT_ID, '');
  const spaced = (text: string): string => text.replace(/_+|(?<!\d)-+|-+(?!\d)/g, ' ');
  // Redacted twice, because hyphens are part of some secrets and hide the words that name others.
  function nameFor(view: TextView): string {
    const once = redact(withoutHiddenComments(name), view);
    return spaced(once) === once ? once : redact(spaced(once), view);
  }
  const [owner, redacted] = [spaced(name), nameFor('redacted')];
  return (view) => (view === 'owner' || redacted === owner ? owner : nameFor(view));
}

function isSameText(first: Block[], second: Block[]): boolean {
  return (
    first.length === second.length &&
    first.every((block, index) => block.text === second[index]?.text && block.line === second[index].line)
  );
}
