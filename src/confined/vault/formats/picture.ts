import type { Extract } from '../blocks.ts';
import { describePicture } from '../scans/picture-file.ts';
import type { ScannedPages } from '../scans/scanned-pages.ts';
import { documentBlocks } from './pdf-layout.ts';
import { scannedLines } from './scan-layout.ts';

/** An icon has no room for a few legible words. */
const LEAST_PIXELS = 100 * 100;

export function readPicture(bytes: Uint8Array, scans?: ScannedPages): Extract {
  const picture = describePicture(bytes);
  if (!picture) return { written: [], visible: [], caveat: 'not a PNG, JPEG, TIFF or WebP picture' };
  const length = picture.width * picture.height >= LEAST_PIXELS ? picture.pages : 0;
  return documentBlocks(Array.from({ length }, (_, at) => scannedLines(scans?.get(at + 1))));
}
