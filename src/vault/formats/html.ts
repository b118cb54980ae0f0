import { ElementType, parseDocument } from 'htmlparser2';
import { countLineBreaks } from '../../text/sentences.ts';
import type { Block, Extract } from '../blocks.ts';
import { decodePage, plainSpelling } from './decode.ts';
import { isElement, type MarkupElement, type MarkupNode, outermost } from './markup.ts';
import { mightBeHidden, type Place, stylesOf } from './stylesheets.ts';
import { oneLine, readTable, spanning } from './table.ts';

const NOT_TEXT = /^(?:script|style|iframe|noembed|noframes)$/;
const INLINE =
  /^(?:a|abbr|b|bd[io]|big|cite|code|data|del|dfn|em|font|i|ins|kbd|label|mark|nobr|q|s|samp|small|span|strike|strong|su[bp]|time|tt|u|var|wbr)$/;
const HIDING_STYLE =
  /display\s*:\s*none|visibility\s*:\s*(?:hidden|collapse)|mso-hide\s*:\s*all|(?:opacity|font-size)\s*:\s*0(?![.\d])/i;
/** Word's review comments and tracked deletions, in a page that it saved. */
const REVIEW_MARKUP = /mso-element\s*:\s*comment|msoDel|MsoCommentText/i;
/** These narrow a rule to some of the elements that it names, so leaving them out hides more. */
const NARROWING = /:(?:not|has|nth-[a-z-]+)\([^()]*\)|:(?:first|last|only)-(?:child|of-type)/g;
const UNREAD_SHEET =
  'A style sheet that it links to is not in the vault, so what that might hide is kept from peers. Save the page with its files.';

interface Page {
  lineOf: (node: MarkupNode) => number;
  isLeftOut: (node: MarkupNode) => boolean;
}

export function readHtml(bytes: Uint8Array, place?: Place): Extract {
  const source = decodePage(bytes);
  const { children } = parseDocument(source, { withStartIndices: true });
  const lines = new Uint32Array(source.length);
  for (let at = 0, line = 1; at < source.length; at++) lines[at] = source[at] === '\n' ? line++ : line;
  const lineOf = (node: MarkupNode): number => lines[node.startIndex ?? 0] ?? 1;
  const { css, sheets, isComplete } = stylesOf(children, place);
  const selectors = hidingSelectors(css);
  const doubtful = isComplete ? new Set() : mightBeHidden(children);
  const labels = outermost(children, 'meta')
    .filter(({ attribs }) => attribs.name)
    .map(({ attribs }) => `${attribs.name}: ${oneLine(attribs.content ?? '')}`);
  return {
    written: blocksOf(children, { lineOf, isLeftOut: () => false }),
    visible: blocksOf(children, {
      lineOf,
      isLeftOut: (node) => doubtful.has(node) || isHidden(node, selectors),
    }),
    labelText: [...labels, source].join('\n'),
    sheets,
    ...(doubtful.size > 0 && { caveat: UNREAD_SHEET }),
  };
}

/** The last part of each selector that hides, as its tag, classes, id and attributes. Ancestors are not asked, so more is hidden. */
function hidingSelectors(css: string): string[][] {
  return css
    .replace(/\/\*[^]*?\*\/|@media\s+print\s*\{(?:[^{}]*\{[^{}]*\})*/g, '')
    .split('}')
    .map((rule) => rule.split('{').slice(-2))
    .filter(([, declarations = '']) => HIDING_STYLE.test(declarations))
    .flatMap(([selectors = '']) => selectors.split(';').at(-1)!.replace(NARROWING, ':some').split(','))
    .map((selector) => (/[.#[]/.test(selector) ? selector.replaceAll(':some', '') : selector))
    .map((selector) => selector.trim().split(/[\s>+~]+/))
    .filter((parts) => parts.length === 1 || /[.#[]/.test(parts.at(-1) ?? ''))
    .map((parts) => (parts.at(-1) ?? '').replace(/["']|^\*(?=.)/g, '').split(/(?<!\\)(?=[.#[])/))
    .map((parts) => parts.map((part) => part.replaceAll('\\', '')));
}

function isHidden(node: MarkupNode, selectors: string[][]): boolean {
  if (!isElement(node)) return node.type === ElementType.Comment;
  const { hidden, open, style = '', class: classes = '', id = '' } = node.attribs;
  if (hidden !== undefined || node.name === 'template' || node.name === 'del') return true;
  if (node.name === 'dialog' && open === undefined) return true;
  if (HIDING_STYLE.test(style) || REVIEW_MARKUP.test(`${style} ${classes}`)) return true;
  const attributes = Object.entries(node.attribs).flatMap(([name, value]) => [
    `[${name}]`,
    `[${name}=${value}]`,
  ]);
  const own = [node.name, `#${id}`, ...attributes, ...classes.split(/\s+/).map((name) => `.${name}`)];
  return selectors.some((parts) => parts.every((part) => own.includes(part)));
}

function blocksOf(nodes: MarkupNode[], page: Page): Block[] {
  const blocks: Block[] = [];
  let open: Block | undefined;
  let reached = 0;

  function add(text: string, line: number, shape: Pick<Block, 'kind' | 'depth'>): void {
    if (!open && text.trim() === '') return;
    if (open) open.text += '\n'.repeat(Math.max(0, line - reached)) + text;
    else blocks.push((open = { ...shape, text, line }));
    reached = line + countLineBreaks(text);
  }

  function visit(node: MarkupNode, shape: Pick<Block, 'kind' | 'depth'>): void {
    if (page.isLeftOut(node)) return;
    if (node.type === ElementType.Text) add(plainSpelling(node.data), page.lineOf(node), shape);
    else if (node.type === ElementType.Comment) add(` ${node.data} `, page.lineOf(node), shape);
    if (!isElement(node) || NOT_TEXT.test(node.name)) return;
    const isInline = INLINE.test(node.name);
    if (!isInline) open = undefined;
    if (isDataTable(node)) for (const block of tableBlocks(node, page)) blocks.push(block);
    else for (const child of node.children) visit(child, shapeOf(node) ?? shape);
    if (!isInline) open = undefined;
  }

  for (const node of nodes) visit(node, { kind: 'prose' });
  return blocks.map((block) => (block.kind === 'lines' ? block : { ...block, text: unwrapped(block.text) }));
}

function shapeOf({ name }: MarkupElement): Pick<Block, 'kind' | 'depth'> | undefined {
  if (/^h[1-6]$/.test(name)) return { kind: 'heading', depth: Number(name[1]) };
  return name === 'pre' ? { kind: 'lines' } : undefined;
}

/** A line break in the source ends no sentence. It moves to the sentence's end, so that lines stay true. */
function unwrapped(text: string): string {
  return text.replace(/(\S[^]*?(?:[.!?](?=\s)|[。！？]|$))/g, (sentence) =>
    sentence.replace(/\s+/g, ' ').concat('\n'.repeat(countLineBreaks(sentence))),
  );
}

/** One that holds tables or headings only lays out the page. */
function isDataTable({ name, children }: MarkupElement): boolean {
  return (
    name === 'table' &&
    outermost(children, 'table', 'h1', 'h2').length === 0 &&
    outermost(children, 'tr').length > 0
  );
}

function tableBlocks(table: MarkupElement, page: Page): Block[] {
  const isShown = (node: MarkupNode): boolean =>
    node === table || (!page.isLeftOut(node) && isShown(node.parent as MarkupNode));
  const rows = outermost(table.children, 'tr')
    .filter(isShown)
    .map((row) => {
      const cells = outermost(row.children, 'td', 'th');
      const textOf = (cell: MarkupElement): string =>
        isShown(cell)
          ? oneLine(
              blocksOf(cell.children, page)
                .map(({ text }) => text)
                .join(' '),
            )
          : '';
      return {
        cells: cells.flatMap((cell) => spanning(textOf(cell), cell.attribs.colspan)),
        line: page.lineOf(row),
        isHeader: cells.every(({ name }) => name === 'th'),
      };
    });
  return [...blocksOf(outermost(table.children, 'caption'), page), ...readTable(rows)];
}
