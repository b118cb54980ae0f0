import { ElementType } from 'htmlparser2';
import { countLineBreaks } from '../../../text/sentences.ts';
import type { Block } from '../blocks.ts';
import { plainSpelling } from './decode.ts';
import { type Cell, cellOf, readGrid, spread } from './grid.ts';
import { isElement, type MarkupElement, type MarkupNode, outermost } from './markup.ts';
import { box, type Look, numeral, paragraphOf, property, type Run, type Shape } from './runs.ts';
import type { PageStyles } from './stylesheets.ts';
import { readTable } from './table.ts';

const NOT_TEXT = /^(?:script|style|iframe|noembed|noframes|en-crypt)$/;
const INLINE =
  /^(?:a|abbr|b|bd[io]|big|cite|code|data|del|dfn|em|font|i|img|input|ins|kbd|label|mark|nobr|q|s|samp|small|span|strike|strong|su[bp]|time|tt|u|var|wbr|en-todo)$/;

export interface Page {
  lineOf: (node: MarkupNode) => number;
  isLeftOut: (node: MarkupNode) => boolean;
  lookOf: PageStyles['lookOf'];
}

interface Context {
  shape: Omit<Shape, 'line'>;
  look: Look;
  list?: { count: number; step: number; manner: string | undefined; isNumbered: boolean; hasBoxes: boolean };
}

export function blocksOf(nodes: MarkupNode[], page: Page, look: Look = {}): Block[] {
  const blocks: Block[] = [];
  let open: { shape: Shape; runs: Run[] } | undefined;
  /** What the next paragraph is, being the first of an item or the one after a box. */
  let item: Partial<Shape> | undefined;
  let reached = 0;
  let term = '';

  function add(text: string, line: number, context: Context): void {
    if (!open && text.trim() === '') return;
    const gap = open ? '\n'.repeat(Math.max(0, line - reached)) : '';
    const skipped = open ? 0 : countLineBreaks(text.slice(0, text.search(/\S/)));
    open ??= { shape: { ...context.shape, line: line + skipped }, runs: [] };
    open.runs.push({ ...context.look, text: gap + text });
    reached = line + countLineBreaks(text);
  }

  function close(): void {
    if (!open) return;
    const { runs, shape } = open;
    const [block] = paragraphOf(runs, shape.kind === 'prose' ? { ...shape, ...item } : shape);
    open = undefined;
    if (!block) return;
    // A box may stand in an element of its own, before its words.
    item =
      block.text === '' ? { ...item, kind: 'item', depth: block.depth, isDone: block.isDone } : undefined;
    if (!item) blocks.push(block.kind === 'code' ? block : { ...block, text: unwrapped(block.text) });
  }

  function visit(node: MarkupNode, outer: Context): void {
    if (page.isLeftOut(node)) return;
    if (node.type === ElementType.Text) add(plainSpelling(node.data), page.lineOf(node), outer);
    else if (node.type === ElementType.Comment) add(` ${node.data} `, page.lineOf(node), outer);
    if (!isElement(node) || NOT_TEXT.test(node.name)) return;
    const context = contextIn(node, outer, page);
    const isInline = INLINE.test(node.name);
    if (!isInline) close();
    if (node.name === 'li') item = itemOf(node, context);
    const isDone = stateOfBox(node);
    if (isDone !== undefined) add(box(isDone), page.lineOf(node), outer);
    const whole = wholeBlocks(node, context.look);
    if (whole) for (const block of whole) blocks.push(block);
    else for (const child of node.children) visit(child, context);
    if (!isInline) close();
    if (node.name === 'li' || node.name === 'tr') item = undefined;
  }

  function wholeBlocks(element: MarkupElement, inner: Look): Block[] | undefined {
    const { name, children, parent } = element;
    if (isDataTable(element)) return tableBlocks(element, page, inner);
    if (!/^(?:title|dt|dd)$/.test(name)) return undefined;
    const [content, line] = [blocksOf(children, page, inner), page.lineOf(element)];
    const { text } = cellOf(content);
    if (name === 'title')
      return parent && isElement(parent) && !/^(?:head|html)$/.test(parent.name)
        ? []
        : property('title', text, line);
    if (name === 'dd')
      return isOneParagraph(element) && term ? readTable([{ cells: [term, text], line }], true, -1) : content;
    term = text;
    let next = element.next;
    while (next && !isElement(next)) next = next.next;
    const isPaired = next?.name === 'dd' && isOneParagraph(next) && !page.isLeftOut(next);
    return isPaired ? [] : content.map((block) => ({ ...block, isBold: true }));
  }

  for (const node of nodes) visit(node, { shape: { kind: 'prose' }, look });
  close();
  return blocks;
}

function isOneParagraph({ children }: MarkupElement): boolean {
  return outermost(children, 'p').length < 2 && outermost(children, 'li', 'pre', 'table', 'dl').length === 0;
}

function contextIn(element: MarkupElement, outer: Context, page: Page): Context {
  const { name, attribs, children } = element;
  const context = { ...outer, look: page.lookOf(element, outer.look) };
  if (/^h[1-6]$/.test(name)) context.shape = { kind: 'heading', depth: Number(name[1]) };
  if (name === 'pre') context.shape = { ...outer.shape, kind: 'code' };
  if (name === 'ol' || name === 'ul') {
    const isReversed = attribs.reversed !== undefined;
    const start = Number.parseInt(attribs.start ?? '', 10);
    context.shape = { kind: 'prose', depth: (outer.list ? (outer.shape.depth ?? 0) : 0) + 1 };
    context.list = {
      count: Number.isNaN(start) ? (isReversed ? outermost(children, 'li').length : 1) : start,
      step: isReversed ? -1 : 1,
      manner: attribs.type,
      isNumbered: name === 'ol',
      hasBoxes: /--en-todo:\s*true/.test(attribs.style ?? ''),
    };
  }
  return context;
}

function itemOf({ attribs }: MarkupElement, { list, shape }: Context): Partial<Shape> {
  const item: Partial<Shape> = { kind: 'item', depth: shape.depth ?? 1 };
  if (list?.hasBoxes) item.isDone = /--en-checked:\s*true/.test(attribs.style ?? '');
  if (list?.isNumbered) {
    const count = /^-?\d+$/.test(attribs.value ?? '') ? Number(attribs.value) : list.count;
    item.number = `${numeral(count, list.manner)}.`;
    list.count = count + list.step;
  }
  return item;
}

/** A box as forms, Evernote, Notion and editors for the web write it. */
function stateOfBox({ name, attribs }: MarkupElement): boolean | undefined {
  if (name === 'input')
    return attribs.type?.toLowerCase() === 'checkbox' ? attribs.checked !== undefined : undefined;
  if (name === 'en-todo') return attribs.checked === 'true';
  const state =
    attribs['aria-checked'] ??
    attribs['data-checked'] ??
    /\bcheckbox-(on|off)\b/.exec(attribs.class ?? '')?.[1];
  return state === undefined ? undefined : state === 'true' || state === 'on';
}

/** A line break in the source ends no sentence. It moves to the sentence's end, so that lines stay true. */
function unwrapped(text: string): string {
  return text.replace(/(\S[^]*?(?:[.!?](?=\s)|[。！？]|$))/g, (sentence) =>
    sentence.replace(/\s+/g, ' ').concat('\n'.repeat(countLineBreaks(sentence))),
  );
}

/** One that holds tables or headings, or is a single cell, only lays out the page. */
function isDataTable({ name, attribs, children }: MarkupElement): boolean {
  return (
    name === 'table' &&
    attribs.role !== 'presentation' &&
    outermost(children, 'table', 'h1', 'h2').length === 0 &&
    outermost(outermost(children, 'tr'), 'td', 'th').length > 1
  );
}

function tableBlocks(table: MarkupElement, page: Page, look: Look): Block[] {
  const isShown = (node: MarkupNode): boolean =>
    node === table || (!page.isLeftOut(node) && isShown(node.parent as MarkupNode));
  const rows = outermost(table.children, 'tr').map((row) => {
    const read = (element: MarkupElement): Cell => {
      const { name, attribs, children } = element;
      const inner = page.lookOf(element, page.lookOf(row, { ...look, isBold: name === 'th' }));
      const cell = cellOf(isShown(element) ? blocksOf(children, page, inner) : []);
      return {
        ...cell,
        across: Number(attribs.colspan),
        down: attribs.rowspan === '0' ? Infinity : Number(attribs.rowspan),
      };
    };
    const cells = outermost(row.children, 'td', 'th');
    return {
      row,
      cells: cells.map(read),
      line: page.lineOf(row),
      isHeader: cells.length > 1 && cells.every(({ name }) => name === 'th'),
    };
  });
  const grid = spread(rows.filter(({ row }) => isShown(row)));
  return [...blocksOf(outermost(table.children, 'caption'), page), ...readGrid(grid)];
}
