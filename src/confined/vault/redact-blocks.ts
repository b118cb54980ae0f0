import { findSensitive, isRemoved, PLACEHOLDER, type SensitiveSpan as Span } from '../../policy/redaction.ts';
import type { TextView } from '../../protocol/terms.ts';
import { countLineBreaks } from '../../text/sentences.ts';
import type { Block } from './blocks.ts';

/** For each block, the parts of its text that are sensitive. The whole text is read at once, since a key spans blocks. */
export function findSensitiveInBlocks(blocks: Block[]): Span[][] {
  // A heading is marked as in Markdown, so that it can name what is listed under it.
  const markOf = ({ kind }: Block): string => (kind === 'heading' ? '# ' : '');
  const spans = findSensitive(blocks.map((block) => markOf(block) + block.text).join('\n'));
  let start = 0;
  let next = 0;
  return blocks.map((block, index) => {
    start += markOf(block).length;
    const end = start + block.text.length;
    const own: Span[] = [];
    for (let span = spans[next]; span && span.start < end; span = spans[++next]) {
      if (span.end <= start) continue;
      own.push({ ...span, start: Math.max(0, span.start - start), end: Math.min(end, span.end) - start });
      if (span.end > end) break;
    }
    start = end + 1;
    // Another reading may show that what looks like a phone number is a secret.
    const secrets = own.filter((span) => isRemoved(span, 'contacts'));
    const known = new Set(secrets.map((span) => block.text.slice(span.start, span.end)));
    const others = readingsOf(block, blocks[index - 1])
      .flatMap((reading) => findThrough(reading, block.text, known))
      .filter(({ kind, start: from }) => kind !== 'contact' || !own.some((span) => span.start === from));
    return [...own, ...others].sort((first, second) => first.start - second.start);
  });
}

/** A heading or a line such as "Password" names the lone word below it. */
function readingsOf(block: Block, previous: Block | undefined): string[] {
  const readings = block.readings ?? [];
  if (!previous || block.kind === 'heading' || /\s/.test(block.text.trim())) return readings;
  return [...readings, `${previous.text.slice(-80).replace(/:$/, '')}: ${block.text}`];
}

/** Finds what is sensitive in another reading of the text, and covers the same letters and digits in the text. */
function findThrough(reading: string, text: string, known: Set<string>): Span[] {
  return findSensitive(reading).flatMap((span) => {
    const value = reading.slice(span.start, span.end);
    if (known.has(value)) return [];
    const runs = text.includes(value) ? [value] : (value.match(/[\p{L}\p{N}]+/gu) ?? []);
    const [first, last] = [runs[0], runs.at(-1)];
    if (!first || !last || !runs.every((run) => text.includes(run))) return [];
    return { ...span, start: text.indexOf(first), end: text.lastIndexOf(last) + last.length };
  });
}

/** Line breaks inside what is removed are kept, so that line numbers stay true. */
export function redactBlock(block: Block, spans: Span[], view: Exclude<TextView, 'owner'>): Block {
  let text = '';
  let position = 0;
  for (const span of spans) {
    if (span.end <= position || !isRemoved(span, view)) continue;
    if (span.start >= position) text += block.text.slice(position, span.start) + PLACEHOLDER;
    text += '\n'.repeat(countLineBreaks(block.text.slice(Math.max(position, span.start), span.end)));
    position = span.end;
  }
  return position === 0 ? block : { ...block, text: text + block.text.slice(position) };
}
