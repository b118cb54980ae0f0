import { existsSync, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readContent } from '../../../src/confined/vault/content.ts';
import { FORMAT_KEY } from '../../../src/confined/vault/index-database.ts';
import { SCAN_LIMITS } from '../../../src/confined/vault/limits.ts';
import { scanFiles } from '../../../src/confined/vault/scans/scan-files.ts';
import { ScannedPages } from '../../../src/confined/vault/scans/scanned-pages.ts';
import { pdf } from './files.js';
import { indexedFolder } from './folder.js';
import { foliage, pages, picture, programs, withOrientation } from './pictures.js';

const BOILER = 'The boiler is serviced by Hartmann every October.';

/** One file before and after Tesseract has read it. */
async function scanned(path, bytes, limits) {
  const folder = await indexedFolder({ [path]: bytes });
  const [before] = folder.files;
  const scans = { path: join(folder.folders.index, 'scans'), version: FORMAT_KEY };
  const files = [{ path, hash: before.hash, pages: before.unscanned }];
  while ((await scanFiles(folder.folders.vault, scans, { programs, files }, limits)).finished === 0);
  const [after] = await folder.index([{ document: 1, path }]);
  const place = { scans: new ScannedPages(scans, before.hash) };
  const { visible } = await readContent(path.endsWith('.pdf') ? 'pdf' : 'picture', bytes, place);
  return { ...folder, scans, before, after, blocks: visible, texts: visible.map(({ text }) => text) };
}

test.each([
  ['png', 'Die Heizung wird im März geprüft, für größere Schäden früher.'],
  ['jpeg', 'La chaudière est révisée à Noël, après la fête du garçon.'],
  ['tiff', 'El niño tiene la revisión médica mañana en Málaga.'],
  ['png', 'La caldaia è già stata controllata lunedì in città.'],
])('a %s is read: %s', async (kind, text) => {
  const { before, after, blocks } = await scanned(`a.${kind}`, await picture(kind, text));
  expect(before).toMatchObject({ state: 'textless', unscanned: [1] });
  expect([after.state, after.unscanned]).toEqual(['indexed', undefined]);
  expect(blocks).toMatchObject([{ text, isScan: true }]);
});

test.each([
  [6, (document) => document.transform(0, -1, 1, 0, 0, 300), [200, 300]],
  [8, (document) => document.transform(0, 1, -1, 0, 200, 0), [200, 300]],
  [3, (document) => document.transform(-1, 0, 0, -1, 300, 200), [300, 200]],
  [2, (document) => document.transform(-1, 0, 0, 1, 300, 0), [300, 200]],
])("a phone's photo is turned as its EXIF orientation %i says", async (orientation, turn, size) => {
  const photo = await picture('jpeg', (document) => turn(document).text('Bins go out on Thursday.'), size);
  expect((await scanned('a.JPG', withOrientation(photo, orientation))).texts).toEqual([
    'Bins go out on Thursday.',
  ]);
});

test('a page that was scanned upside down keeps each value beside its name, and its secret', async () => {
  const rows = { Network: 'Harbour', Password: 'tulipgarden', Router: 'Kitchen', Provider: 'Telenet' };
  const scan = await picture('png', (document) => {
    document
      .transform(-1, 0, 0, -1, 420, 200)
      .text(`${BOILER}\nThe gutters are cleaned by the landlord in spring.`);
    for (const [at, [name, value]] of Object.entries(rows).entries())
      document.text(name, 20, 80 + at * 20).text(value, 250, 80 + at * 20);
  });
  const { texts, found } = await scanned('a.pdf', await pages(scan));
  expect(texts.join('\n')).toMatch(/Router\W+(?:\w+: )?Kitchen/);
  expect(found('password', { view: 'owner' }).join()).toContain('tulipgarden');
  expect(found('password').join()).not.toContain('tulipgarden');
});

test("a scan's typed stamp is given once, and a comment on it not at all", async () => {
  const scan = await picture('png', BOILER);
  const file = await pdf(
    (document) =>
      document
        .image(scan, 0, 0, { width: 420 })
        .text('Received from the landlord.', 20, 100)
        .textAnnotation(20, 140, 300, 30, 'Hartmann overcharged us last winter', {
          DA: Object('/Helv 12 Tf'),
        }),
    { size: [420, 200], margin: 20 },
  );
  const { blocks } = await scanned('a.pdf', file);
  expect(blocks.map(({ text, isScan }) => [text, isScan])).toEqual([
    ['Received from the landlord.', undefined],
    [BOILER, true],
  ]);
});

test('a photo with no text is no error, and gives nothing', async () => {
  const { after, texts } = await scanned('trees.jpg', await picture('jpeg', foliage));
  expect([after.state, after.unscanned, texts]).toEqual(['textless', undefined, []]);
});

test('what is no picture, or too large a one, does not wait for Tesseract', async () => {
  const real = await picture('png', BOILER);
  const huge = Buffer.from(real).fill(0x40, 18, 19).fill(0x40, 22, 23);
  const { files } = await indexedFolder({ 'a.png': 'Text.', 'huge.png': huge, 'real.png': real });
  expect(files.map(({ state, reason, unscanned, declared }) => [state, reason, unscanned, declared])).toEqual(
    [
      ['textless', 'not a PNG, JPEG, TIFF or WebP picture', undefined, undefined],
      ['failed', 'It has more than 120 million pixels.', undefined, undefined],
      ['textless', 'no text was found in it', [1], undefined],
    ],
  );
});

test('a page that is damaged or overruns a limit is named, and only a new version tries it again', async () => {
  const scan = await picture('png', BOILER);
  const cut = await scanned('a.png', scan.subarray(0, 200));
  expect(cut.after).toMatchObject({ state: 'failed', reason: expect.stringContaining('damaged') });

  const limits = { ...SCAN_LIMITS, processorSeconds: 0 };
  const { after, scans, vault } = await scanned('a.pdf', await pages('A cover.', scan, scan), limits);
  expect(after).toMatchObject({
    state: 'indexed',
    reason: expect.stringMatching(/^Pages 1–3 could not be read. It took/),
  });
  expect(new ScannedPages(scans, after.hash).isDone(2)).toBe(true);
  expect(new ScannedPages({ ...scans, version: 0 }, after.hash).isDone(2)).toBe(false);

  expect(readdirSync(scans.path)).toEqual(vault.inventory().scanned);
  await vault.forget({ documents: [], scanned: [after.hash] });
  expect(existsSync(join(scans.path, after.hash))).toBe(false);
});
