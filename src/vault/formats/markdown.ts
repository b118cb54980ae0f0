import MarkdownIt, { type Token } from 'markdown-it';
import { countLineBreaks } from '../../text/sentences.ts';
import type { Block } from '../blocks.ts';
import { readTable, type Row } from './table.ts';

// Without the block rule, tags arrive one by one and the text between them is kept.
const parser = new MarkdownIt({ html: true }).disable('html_block');

const INLINE_TAG = /^<\/?(?:a|abbr|b|code|del|em|font|i|ins|kbd|mark|s|small|span|strong|sub|sup|u)[\s/>]/i;
const BLOCK_TAG =
  /^<\/?(?:blockquote|br|center|d[dlt]|details|div|figcaption|figure|h[1-6r]|iframe|img|li|[ou]l|p|picture|pre|source|summary|table|tbody|t[dhr]|thead|video)[\s/>]/i;
const WIKI_LINK = /!?\[\[([^[\]|\n]{1,200})(?:\|([^[\]\n]{1,200}))?\]\]/g;
/** A task's box, a callout's type, a footnote's mark and a block's id. */
const MARKS = /^\[[ xX]\] |^\[![\w-]{1,20}\][+-]? ?|\[\^[\w-]{1,20}\]:?| \^[\w-]{1,20}$/g;
const HIGHLIGHT = /==(\S[^=\n]{0,200})==/g;

export function readMarkdown(source: string): Block[] {
  // The parser takes a footnote of one word for a link's definition, and drops it.
  const tokens = parser.parse(source.replace(/^\[\^/gm, '\\[^'), {});
  const blocks: Block[] = [];
  let rows: Row[] = [];

  for (const [index, token] of tokens.entries()) {
    const line = (token.map?.[0] ?? 0) + 1;
    if (token.type === 'fence' || token.type === 'code_block') {
      blocks.push({ kind: 'lines', text: token.content, line: token.type === 'fence' ? line + 1 : line });
    } else if (token.type === 'tr_open') {
      rows.push({ cells: [], line });
    } else if (token.type === 'table_close') {
      for (const block of readTable(rows, true, 0)) blocks.push(block);
      rows = [];
    } else if (token.type === 'inline') {
      const text = plainText(token.children ?? []);
      const opener = tokens[index - 1];
      const readings = text === token.content ? [] : [token.content];
      if (rows.length > 0) rows.at(-1)?.cells.push(text.trim());
      else if (opener?.type !== 'heading_open') blocks.push({ kind: 'prose', text, line, readings });
      else blocks.push({ kind: 'heading', text, line, readings, depth: Number(opener.tag.slice(1)) });
    }
  }
  return blocks;
}

function plainText(tokens: Token[]): string {
  return tokens
    .map(tokenText)
    .join('')
    .replace(
      WIKI_LINK,
      (_link, target: string, alias?: string) => alias ?? target.replace(/#\^?/g, ' ').trim(),
    )
    .replace(MARKS, '')
    .replace(HIGHLIGHT, '$1');
}

function tokenText(token: Token): string {
  if (token.type === 'softbreak' || token.type === 'hardbreak') return '\n';
  if (token.type === 'image') return plainText(token.children ?? []);
  if (token.type !== 'html_inline') return token.content;
  const lineBreaks = '\n'.repeat(countLineBreaks(token.content));
  if (INLINE_TAG.test(token.content)) return lineBreaks;
  // Anything else in angle brackets, such as `List<String>`, is the writer's own text.
  return BLOCK_TAG.test(token.content) ? lineBreaks || ' ' : token.content;
}
