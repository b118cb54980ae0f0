import { imageSize } from 'image-size';
import { SCAN_LIMITS } from '../limits.ts';
import { unreadable } from '../read-file.ts';

interface Picture {
  width: number;
  height: number;
  /** From EXIF, 1 to 8. */
  orientation?: number;
  pages: number;
  isJpeg: boolean;
}

/** JPEG, PNG, TIFF in both byte orders, and WebP. */
const SIGNATURE = /^(?:ffd8|89504e47|49492a00|4d4d002a|52494646.{8}57454250)/;

/** For each EXIF orientation, the matrix that draws a picture upright on a page of side 1. */
const UPRIGHT = [
  '1 0 0 1 0 0',
  '-1 0 0 1 1 0',
  '-1 0 0 -1 1 1',
  '1 0 0 -1 0 1',
  '0 -1 -1 0 1 1',
  '0 -1 1 0 0 1',
  '0 1 1 0 0 0',
  '0 1 -1 0 1 0',
];
const COLOUR_SPACES: Record<number, string> = { 1: 'DeviceGray', 4: 'DeviceCMYK /Decode [1 0 1 0 1 0 1 0]' };

const viewOf = (bytes: Uint8Array): DataView => new DataView(bytes.buffer, bytes.byteOffset, bytes.length);

/** Nothing for other bytes, which Tesseract would take for a list of files to read. */
export function describePicture(bytes: Uint8Array): Picture | undefined {
  if (!SIGNATURE.test(Buffer.from(bytes.subarray(0, 12)).toString('hex'))) return undefined;
  let picture: Picture;
  try {
    const { type = '', ...size } = imageSize(bytes);
    picture = { ...size, pages: type.endsWith('tiff') ? pagesOfTiff(bytes) : 1, isJpeg: type === 'jpg' };
  } catch {
    throw unreadable('It is damaged or incomplete.');
  }
  if (picture.width * picture.height > SCAN_LIMITS.pixels)
    throw unreadable(`It has more than ${SCAN_LIMITS.pixels / 1e6} million pixels.`);
  return picture;
}

/** Each page has a table of 12-byte entries, which ends with the place of the next page's. */
function pagesOfTiff(bytes: Uint8Array): number {
  const [view, isLittleEndian] = [viewOf(bytes), bytes[0] === 0x49];
  const tables = new Set<number>();
  for (let at = view.getUint32(4, isLittleEndian); at > 0 && !tables.has(at);) {
    tables.add(at);
    at = view.getUint32(at + 2 + view.getUint16(at, isLittleEndian) * 12, isLittleEndian);
  }
  return tables.size;
}

function coloursOfJpeg(bytes: Uint8Array): number | undefined {
  for (let at = 2; at + 9 < bytes.length; at += 2 + viewOf(bytes).getUint16(at + 2))
    if ([0xc0, 0xc1, 0xc2].includes(bytes[at + 1]!)) return bytes[at + 9];
  return undefined;
}

/** Tesseract neither heeds EXIF nor scales a photo down. Drawing the photo as a page of a PDF does both. */
export function jpegAsPdf(bytes: Uint8Array, { width, height, orientation = 1 }: Picture): Buffer {
  const [across, down] = orientation > 4 ? [height, width] : [width, height];
  const drawing = `${across} 0 0 ${down} 0 0 cm ${UPRIGHT[orientation - 1] ?? UPRIGHT[0]} cm /Photo Do`;
  const colours = COLOUR_SPACES[coloursOfJpeg(bytes) ?? 3] ?? 'DeviceRGB';
  const start = `%PDF-1.4
1 0 obj <</Type /Catalog /Pages 2 0 R>> endobj
2 0 obj <</Type /Pages /Count 1 /Kids [3 0 R]>> endobj
3 0 obj <</Type /Page /Parent 2 0 R /MediaBox [0 0 ${across} ${down}] /Contents 4 0 R
/Resources <</XObject <</Photo 5 0 R>>>>>> endobj
4 0 obj <</Length ${drawing.length}>> stream
${drawing}
endstream endobj
5 0 obj <</Subtype /Image /Width ${width} /Height ${height} /BitsPerComponent 8 /ColorSpace /${colours}
/Filter /DCTDecode /Length ${bytes.length}>> stream
`;
  const places = [...start.matchAll(/^\d 0 obj/gm)].map(
    ({ index }) => `${String(index).padStart(10, '0')} 00000 n \n`,
  );
  const close = '\nendstream endobj\n';
  const table = `xref\n0 6\n0000000000 65535 f \n${places.join('')}trailer <</Size 6 /Root 1 0 R>>\n`;
  const end = `${close}${table}startxref\n${start.length + bytes.length + close.length}\n%%EOF\n`;
  return Buffer.concat([Buffer.from(start), bytes, Buffer.from(end)]);
}
