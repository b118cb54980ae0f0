import { unzipSync } from 'fflate';
import { DomUtils, parseDocument } from 'htmlparser2';
import type { Block, Extract } from '../blocks.ts';
import { decodeText } from './decode.ts';
import { placesIn } from './docx-places.ts';
import { FILE_LIMITS, MEBIBYTE } from '../limits.ts';
import { isElement, isOn, type MarkupElement, type MarkupNode, outermost, valueAt } from './markup.ts';
import { unreadable } from '../read-file.ts';
import { oneLine, readTable, spanning } from './table.ts';

const TEXT_PART =
  /^(?:word|docProps)\/(document|styles|footnotes|endnotes|comments|header|footer|app)\d*\.xml$/;
/** Word keeps a locked document, and one of its old format, in a compound file and not in a zip. */
const COMPOUND_FILE = Buffer.from('d0cf11e0', 'hex');
const CHARACTERS: Record<string, string> = {
  'w:tab': ' ',
  'w:br': '\n',
  'w:cr': '\n',
  'w:noBreakHyphen': '-',
};
/** A fallback repeats a text box for older programs. */
const NOT_TEXT = new Set(['w:pPr', 'w:rPr', 'mc:Fallback']);

interface Reading {
  styles: Map<string | undefined, MarkupElement>;
  isForOwner: boolean;
  places: Map<MarkupElement, number>;
  /** The line or page of what is being read. */
  place: number;
  /** The notes and comments that the text read so far refers to, and where. */
  notes: Map<string, number>;
}

export function readDocx(bytes: Uint8Array): Extract {
  const parts = partsOf(Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length));
  const part = (name: string): MarkupNode[] => parts.get(name) ?? [];
  if (outermost(part('document'), 'w:body').length === 0) throw unreadable('It holds no Word document.');
  const styles = new Map(
    outermost(part('styles'), 'w:style').map((style) => [style.attribs['w:styleId'], style]),
  );
  const { places, isPaged } = placesIn(part('document'), part('app'));
  const read = (isForOwner: boolean): Block[] => {
    const reading: Reading = { styles, isForOwner, places, place: 1, notes: new Map() };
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

function partsOf(bytes: Buffer): Map<string, MarkupNode[]> {
  if (bytes.subarray(0, 4).equals(COMPOUND_FILE)) {
    if (bytes.includes('EncryptedPackage', 0, 'utf16le')) throw unreadable('It is password protected.');
    throw unreadable("It is in Word's old format. Save it again as a .docx file.");
  }
  let room = FILE_LIMITS.unzippedBytes;
  let files: Record<string, Uint8Array>;
  try {
    // A part is unpacked into a buffer of its declared size, so a false size gains nothing.
    files = unzipSync(bytes, {
      filter: (file) => TEXT_PART.test(file.name) && (room -= file.originalSize) >= 0,
    });
  } catch {
    throw unreadable('It is damaged or incomplete, or is not a Word document.');
  }
  if (room < 0)
    throw unreadable(`Its text unpacks to more than ${FILE_LIMITS.unzippedBytes / MEBIBYTE} MiB.`);
  const parts = new Map<string, MarkupNode[]>();
  for (const [path, xml] of Object.entries(files)) {
    const name = path.replace(TEXT_PART, '$1');
    parts.set(name, [
      ...(parts.get(name) ?? []),
      ...parseDocument(decodeText(xml), { xmlMode: true }).children,
    ]);
  }
  return parts;
}

function blocksOf(nodes: MarkupNode[], reading: Reading): Block[] {
  return nodes.filter(isElement).flatMap((element): Block[] => {
    if (isLeftOut(element, reading)) return [];
    if (element.name === 'w:tbl') return tableBlocks(element, reading);
    if (element.name !== 'w:p') return blocksOf(element.children, reading);
    const line = moveTo(element, reading);
    const text = textOf(element, reading).trim();
    if (text === '') return [];
    const style = reading.styles.get(valueAt(element, 'w:pPr', 'w:pStyle'));
    const depth = Number(/^heading (\d)$/i.exec(valueAt(style, 'w:name') ?? '')?.[1]);
    return [depth ? { kind: 'heading', text, line, depth } : { kind: 'lines', text, line }];
  });
}

function moveTo(element: MarkupElement, reading: Reading): number {
  return (reading.place = reading.places.get(element) ?? reading.place);
}

function tableBlocks(table: MarkupElement, reading: Reading): Block[] {
  const rows = outermost(table.children, 'w:tr').filter((row) => !isLeftOut(row, reading));
  const cellsOf = (cell: MarkupElement): string[] => {
    const texts = blocksOf(cell.children, reading).map(({ text }) => text);
    return spanning(oneLine(texts.join(' ')), valueAt(cell, 'w:tcPr', 'w:gridSpan'));
  };
  return readTable(
    rows.map((row) => ({
      line: moveTo(row, reading),
      cells: outermost(row.children, 'w:tc').flatMap(cellsOf),
    })),
  );
}

function textOf(element: MarkupElement, reading: Reading): string {
  const { name, attribs, children } = element;
  if (isLeftOut(element, reading)) return '';
  if (name === 'w:t' || name === 'm:t' || name === 'w:delText') return DomUtils.textContent(element);
  if (name.endsWith('Reference')) reading.notes.set(`${name} ${attribs['w:id']}`, reading.place);
  const text =
    CHARACTERS[name] ??
    children
      .filter(isElement)
      .map((child) => textOf(child, reading))
      .join('');
  if (name === 'w:del') return ` ${text} `;
  return name === 'w:p' ? `\n${text}\n` : text;
}

function isLeftOut(element: MarkupElement, { styles, isForOwner }: Reading): boolean {
  const { name } = element;
  if (NOT_TEXT.has(name)) return true;
  if (isForOwner) return false;
  if (name === 'w:del' || name === 'w:delText' || name === 'w:moveFrom') return true;
  if (name === 'w:tr') return valueAt(element, 'w:trPr', 'w:del') !== undefined;
  if (name === 'w:tbl') return vanishes(styles.get(valueAt(element, 'w:tblPr', 'w:tblStyle')), styles);
  if (name === 'w:p') return vanishes(styles.get(valueAt(element, 'w:pPr', 'w:pStyle')), styles);
  if (name !== 'w:r') return false;
  return vanishes(element, styles) || vanishes(styles.get(valueAt(element, 'w:rPr', 'w:rStyle')), styles);
}

/** Whether a run or a style is marked as hidden text, itself or through a style that it is based on. */
function vanishes(element: MarkupElement | undefined, styles: Reading['styles']): boolean {
  const seen = new Set<MarkupElement>();
  for (let next = element; next && !seen.has(next); next = styles.get(valueAt(next, 'w:basedOn'))) {
    const value = valueAt(next, 'w:rPr', 'w:vanish');
    if (value !== undefined) return isOn(value);
    seen.add(next);
  }
  return false;
}
