import { DomUtils } from 'htmlparser2';
import { isElement, isOn, type MarkupElement, type MarkupNode, outermost, valueAt } from './markup.ts';

/** More text than this between two breaks has run over a page where the file does not say so. */
const MOST_CHARACTERS_ON_A_PAGE = 4000;

/**
 * The page on which each paragraph and table row of a Word document starts. Only Word records where its pages
 * ended; where a file leaves that open, paragraphs and rows are counted as lines.
 */
export function placesIn(
  body: MarkupNode[],
  properties: MarkupNode[],
): { places: Map<MarkupElement, number>; isPaged: boolean } {
  const units = outermost(body, 'w:p', 'w:tr');
  const counter = new PageCounter(outermost(body, 'w:sectPr'));
  const pages = units.map((unit) => counter.read(unit));
  const statedPages = Number(DomUtils.textContent(outermost(properties, 'Pages'))) || 2;
  const isPaged =
    counter.isLaidOut || (counter.page >= statedPages && counter.fullest <= MOST_CHARACTERS_ON_A_PAGE);
  return { places: new Map(units.map((unit, at) => [unit, (isPaged && pages[at]) || at + 1])), isPaged };
}

class PageCounter {
  page = 1;
  /** The most characters on one page. */
  fullest = 0;
  isLaidOut = false;
  readonly #sections: MarkupElement[];
  #characters = 0;
  /** Word records a break that was typed a second time, where the next page's text begins. */
  #isFresh = true;
  #start: number | undefined;

  constructor(sections: MarkupElement[]) {
    this.#sections = sections;
  }

  /** Returns the page of the unit's first text. */
  read(unit: MarkupElement): number {
    this.#start = undefined;
    this.#visit(unit);
    return this.#start ?? this.page;
  }

  #visit(element: MarkupElement): void {
    const { name, attribs, children } = element;
    if (name === 'w:t') return this.#addText(DomUtils.textContent(element));
    if (name === 'w:tr') return this.#visitRow(element);
    if (name === 'w:br' && attribs['w:type'] === 'page') return this.#turn();
    if (name === 'w:drawing' || name === 'w:pict') this.#isFresh = false;
    if (name === 'w:lastRenderedPageBreak') this.isLaidOut = true;
    const breaksBefore = name === 'w:lastRenderedPageBreak' || isOn(valueAt(element, 'w:pageBreakBefore'));
    if (breaksBefore && !this.#isFresh) this.#turn();
    if (name === 'w:lastRenderedPageBreak') this.#isFresh = false;
    for (const child of children.filter(isElement)) this.#visit(child);
    if (name === 'w:p' && valueAt(element, 'w:pPr', 'w:sectPr') !== undefined) this.#endSection();
  }

  /** A row that crosses pages has the break in each of its cells. */
  #visitRow(row: MarkupElement): void {
    const [first, wasFresh] = [this.page, this.#isFresh];
    let last = first;
    for (const cell of outermost(row.children, 'w:tc')) {
      [this.page, this.#isFresh] = [first, wasFresh];
      this.#visit(cell);
      last = Math.max(last, this.page);
    }
    [this.page, this.#isFresh] = [last, false];
  }

  /** It is the next section that says how it starts. */
  #endSection(): void {
    this.#sections.shift();
    if (!/^(?:continuous|nextColumn)$/.test(valueAt(this.#sections[0], 'w:type') ?? '')) this.#turn();
  }

  #addText(text: string): void {
    this.#start ??= this.page;
    this.#isFresh = false;
    this.#characters += text.length;
    this.fullest = Math.max(this.fullest, this.#characters);
  }

  #turn(): void {
    this.page += 1;
    this.#characters = 0;
    this.#isFresh = true;
  }
}
