import { childAt, isOn, lineage, type MarkupElement, type MarkupNode, outermost, valueAt } from './markup.ts';
import { levelOfStyle, numeral, type Shape } from './runs.ts';

const MANNERS: Record<string, string> = {
  lowerLetter: 'a',
  upperLetter: 'A',
  lowerRoman: 'i',
  upperRoman: 'I',
};
/** As Unicode and as Wingdings have them. */
export const EMPTY_BOX = /[☐□❏\uf06f\uf0a8]/;
export const TICKED_BOX = /[☑☒\uf078\uf0fd\uf0fe]/;

const byAttribute = (elements: MarkupElement[], name: string): Map<string | undefined, MarkupElement> =>
  new Map(elements.map((element) => [element.attribs[name] ?? '', element]));

export class WordStyles {
  readonly #styles: Map<string | undefined, MarkupElement>;

  constructor(part: MarkupNode[]) {
    this.#styles = byAttribute(outermost(part, 'w:style'), 'w:styleId');
  }

  /** The style with this id, and those that it is based on. */
  named(id: string | undefined): MarkupElement[] {
    return lineage(this.#styles.get(id), (style) => this.#styles.get(valueAt(style, 'w:basedOn')));
  }

  /** Where a paragraph's properties stand, nearest first. */
  of(paragraph: MarkupElement): MarkupElement[] {
    return [paragraph, ...this.named(valueAt(paragraph, 'w:pPr', 'w:pStyle'))];
  }

  /** A header is often bold only through its table's style. */
  boldensFirstRow(table: MarkupElement): boolean {
    const parts = outermost(this.named(valueAt(table, 'w:tblPr', 'w:tblStyle')), 'w:tblStylePr');
    const isWanted = isOn(childAt(table, 'w:tblPr', 'w:tblLook')?.attribs['w:firstRow']);
    const forFirstRow = parts.filter(({ attribs }) => attribs['w:type'] === 'firstRow');
    return isWanted && isSet(forFirstRow, 'w:b');
  }

  levelOf(paragraph: MarkupElement): number | 'title' | undefined {
    const sources = this.of(paragraph);
    const byName = levelOfStyle(valueAt(sources[1], 'w:name') ?? valueAt(paragraph, 'w:pPr', 'w:pStyle'));
    // Level 9 is body text.
    const outline = Number(nearest(sources, 'w:pPr', 'w:outlineLvl') ?? 9);
    return byName ?? (outline < 9 ? outline + 1 : undefined);
  }
}

function nearest(sources: (MarkupElement | undefined)[], ...path: string[]): string | undefined {
  return sources.map((source) => valueAt(source, ...path)).find((value) => value !== undefined);
}

export function isSet(sources: MarkupElement[], name: string): boolean {
  return isOn(nearest(sources, 'w:rPr', name));
}

/** Word stores no item's number. It is counted, in reading order. */
export class WordLists {
  readonly #styles: WordStyles;
  readonly #lists: Map<string | undefined, MarkupElement>;
  readonly #definitions: Map<string | undefined, MarkupElement>;
  /** Lists that share a definition go on counting from one another. */
  readonly #counts = new Map<MarkupElement | undefined, number[]>();
  readonly #restarted = new Set<MarkupElement>();
  #depth: number | undefined;

  constructor(part: MarkupNode[], styles: WordStyles) {
    this.#styles = styles;
    this.#lists = byAttribute(outermost(part, 'w:num'), 'w:numId');
    this.#definitions = byAttribute(outermost(part, 'w:abstractNum'), 'w:abstractNumId');
  }

  shapeOf(paragraph: MarkupElement, line: number): Shape {
    const sources = this.#styles.of(paragraph);
    const styleName = valueAt(sources[1], 'w:name') ?? '';
    const id = nearest(sources, 'w:pPr', 'w:numPr', 'w:numId') ?? '0';
    const level = Math.min(Number(nearest(sources, 'w:pPr', 'w:numPr', 'w:ilvl')) || 0, 8);
    const marker = id === '0' ? undefined : this.#next(this.#lists.get(id), level);
    if (marker) {
      // "List Bullet 2" is a list of its own that is only set further in.
      this.#depth = Math.max(level + 1, Number(/^List \w+ (\d)$/i.exec(styleName)?.[1] ?? 1));
      return { kind: 'item', line, depth: this.#depth, ...marker };
    }
    const { 'w:left': left, 'w:start': start } = childAt(paragraph, 'w:pPr', 'w:ind')?.attribs ?? {};
    if (id !== '0') this.#depth = level + 1;
    else if (!/^List (?:Paragraph|Continue)/i.test(styleName) && !(Number(left ?? start) > 0))
      this.#depth = undefined;
    const kind = /code|preformatted/i.test(styleName) ? 'code' : 'lines';
    return { kind, line, ...(this.#depth && { depth: this.#depth }) };
  }

  /** Nothing where the list shows no mark. */
  #next(list: MarkupElement | undefined, level: number): Pick<Shape, 'number' | 'isDone'> | undefined {
    const definition = this.#definitionOf(list);
    const at = (parent: MarkupElement | undefined, name: string, index: number): MarkupElement | undefined =>
      outermost(parent?.children ?? [], name).find(({ attribs }) => Number(attribs['w:ilvl']) === index);
    const setting = (index: number, name: string): string | undefined =>
      nearest([childAt(at(list, 'w:lvlOverride', index), 'w:lvl'), at(definition, 'w:lvl', index)], name);
    const startOf = (index: number): number => Number(setting(index, 'w:start') ?? 1);

    const counts = (this.#counts.get(definition) ?? []).slice(0, level + 1);
    const override = at(list, 'w:lvlOverride', level);
    const restart = override && !this.#restarted.has(override) && valueAt(override, 'w:startOverride');
    if (override) this.#restarted.add(override);
    counts[level] = restart ? Number(restart) : (counts[level] ?? startOf(level) - 1) + 1;
    this.#counts.set(definition, counts);

    const pattern = setting(level, 'w:lvlText') ?? '•';
    if (pattern.trim() === '') return undefined;
    if (EMPTY_BOX.test(pattern) || TICKED_BOX.test(pattern)) return { isDone: TICKED_BOX.test(pattern) };
    if (!/%\d/.test(pattern)) return {};
    const shown = (index: number): string =>
      numeral(counts[index] ?? startOf(index), MANNERS[setting(index, 'w:numFmt') ?? '']);
    return { number: pattern.replace(/%(\d)/g, (_, digit: string) => shown(Number(digit) - 1)).trim() };
  }

  #definitionOf(list: MarkupElement | undefined): MarkupElement | undefined {
    const own = this.#definitions.get(valueAt(list, 'w:abstractNumId'));
    const linked = nearest(this.#styles.named(valueAt(own, 'w:numStyleLink')), 'w:pPr', 'w:numPr', 'w:numId');
    return this.#definitions.get(valueAt(this.#lists.get(linked), 'w:abstractNumId')) ?? own;
  }
}
