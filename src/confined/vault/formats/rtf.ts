import type { Block, Extract } from '../blocks.ts';
import { plainText } from './decode.ts';
import { type Cell, cellOf, type GridRow, readGrid } from './grid.ts';
import { type RtfEvent, rtfEvents } from './rtf-events.ts';
import { addressInField, levelOfStyle, type Run, type Shape, styledParagraph } from './runs.ts';

/** Where the text of a group goes. One that starts with `\*` and is not named here is passed over. */
const DESTINATIONS = new Map<string, Group['destination']>([
  ...'fonttbl colortbl info pict object nonshppict listtable revtbl xe tc pntxta pntxtb nonesttables sp'
    .split(' ')
    .map((word) => [word, 'none'] as const),
  ...'footnote annotation header headerl headerr headerf footer footerl footerr footerf'
    .split(' ')
    .map((word) => [word, 'aside'] as const),
  ['stylesheet', 'styles'],
  ['listtext', 'mark'],
  ['pntext', 'mark'],
  ['fldinst', 'field'],
]);
const SWITCHES = new Map<string, keyof Flags>([
  ['b', 'isBold'],
  ['strike', 'isStruck'],
  ['striked', 'isStruck'],
  ['v', 'isHidden'],
  ['deleted', 'isDeleted'],
  ['mvf', 'isDeleted'],
]);
const ITEM_MARK = /^\s*(?:[•·◦–-]|\(?\w{1,3}[.)])\s*$/;

type Flags = Partial<Record<'isBold' | 'isStruck' | 'isHidden' | 'isDeleted', boolean>>;
interface Group {
  destination: 'body' | 'none' | 'aside' | 'styles' | 'mark' | 'field';
  flags: Flags;
  paragraph: { style?: string; outline?: number; level?: number; indent?: number; isInTable?: boolean };
  field?: { instruction: string };
  aside?: { runs: Run[]; line: number };
  isComment?: boolean;
}
/** A cell's right edge, and whether it goes on from the cell to its left or the one above. */
type Edge = { right: number; joinsLeft?: boolean; joinsAbove?: boolean };

export async function readRtf(bytes: Uint8Array): Promise<Extract> {
  const events = await rtfEvents(bytes);
  return { written: new RichText(true).read(events), visible: new RichText(false).read(events) };
}

class RichText {
  readonly #isForOwner: boolean;
  readonly #blocks: Block[] = [];
  readonly #asides: NonNullable<Group['aside']>[] = [];
  readonly #styles = new Map<string | undefined, { name: string; flags: Flags }>();
  #group: Group = { destination: 'body', flags: {}, paragraph: {} };
  #runs: Run[] = [];
  #mark: string | undefined;
  /** The indents of the items that are open. */
  #indents: number[] = [];
  #line = 1;
  #rows: { cells: Cell[]; edges: Edge[]; line: number; isHeader: boolean }[] = [];
  #row = { edges: [] as Edge[], next: {} as Omit<Edge, 'right'>, isHeader: false };
  #cells: Cell[] = [];
  #inCell: Block[] = [];

  constructor(isForOwner: boolean) {
    this.#isForOwner = isForOwner;
  }

  read(events: RtfEvent[]): Block[] {
    const outer: Group[] = [];
    let isOptional = false;
    for (const event of events.slice(0, -1)) {
      if (event === '{') outer.push({ ...this.#group });
      else if (event === '}') this.#group = outer.pop()!;
      else if (this.#group.destination === 'none') continue;
      else if ('text' in event) this.#addText(event.text);
      else this.#obey(event.word, event.value, isOptional);
      isOptional = typeof event === 'object' && 'word' in event && event.word === '*';
    }
    this.#group.paragraph = { ...this.#group.paragraph, isInTable: false };
    this.#endParagraph();
    const asides = this.#asides.flatMap(({ runs, line }) =>
      styledParagraph(runs, { kind: 'lines', line }, undefined),
    );
    return [...this.#blocks, ...asides].map((block) => ({ ...block, text: plainText(block.text) }));
  }

  #addText(text: string): void {
    const { destination, flags, field, paragraph, aside, isComment } = this.#group;
    if (destination === 'styles') {
      const name = (this.#styles.get(paragraph.style)?.name ?? '') + text.replace(';', '');
      if (paragraph.style) this.#styles.set(paragraph.style, { name, flags });
    } else if ((flags.isHidden || flags.isDeleted || isComment) && !this.#isForOwner) return;
    else if (destination === 'mark') this.#mark = (this.#mark ?? '') + text;
    else if (destination !== 'field') {
      const address = field && addressInField(field.instruction);
      (aside?.runs ?? this.#runs).push({
        text,
        isBold: flags.isBold,
        isStruck: flags.isStruck || flags.isDeleted,
        address,
      });
    } else if (field) field.instruction += text;
  }

  #obey(word: string, value: number | undefined, isOptional: boolean): void {
    const group = this.#group;
    const set = (change: Group['paragraph']): void =>
      void (group.paragraph = { ...group.paragraph, ...change });
    const flag = SWITCHES.get(word);
    const destination = DESTINATIONS.get(word);
    if (destination) group.destination = destination;
    if (destination === 'aside') this.#asides.push((group.aside = { runs: [], line: this.#line }));
    if (word === 'annotation') group.isComment = true;
    if (flag) group.flags = { ...group.flags, [flag]: value !== 0 };
    else if (word === 's' || word === 'cs') {
      group.flags = { ...group.flags, ...this.#styles.get(`${word}${value}`)?.flags };
      if (word === 's' || group.destination === 'styles') set({ style: `${word}${value}` });
    } else if (isOptional && !destination && word !== 'shpinst') group.destination = 'none';
    else if (word === 'plain') group.flags = {};
    else if (word === 'pard') group.paragraph = {};
    else if (word === 'field') group.field = { instruction: '' };
    else if (word === 'outlinelevel') set({ outline: value });
    else if (word === 'ilvl') set({ level: value });
    else if (word === 'li') set({ indent: value });
    else if (word === 'tab') this.#tab();
    else if (word === 'intbl') set({ isInTable: true });
    else if (/^(?:par|sect|page|nestcell|\n|\r)$/.test(word)) {
      if (group.destination === 'body') this.#endParagraph();
      else if (group.aside) this.#addText('\n');
    } else if (group.destination === 'body') this.#obeyInTable(word, value);
    else if (word === 'cell') this.#addText(' ');
  }

  /** Older programs write an item as its mark and a tab. */
  #tab(): void {
    const isFirst = this.#group.destination === 'body' && this.#mark === undefined && this.#runs.length < 5;
    const before = isFirst ? this.#runs.map(({ text }) => text).join('') : '';
    if (!ITEM_MARK.test(before)) return this.#addText(' ');
    [this.#mark, this.#runs] = [before, []];
  }

  #obeyInTable(word: string, value = 0): void {
    if (word === 'trowd') this.#row = { edges: [], next: {}, isHeader: false };
    else if (word === 'trhdr') this.#row.isHeader = true;
    else if (word === 'clmrg') this.#row.next.joinsLeft = true;
    else if (word === 'clvmrg') this.#row.next.joinsAbove = true;
    else if (word === 'cellx') {
      this.#row.edges.push({ ...this.#row.next, right: value });
      this.#row.next = {};
    } else if (word === 'cell') {
      this.#endParagraph(true);
      this.#cells.push(cellOf(this.#inCell.splice(0)));
    } else if (word === 'row')
      this.#rows.push({ ...this.#row, cells: this.#cells.splice(0), line: this.#line++ });
  }

  #endParagraph(isInTable = this.#group.paragraph.isInTable): void {
    const { style, outline = 9, level, indent = 0 } = this.#group.paragraph;
    const shape: Shape = { kind: 'lines', line: this.#line };
    const mark = this.#mark?.trim();
    if (mark !== undefined) {
      this.#indents = [...this.#indents.filter((each) => each < indent), indent];
      Object.assign(shape, { kind: 'item', depth: level === undefined ? this.#indents.length : level + 1 });
    } else if (this.#runs.length > 0) {
      this.#indents = this.#indents.filter((each) => indent > 0 && each <= indent);
      if (this.#indents.length > 0) shape.depth = this.#indents.length;
    }
    // Word's second bullet is the letter o.
    if (mark && /\d|\w[.)]/.test(mark)) shape.number = /^\d+$/.test(mark) ? `${mark}.` : mark;
    if (mark && /[☐☑☒]/.test(mark)) shape.isDone = mark !== '☐';
    const heading =
      levelOfStyle(this.#styles.get(style)?.name.trim()) ?? (outline < 9 ? outline + 1 : undefined);
    const blocks = styledParagraph(this.#runs.splice(0), shape, heading);
    this.#mark = undefined;
    if (isInTable) return void this.#inCell.push(...blocks);
    for (const block of [...readGrid(this.#grid()), ...blocks]) this.#blocks.push(block);
    this.#line += 1;
  }

  /** The columns are what lies between the edges of all rows. */
  #grid(): GridRow[] {
    const rows = this.#rows.splice(0);
    const rights = [...new Set(rows.flatMap(({ edges }) => edges.map(({ right }) => right)))].sort(
      (a, b) => a - b,
    );
    const grid: GridRow[] = [];
    for (const { cells, edges, line, isHeader } of rows) {
      const placed: GridRow['cells'] = [];
      for (const [at, cell] of cells.entries()) {
        const { right = NaN, joinsLeft, joinsAbove } = edges[at] ?? {};
        const shown = joinsLeft ? placed.at(-1) : joinsAbove ? grid.at(-1)?.cells[placed.length] : cell;
        do placed.push(shown);
        while ((rights[placed.length] ?? Infinity) <= right);
      }
      grid.push({ cells: placed, line, isHeader });
    }
    return grid;
  }
}
