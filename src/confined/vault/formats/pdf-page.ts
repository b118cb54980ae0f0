import type { getDocumentProxy } from 'unpdf';
import { linked } from '../blocks.ts';
import { type Piece, turned } from './pdf-layout.ts';

type PageProxy = Awaited<ReturnType<Awaited<ReturnType<typeof getDocumentProxy>>['getPage']>>;

/** What pdf.js tells of a link or a form's field. */
interface Described {
  subtype: string;
  annotationFlags: number;
  rect: [number, number, number, number];
  url?: string;
  fieldType?: string;
  fieldName?: string;
  fieldValue?: string | string[] | null;
  alternativeText?: string;
  password?: boolean;
  checkBox?: boolean;
  radioButton?: boolean;
  exportValue?: string;
  buttonValue?: string;
  options?: { exportValue: string; displayValue: string }[];
}

export type Annotation = Described & { left: number; right: number; bottom: number; top: number };

/** Everything is measured along the text, which runs upwards on a page that is turned. */
export interface Page {
  pieces: Piece[];
  annotations: Annotation[];
  /** The point at these shares of the width and height of the page as it is shown. */
  pointAt(across: number, down: number): [number, number];
}

const LIGATURES_AND_JOINED_FORMS = /[\ufb00-\ufdff\ufe70-\ufefc]/g;
/** The flags Invisible, Hidden and NoView. */
const NOT_SHOWN = 1 | 2 | 32;
const BOLD_FONT = /bold|black|heavy|demi|-medi(?:ital)?$|(?:cm|sf)bx/i;

const angleOf = ([a = 1, b = 0]: number[]): number => Math.atan2(b, a);

export async function readPage(page: PageProxy): Promise<Page> {
  const items = (await page.getTextContent()).items.filter((item) => 'str' in item).filter(({ str }) => str);
  const bold = await boldAmong(page, [...new Set(items.map(({ fontName }) => fontName))]);
  const pieces = items.map(({ str, transform, width, height, fontName }): Piece => {
    const matrix = transform as number[];
    const [left, baseline] = turned(angleOf(matrix), matrix[4], matrix[5]);
    const text = str.replace(LIGATURES_AND_JOINED_FORMS, (form) => form.normalize('NFKC'));
    return { text, left, right: left + width, baseline, size: height, isBold: bold.includes(fontName) };
  });
  const angle = angleOf((items[items.length >> 1]?.transform ?? []) as number[]);
  const annotations = ((await page.getAnnotations().catch(() => [])) as Described[])
    .filter(
      ({ subtype, annotationFlags }) => /^(?:Link|Widget)$/.test(subtype) && !(annotationFlags & NOT_SHOWN),
    )
    .map((described): Annotation => {
      const { rect } = described;
      const [[x1, y1], [x2, y2]] = [turned(angle, rect[0], rect[1]), turned(angle, rect[2], rect[3])];
      const [left, right, bottom, top] = [
        Math.min(x1, x2),
        Math.max(x1, x2),
        Math.min(y1, y2),
        Math.max(y1, y2),
      ];
      return { ...described, left, right, bottom, top };
    });
  const shown = page.getViewport({ scale: 1 });
  page.cleanup();
  const pointAt: Page['pointAt'] = (across, down) =>
    turned(
      angle,
      ...(shown.convertToPdfPoint(across * shown.width, down * shown.height) as [number, number]),
    );
  return { pieces, annotations, pointAt };
}

/** A font's name is told only once a page that uses it has been prepared for drawing. */
async function boldAmong(page: PageProxy, fonts: string[]): Promise<string[]> {
  const { commonObjs } = page;
  if (fonts.length < 2) return [];
  if (!fonts.every((id) => commonObjs.has(id)))
    await page.getOperatorList({ annotationMode: 0 }).catch(() => {});
  return fonts.filter((id) => {
    const font = (commonObjs.has(id) ? commonObjs.get(id) : undefined) as
      | { name?: string; bold?: boolean }
      | undefined;
    return font?.bold || BOLD_FONT.test(font?.name ?? '');
  });
}

/** The parts of a piece that match, each placed as if all letters were equally wide. */
export function partsOf(piece: Piece, pattern: RegExp): Piece[] {
  const at = (index: number): number => piece.left + ((piece.right - piece.left) * index) / piece.text.length;
  return Array.from(piece.text.matchAll(pattern), ({ 0: text, index }) => ({
    ...piece,
    text,
    left: at(index),
    right: at(index + text.length),
  }));
}

/** Puts each link's address after its last word. A link that wraps is several, one after the other. */
export function withLinks(pieces: Piece[], annotations: Annotation[]): Piece[] {
  const links = annotations.filter(({ url }) => url);
  if (links.length === 0) return pieces;
  const words = pieces.flatMap((piece) => partsOf(piece, /[.,;:!?]+(?!\S)|\S+?(?=[.,;:!?]*(?!\S))|\s+/g));
  let covered: Piece[] = [];
  for (const [at, link] of links.entries()) {
    covered.push(...words.filter((word) => /[\p{L}\p{N}]/u.test(word.text) && isUnder(link, word)));
    const [last, next] = [covered.at(-1), links[at + 1]];
    if (next && next.url === link.url && link.bottom - next.top < link.top - link.bottom) continue;
    const shown = covered.map(({ text }) => text).join('');
    if (last) last.text += linked(shown, link.url).slice(shown.length);
    covered = [];
  }
  return words;
}

function isUnder({ left, right, bottom, top }: Annotation, word: Piece): boolean {
  const [x, y] = [(word.left + word.right) / 2, word.baseline + word.size / 3];
  return x >= left && x <= right && y >= bottom && y <= top;
}
