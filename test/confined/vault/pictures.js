import { execFileSync } from 'node:child_process';
import { mkdtempDisposableSync, readdirSync, readFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { findScanPrograms } from '../../../src/sandbox/scan-programs.ts';
import { pdf } from './files.js';

/** The real ones, fetched if this machine lacks them. */
export const programs = await findScanPrograms(() => {});

/** A picture of a small page. `kind` is png, jpeg or tiff. */
export async function picture(kind, draw, size = [420, 200]) {
  using folder = mkdtempDisposableSync(join(tmpdir(), 'nuncio-picture-'));
  const page = typeof draw === 'string' ? (document) => document.text(draw) : draw;
  const input = await pdf(page, { size, margin: 20 });
  execFileSync(programs.pdftoppm, [`-${kind}`, '-r', '200', '-', join(folder.path, 'page')], { input });
  return readFileSync(join(folder.path, readdirSync(folder.path)[0]));
}

/** As a phone saves it: the pixels as the sensor saw them, and in EXIF how to turn them. */
export function withOrientation(jpeg, orientation) {
  const exif = `ffe10022 457869660000 4d4d002a00000008 0001 0112000300000001000${orientation}0000 00000000`;
  return Buffer.concat([jpeg.subarray(0, 2), Buffer.from(exif.replaceAll(' ', ''), 'hex'), jpeg.subarray(2)]);
}

/** Something like leaves: many small shapes, and no letter. */
export function foliage(document) {
  for (let leaf = 0; leaf < 1500; leaf++)
    document
      .ellipse((leaf * leaf * 7) % 419, (leaf * leaf * leaf) % 199, 1 + (leaf % 5), 1 + (leaf % 7))
      .fill([0, (leaf * 37) % 255, 40]);
}

/** A PDF with a page for each text, and a scanned one for each picture. */
export const pages = (...contents) =>
  pdf(
    (document) => {
      for (const content of contents) {
        document.addPage({ size: [420, 200], margin: 20 });
        if (typeof content === 'string') document.text(content);
        else document.image(content, 0, 0, { width: 420 });
      }
    },
    { autoFirstPage: false },
  );
