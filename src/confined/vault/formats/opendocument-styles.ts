import { isElement, lineage, type MarkupElement, type MarkupNode, outermost } from './markup.ts';
import { levelOfStyle, type Look, numeral, type Shape } from './runs.ts';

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
