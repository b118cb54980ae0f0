import { ElementType } from 'htmlparser2';
import type { Block } from '../blocks.ts';
import { type Cell, cellOf, readGrid, spread } from './grid.ts';
import { isElement, lineage, type MarkupElement, type MarkupNode, outermost } from './markup.ts';
import { levelOfStyle, type Look, numeral, type Shape, box, type Run, styledParagraph } from './runs.ts';

const FAMILIES: Record<string, string> = {
  'text:p': 'paragraph',
  'text:h': 'paragraph',
  'table:table': 'table',
  'table:table-cell': 'table-cell',
  'text:section': 'section',
};

export class OpenStyles {
  readonly #styles: Map<string, MarkupElement>;

  constructor(nodes: MarkupNode[]) {
    this.#styles = new Map(
      outermost(nodes, 'style:style', 'text:list-style').map((style) => [
        `${style.attribs['style:family'] ?? 'list'} ${style.attribs['style:name']}`,
        style,
      ]),
    );
  }

  /** The element's style, and those that it is based on. */
  of({ name, attribs }: MarkupElement): MarkupElement[] {
    const named = (style: string | undefined): MarkupElement | undefined =>
      this.#styles.get(`${FAMILIES[name] ?? 'text'} ${style}`);
    const own = attribs['text:style-name'] ?? attribs['table:style-name'];
    return own ? lineage(named(own), (style) => named(style.attribs['style:parent-style-name'])) : [];
  }

  #value(element: MarkupElement, name: string): string | undefined {
    const groups = this.of(element).flatMap(({ children }) => children.filter(isElement));
    return groups.find(({ attribs }) => name in attribs)?.attribs[name];
  }

  /** Conditions are not worked out, so what might be hidden is. */
  isHidden(element: MarkupElement): boolean {
    const { name, attribs } = element;
    const display = attribs['text:display'] ?? this.#value(element, 'text:display');
    return (
      display === 'none' ||
      display === 'condition' ||
      name === 'text:hidden-text' ||
      (attribs['table:visibility'] ?? 'visible') !== 'visible' ||
      (attribs['table:display'] ?? this.#value(element, 'table:display')) === 'false' ||
      this.#value(element, 'style:cell-protect') === 'hidden-and-protected' ||
      (FAMILIES[name] === 'paragraph' && outermost(element.children, 'text:hidden-paragraph').length > 0)
    );
  }

  lookOf(element: MarkupElement, outer: Look): Look {
    const weight = this.#value(element, 'fo:font-weight');
    const strike = this.#value(element, 'style:text-line-through-style');
    return {
      isBold: weight ? /bold|[6-9]00/.test(weight) : outer.isBold,
      isStruck: strike ? strike !== 'none' : outer.isStruck,
      address: element.name === 'text:a' ? element.attribs['xlink:href'] : outer.address,
    };
  }

  #names(element: MarkupElement): string[] {
    const names = [
      element.attribs['text:style-name'],
      ...this.of(element).map(({ attribs }) => attribs['style:parent-style-name']),
    ];
    return names.map((name = '') => name.replaceAll('_20_', ' '));
  }

  levelOf(element: MarkupElement): number | 'title' | undefined {
    if (element.name === 'text:h') return Number(element.attribs['text:outline-level']) || 1;
    return this.#names(element).slice(0, 2).map(levelOfStyle).find(Boolean);
  }

  isCode(element: MarkupElement): boolean {
    return this.#names(element).includes('Preformatted Text');
  }

  levelIn(list: string | undefined, depth: number): MarkupElement | undefined {
    const levels = this.#styles.get(`list ${list}`)?.children.filter(isElement);
    return levels?.find(({ attribs }) => Number(attribs['text:level']) === depth);
  }

  /** `counts` has the item's number, after those of the items around it. */
  markOf(list: string | undefined, counts: number[]): Pick<Shape, 'number' | 'isDone'> {
    const attribs = this.levelIn(list, counts.length)?.attribs ?? {};
    if (/[☐□☑☒]/.test(attribs['text:bullet-char'] ?? ''))
      return { isDone: /[☑☒]/.test(attribs['text:bullet-char']!) };
    if (!attribs['style:num-format']) return {};
    const numerals = counts.map((count, at) =>
      numeral(count, this.levelIn(list, at + 1)?.attribs['style:num-format']),
    );
    const shown = numerals.slice(-Number(attribs['text:display-levels'] ?? 1)).join('.');
    return {
      number: `${attribs['style:num-prefix'] ?? ''}${shown}${attribs['style:num-suffix'] ?? ''}`.trim(),
    };
  }
}

const CHARACTERS: Record<string, string> = { 'text:s': ' ', 'text:tab': ' ', 'text:line-break': '\n' };
const NOT_TEXT =
  /^(?:text:(?:note-citation|number|page-number|script|\S+-source)|office:(?:binary-data|forms)|svg:|dc:|meta:|table:shapes)/;
/** These stand inside a paragraph, and hold paragraphs of their own. */
const ASIDES = new Set(['text:note', 'office:annotation', 'draw:frame', 'draw:custom-shape']);

interface Context {
  look: Look;
  list?: string;
  /** The numbers of the items around. */
  counts: number[];
}

/** Reads the text of an OpenDocument file once, for the owner or for peers. Paragraphs and rows count as lines. */
export class OpenText {
  /** Footnotes, frames and comments, which are read after the text. */
  readonly asides: Block[] = [];
  readonly #styles: OpenStyles;
  readonly #isForOwner: boolean;
  readonly #deletions: Set<string | undefined>;
  readonly #ticked: Map<string | undefined, boolean>;
  readonly #lastCounts = new Map<string, number>();
  #openDeletions = 0;
  #item: Partial<Shape> | undefined;
  #line = 0;

  constructor(body: MarkupNode[], styles: OpenStyles, isForOwner: boolean) {
    this.#styles = styles;
    this.#isForOwner = isForOwner;
    const deletions = outermost(body, 'text:changed-region').filter(
      ({ children }) => outermost(children, 'text:deletion').length > 0,
    );
    this.#deletions = new Set(deletions.map(({ attribs }) => attribs['text:id'] ?? attribs['xml:id']));
    this.#ticked = new Map(
      outermost(body, 'form:checkbox').map(({ attribs }) => [
        attribs['form:id'] ?? attribs['xml:id'],
        attribs['form:current-state'] === 'checked',
      ]),
    );
  }

  blocksOf(nodes: MarkupNode[], context: Context = { look: {}, counts: [] }): Block[] {
    return nodes.filter(isElement).flatMap((element): Block[] => {
      const { name, children } = element;
      if (this.#isLeftOut(element)) return [];
      if (name === 'text:list') return this.#listBlocks(element, context);
      if (name === 'table:table') return this.#tableBlocks(element);
      if (name === 'text:deletion') return this.#aside(element, { isStruck: true });
      if (name === 'office:annotation') return this.#aside(element, {});
      if (name !== 'text:p' && name !== 'text:h') return this.blocksOf(children, context);
      const kind = this.#styles.isCode(element) ? 'code' : 'lines';
      const depth = context.counts.length;
      const shape: Shape = { kind, line: ++this.#line, ...(depth > 0 && { depth }), ...this.#item };
      this.#item = undefined;
      const look = this.#styles.lookOf(element, context.look);
      return styledParagraph(
        children.flatMap((child) => this.#runsOf(child, look)),
        shape,
        this.#styles.levelOf(element),
      );
    });
  }

  cellOf(element: MarkupElement): Cell {
    const { attribs, children } = element;
    const look = this.#styles.lookOf(element, {});
    const blocks = this.#onThisLine(() =>
      this.#isLeftOut(element) ? [] : this.blocksOf(children, { look, counts: [] }),
    );
    const span = (name: string): number => Number(attribs[`table:number-${name}-spanned`]) || 1;
    return { ...cellOf(blocks), across: span('columns'), down: span('rows') };
  }

  #isLeftOut(element: MarkupElement): boolean {
    const { name, attribs } = element;
    if (this.#deletions.has(attribs['text:change-id'] ?? ''))
      this.#openDeletions += Number(name === 'text:change-start') - Number(name === 'text:change-end');
    if (NOT_TEXT.test(name)) return true;
    return (
      !this.#isForOwner &&
      (name === 'office:annotation' || name === 'text:tracked-changes' || this.#styles.isHidden(element))
    );
  }

  #onThisLine(read: () => Block[]): Block[] {
    const line = this.#line;
    const blocks = read();
    this.#line = line;
    return blocks.map((block) => ({ ...block, line: line || 1 }));
  }

  #aside({ children }: MarkupElement, look: Look): [] {
    for (const block of this.#onThisLine(() => this.blocksOf(children, { look, counts: [] })))
      this.asides.push(block);
    return [];
  }

  #runsOf(node: MarkupNode, outer: Look): Run[] {
    const isDeleted = this.#openDeletions > 0;
    if (node.type === ElementType.Text)
      return isDeleted && !this.#isForOwner
        ? []
        : [{ ...outer, ...(isDeleted && { isStruck: true }), text: node.data.replace(/\s+/g, ' ') }];
    if (!isElement(node) || this.#isLeftOut(node)) return [];
    const { name, attribs, children } = node;
    if (ASIDES.has(name)) return this.#aside(node, {});
    const isDone = name === 'draw:control' ? this.#ticked.get(attribs['draw:control']) : undefined;
    const text = isDone === undefined ? CHARACTERS[name] : box(isDone);
    if (text) return [{ ...outer, text }];
    const look = this.#styles.lookOf(node, outer);
    return children.flatMap((child) => this.#runsOf(child, look));
  }

  #listBlocks({ attribs, children }: MarkupElement, outer: Context): Block[] {
    const list = attribs['text:style-name'] ?? outer.list;
    const depth = outer.counts.length + 1;
    const key = `${list} ${depth}`;
    const goesOn = attribs['text:continue-numbering'] === 'true' || 'text:continue-list' in attribs;
    const start = Number(this.#styles.levelIn(list, depth)?.attribs['text:start-value'] ?? 1);
    let count = (goesOn ? this.#lastCounts.get(key) : undefined) ?? start - 1;
    return children.filter(isElement).flatMap((item) => {
      // An item that only holds a deeper list shows no number.
      const isMarked = item.name === 'text:list-item' && item.children.find(isElement)?.name !== 'text:list';
      if (isMarked) count = Number(item.attribs['text:start-value'] ?? count + 1);
      const counts = [...outer.counts, count];
      this.#lastCounts.set(key, count);
      this.#item = isMarked ? { kind: 'item', ...this.#styles.markOf(list, counts) } : undefined;
      const blocks = this.blocksOf(item.children, { look: outer.look, list, counts });
      this.#item = undefined;
      return blocks;
    });
  }

  #tableBlocks({ children }: MarkupElement): Block[] {
    const rows = outermost(children, 'table:table-row').map((row) => ({
      line: ++this.#line,
      cells: this.#isLeftOut(row)
        ? []
        : outermost(row.children, 'table:table-cell', 'table:covered-table-cell')
            .filter(({ name }) => name === 'table:table-cell')
            .flatMap((cell) =>
              Array.from({ length: Math.min(repeatsOf(cell, 'columns'), 64) }, () => this.cellOf(cell)),
            ),
      isHeader: (row.parent as MarkupElement).name === 'table:table-header-rows',
    }));
    return readGrid(spread(rows));
  }
}

export function repeatsOf({ attribs }: MarkupElement, direction: 'rows' | 'columns'): number {
  return Math.max(Number(attribs[`table:number-${direction}-repeated`]) || 1, 1);
}
