import { DomUtils } from 'htmlparser2';
import type { Block, Extract } from '../blocks.ts';
import { unreadable } from '../read-file.ts';
import { openArchive, relationsOf } from './archive.ts';
import { placesIn } from './docx-places.ts';
import { EMPTY_BOX, isSet, TICKED_BOX, WordLists, WordStyles } from './docx-styles.ts';
import { type Cell, cellOf, readGrid, spread } from './grid.ts';
import {
  childAt,
  isElement,
  isOn,
  type MarkupElement,
  type MarkupNode,
  outermost,
  valueAt,
} from './markup.ts';
import { addressInField, box, type Look, type Run, styledParagraph } from './runs.ts';

const TEXT_PART =
  /^(?:word|docProps)\/(?:_rels\/)?(document|styles|numbering|footnotes|endnotes|comments|header|footer|app)\d*\.xml(?:\.rels)?$/;
const CHARACTERS: Record<string, string> = {
  'w:tab': ' ',
  'w:br': '\n',
  'w:cr': '\n',
  'w:noBreakHyphen': '-',
};
/** A fallback repeats a text box for older programs. */
const NOT_TEXT = new Set(['w:pPr', 'w:rPr', 'mc:Fallback']);
const DELETED = new Set(['w:del', 'w:delText', 'w:moveFrom']);

interface Reading {
  styles: WordStyles;
  lists: WordLists;
  addresses: Map<MarkupElement, string | undefined>;
  isForOwner: boolean;
  places: Map<MarkupElement, number>;
  /** The line or page of what is being read. */
  place: number;
  /** The notes and comments that the text read so far refers to, and where. */
  notes: Map<string, number>;
  /** The instructions of the fields that are open. */
  fields: string[];
}

export async function readDocx(bytes: Uint8Array): Promise<Extract> {
  const archive = await openArchive(bytes, TEXT_PART, 'a Word document');
  const parts = new Map<string, MarkupNode[]>();
  const addresses: Reading['addresses'] = new Map();
  const part = (name: string): MarkupNode[] => parts.get(name) ?? [];
  for (const path of archive.paths.filter((each) => each.endsWith('.xml'))) {
    const name = path.replace(TEXT_PART, '$1');
    const [nodes, relations] = [archive.part(path), relationsOf(archive, path)];
    parts.set(name, [...part(name), ...nodes]);
    for (const link of outermost(nodes, 'w:hyperlink'))
      addresses.set(link, relations.get(link.attribs['r:id']));
  }
  if (outermost(part('document'), 'w:body').length === 0) throw unreadable('It holds no Word document.');
  const styles = new WordStyles(part('styles'));
  const { places, isPaged } = placesIn(part('document'), part('app'));
  const read = (isForOwner: boolean): Block[] => {
    const lists = new WordLists(part('numbering'), styles);
    const reading: Reading = {
      styles,
      lists,
      addresses,
      isForOwner,
      places,
      place: 1,
      notes: new Map(),
      fields: [],
    };
    const body = blocksOf([...part('header'), ...part('document')], reading);
    const asides = [...part('footnotes'), ...part('endnotes'), ...(isForOwner ? part('comments') : [])];
    const notes = outermost(asides, 'w:footnote', 'w:endnote', 'w:comment').flatMap((note) => {
      const place = reading.notes.get(`${note.name}Reference ${note.attribs['w:id']}`);
      return place || note.name === 'w:comment' ? blocksOf([note], { ...reading, place: place ?? 1 }) : [];
    });
    return [...body, ...notes, ...blocksOf(part('footer'), { ...reading, place: 1 })];
  };
  return { written: read(true), visible: read(false), isPaged };
}

function blocksOf(nodes: MarkupNode[], reading: Reading): Block[] {
  return nodes.filter(isElement).flatMap((element): Block[] => {
    if (isLeftOut(element, reading)) return [];
    if (element.name === 'w:tbl') return tableBlocks(element, reading);
    if (element.name !== 'w:p') return blocksOf(element.children, reading);
    const line = moveTo(element, reading);
    // A paragraph whose mark is deleted or hidden takes no number.
    const mark = childAt(element, 'w:pPr', 'w:rPr');
    const isGone = ['w:del', 'w:moveFrom', 'w:vanish'].some((name) => isOn(valueAt(mark, name)));
    const shape = isGone ? { kind: 'lines' as const, line } : reading.lists.shapeOf(element, line);
    return styledParagraph(runsOf(element, {}, [], reading), shape, reading.styles.levelOf(element));
  });
}

function moveTo(element: MarkupElement, reading: Reading): number {
  return (reading.place = reading.places.get(element) ?? reading.place);
}

function tableBlocks(table: MarkupElement, reading: Reading): Block[] {
  const rows = outermost(table.children, 'w:tr').filter((row) => !isLeftOut(row, reading));
  const goingOn = new Set<Cell | undefined>();
  const read = (element: MarkupElement): Cell => {
    const across = Number(valueAt(element, 'w:tcPr', 'w:gridSpan'));
    const cell = { ...cellOf(blocksOf(element.children, reading)), across };
    if ((valueAt(element, 'w:tcPr', 'w:vMerge') ?? 'restart') !== 'restart') goingOn.add(cell);
    return cell;
  };
  const grid = spread(
    rows.map((row) => {
      const skipped = Number(valueAt(row, 'w:trPr', 'w:gridBefore'));
      return {
        line: moveTo(row, reading),
        cells: [
          ...(skipped ? [{ text: '', across: skipped }] : []),
          ...outermost(row.children, 'w:tc').map(read),
        ],
        isHeader: isOn(valueAt(row, 'w:trPr', 'w:tblHeader')),
      };
    }),
  );
  if (reading.styles.boldensFirstRow(table))
    for (const cell of grid[0]?.cells ?? []) if (cell) cell.isLabel = true;
  for (const [at, row] of grid.entries())
    row.cells = row.cells.map((cell, column) => (goingOn.has(cell) ? grid[at - 1]?.cells[column] : cell));
  return readGrid(grid);
}

/** `inherited` are the styles of the paragraph around the element. */
function runsOf(element: MarkupElement, outer: Look, inherited: MarkupElement[], reading: Reading): Run[] {
  if (isLeftOut(element, reading)) return [];
  const { name, attribs, children } = element;
  const { styles, fields } = reading;
  const look = { ...outer };
  if (name === 'w:r') {
    const sources = [element, ...styles.named(valueAt(element, 'w:rPr', 'w:rStyle')), ...inherited];
    look.isBold = isSet(sources, 'w:b');
    look.isStruck ||= isSet(sources, 'w:strike') || isSet(sources, 'w:dstrike');
    look.address ??= fields.map(addressInField).find(Boolean);
  }
  if (DELETED.has(name)) look.isStruck = true;
  if (name === 'w:hyperlink') look.address = reading.addresses.get(element);
  if (name === 'w:fldSimple') look.address = addressInField(attribs['w:instr'] ?? '');
  if (attribs['w:fldCharType'] === 'begin') fields.push('');
  if (attribs['w:fldCharType'] === 'end') fields.pop();
  if (name === 'w:instrText' && fields.length > 0) fields.push(fields.pop() + DomUtils.textContent(element));
  if (name.endsWith('Reference')) reading.notes.set(`${name} ${attribs['w:id']}`, reading.place);

  const text = ownText(element);
  if (text !== undefined) return [{ ...look, text }];
  const around = name === 'w:p' ? styles.of(element).slice(1) : inherited;
  const runs = children.filter(isElement).flatMap((child) => runsOf(child, look, around, reading));
  return name === 'w:p' ? [{ text: '\n' }, ...runs, { text: '\n' }] : runs;
}

function ownText(element: MarkupElement): string | undefined {
  const { name, attribs } = element;
  if (name === 'w:t' || name === 'm:t' || name === 'w:delText') return DomUtils.textContent(element);
  if (name === 'w:checkBox') return box(isOn(valueAt(element, 'w:checked') ?? valueAt(element, 'w:default')));
  const control = name === 'w:sdt' && childAt(element, 'w:sdtPr', 'w14:checkbox');
  if (control) return box(isOn(childAt(control, 'w14:checked')?.attribs['w14:val']));
  if (name !== 'w:sym' || attribs['w:font'] !== 'Wingdings') return CHARACTERS[name];
  const symbol = String.fromCharCode(0xf000 | Number.parseInt(attribs['w:char'] ?? '', 16));
  return EMPTY_BOX.test(symbol) || TICKED_BOX.test(symbol) ? box(TICKED_BOX.test(symbol)) : '';
}

function isLeftOut(element: MarkupElement, { styles, isForOwner }: Reading): boolean {
  const { name } = element;
  const vanishes = (...path: string[]): boolean => isSet(styles.named(valueAt(element, ...path)), 'w:vanish');
  if (NOT_TEXT.has(name)) return true;
  if (isForOwner) return false;
  if (DELETED.has(name)) return true;
  if (name === 'w:tr')
    return valueAt(element, 'w:trPr', 'w:del') !== undefined || isOn(valueAt(element, 'w:trPr', 'w:hidden'));
  if (name === 'w:tbl') return vanishes('w:tblPr', 'w:tblStyle');
  if (name === 'w:p') return vanishes('w:pPr', 'w:pStyle');
  return name === 'w:r' && (isSet([element], 'w:vanish') || vanishes('w:rPr', 'w:rStyle'));
}
