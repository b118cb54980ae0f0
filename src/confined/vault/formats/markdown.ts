import MarkdownIt, { type Token } from 'markdown-it';
import { countLineBreaks } from '../../../text/sentences.ts';
import { type Block, linked } from '../blocks.ts';
import { readTable, type Row } from './table.ts';

// Without the block rule, tags arrive one by one and the text between them is kept.
const parser = new MarkdownIt({ html: true }).disable('html_block');

const STRIKING_TAG = /^<\/?(?:del|s|strike)[\s>]/i;
const INLINE_TAG = /^<\/?(?:a|abbr|b|code|em|font|i|ins|kbd|mark|small|span|strong|sub|sup|u)[\s/>]/i;
const BLOCK_TAG =
  /^<\/?(?:blockquote|br|center|d[dlt]|details|div|figcaption|figure|h[1-6r]|iframe|img|li|[ou]l|p|picture|pre|source|summary|table|tbody|t[dhr]|thead|video)[\s/>]/i;
const WIKI_LINK = /!?\[\[([^[\]|\n]{1,200})(?:\|([^[\]\n]{1,200}))?\]\]/g;
/** A callout's type, a footnote's mark and a block's id. */
const MARKS = /^\[![\w-]{1,20}\][+-]? ?|\[\^[\w-]{1,20}\]:?| \^[\w-]{1,20}$/g;
const HIGHLIGHT = /==(\S[^=\n]{0,200})==/g;
const BOLD_LINE = /^(\*\*|__)(?:(?!\1).)+\1[:：]?\s*$/;

export function readMarkdown(source: string): Block[] {
  // The parser takes a footnote of one word for a link's definition, and drops it.
  const tokens = parser.parse(source.replace(/^\[\^/gm, '\\[^'), {});
  const blocks: Block[] = [];
  /** For each open list, the number of its next item. */
  const lists: (number | undefined)[] = [];
  let item: Pick<Block, 'kind' | 'number'> | undefined;
  let rows: Row[] = [];

  for (const [index, token] of tokens.entries()) {
    const { type, content } = token;
    const line = (token.map?.[0] ?? 0) + 1;
    const nesting = lists.length > 0 && { depth: lists.length };
    if (type === 'fence' || type === 'code_block') {
      blocks.push({ kind: 'code', text: content, line: type === 'fence' ? line + 1 : line, ...nesting });
    } else if (type.endsWith('list_open')) {
      lists.push(type === 'ordered_list_open' ? Number(token.attrGet('start') ?? 1) : undefined);
    } else if (type.endsWith('list_close')) {
      lists.pop();
      item = undefined;
    } else if (type === 'list_item_open') {
      const number = lists.at(-1);
      item = { kind: 'item', ...(number !== undefined && { number: `${lists[lists.length - 1]!++}.` }) };
    } else if (type === 'tr_open') {
      rows.push({ cells: [], line });
    } else if (type === 'table_close') {
      for (const block of readTable(rows, true, 0)) blocks.push({ ...block, ...nesting });
      rows = [];
    } else if (type === 'inline') {
      const text = plainText(token.children ?? []);
      const opener = tokens[index - 1];
      const block = { text, line, readings: text === content ? [] : [content] };
      if (rows.length > 0) rows.at(-1)?.cells.push(text.trim());
      else if (opener?.type === 'heading_open')
        blocks.push({ ...block, kind: 'heading', depth: Number(opener.tag.slice(1)) });
      else if (item) blocks.push({ ...block, ...item, ...nesting, isBold: BOLD_LINE.test(content) });
      else
        for (const part of splitAtBoldLines({ ...block, kind: 'prose', ...nesting }, content))
          blocks.push(part);
      item = undefined;
    }
  }
  return blocks;
}

/** People write a heading as a bold line, with no empty line after it. */
function splitAtBoldLines(paragraph: Block, source: string): Block[] {
  if (!/^(?:\*\*|__)/m.test(source)) return [paragraph];
  const [lines, sources] = [paragraph.text.split('\n'), source.split('\n')];
  const parts: Block[] = [];
  for (const [at, text] of lines.entries()) {
    const isBold = lines.length === sources.length && BOLD_LINE.test(sources[at]!);
    const last = parts.at(-1);
    if (last && !last.isBold && !isBold) last.text += `\n${text}`;
    else parts.push({ ...paragraph, text, line: paragraph.line + at, isBold });
  }
  return parts;
}

function plainText(tokens: Token[]): string {
  let [text, start, address] = ['', 0, ''];
  for (const token of tokens) {
    if (token.type === 'link_open') [start, address] = [text.length, String(token.attrGet('href'))];
    else if (token.type === 'link_close') text = text.slice(0, start) + linked(text.slice(start), address);
    else text += tokenText(token);
  }
  return text
    .replace(
      WIKI_LINK,
      (_link, target: string, alias?: string) => alias ?? target.replace(/#\^?/g, ' ').trim(),
    )
    .replace(MARKS, '')
    .replace(HIGHLIGHT, '$1');
}

function tokenText(token: Token): string {
  if (token.type === 'softbreak' || token.type === 'hardbreak') return '\n';
  if (token.type === 's_open' || token.type === 's_close') return token.markup;
  if (token.type === 'image') return plainText(token.children ?? []);
  if (token.type !== 'html_inline') return token.content;
  const lineBreaks = '\n'.repeat(countLineBreaks(token.content));
  if (STRIKING_TAG.test(token.content)) return `~~${lineBreaks}`;
  if (INLINE_TAG.test(token.content)) return lineBreaks;
  // Anything else in angle brackets, such as `List<String>`, is the writer's own text.
  return BLOCK_TAG.test(token.content) ? lineBreaks || ' ' : token.content;
}
