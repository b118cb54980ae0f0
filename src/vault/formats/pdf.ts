import { getDocumentProxy } from 'unpdf';
import type { Extract } from '../blocks.ts';
import { FILE_LIMITS } from '../limits.ts';
import { inReadingOrder } from './pdf-direction.ts';
import { linesOf, pageBlocks, type Piece } from './pdf-layout.ts';
import { unreadable } from '../read-file.ts';

/** What comes out of a font that does not say which letters its shapes are. */
const UNMAPPED = /(?!\s)\p{Cc}|\ufffd|\p{Co}{3}/u;
const MOST_GARBLED_SHARE = 0.1;
const LIGATURES_AND_JOINED_FORMS = /[\ufb00-\ufdff\ufe70-\ufefc]/g;

export async function readPdf(bytes: Uint8Array): Promise<Extract> {
  const pages = await piecesByPage(bytes);
  const pieces = pages.flat();
  const length = lengthOf(pieces);
  if (length === 0) throw unreadable('No text layer that can be read. If it is a scan, run OCR on it.');
  if (lengthOf(pieces.filter(({ text }) => UNMAPPED.test(text))) > length * MOST_GARBLED_SHARE)
    throw unreadable('Its text comes out garbled, because its fonts do not say which letters they draw.');
  const lines = pages.map((page) => linesOf(inReadingOrder(page)));
  const text = lines.flatMap((page) => page.flatMap(({ cells }) => cells)).join('\n');
  const compounds = new Set(text.toLowerCase().match(/(?<!\p{L})\p{L}+-\p{L}+/gu));
  const blocks = lines.flatMap((page, at) => pageBlocks(page, at + 1, compounds));
  return { written: blocks, visible: blocks, labelText: text, isPaged: true };
}

async function piecesByPage(bytes: Uint8Array): Promise<Piece[][]> {
  // The parser's warnings may quote the document, and would go to the log.
  const pdf = await getDocumentProxy(new Uint8Array(bytes), { verbosity: 0 }).catch((error: Error) => {
    if (error.name === 'PasswordException') throw unreadable('It is password protected.');
    throw unreadable('It is damaged or incomplete, or is not a PDF.');
  });
  try {
    if (pdf.numPages > FILE_LIMITS.pages) throw unreadable('It has more than 2,000 pages.');
    const pages: Piece[][] = [];
    for (let number = 1; number <= pdf.numPages; number++) {
      const page = await pdf.getPage(number);
      const { items } = await page.getTextContent();
      pages.push(
        items.flatMap((item) => {
          if (!('str' in item) || item.str === '') return [];
          const [a = 1, b = 0, , , x = 0, y = 0] = item.transform as number[];
          const [cosine, sine] = [Math.cos(Math.atan2(b, a)), Math.sin(Math.atan2(b, a))];
          const text = item.str.replace(LIGATURES_AND_JOINED_FORMS, (form) => form.normalize('NFKC'));
          // Measured along the text, which runs upwards on a page that is turned.
          const left = x * cosine + y * sine;
          return { text, left, right: left + item.width, baseline: y * cosine - x * sine, size: item.height };
        }),
      );
      page.cleanup();
    }
    return pages;
  } finally {
    await pdf.loadingTask.destroy();
  }
}

function lengthOf(pieces: Piece[]): number {
  return pieces.reduce((sum, { text }) => sum + text.trim().length, 0);
}
