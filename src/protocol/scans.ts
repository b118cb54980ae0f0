import * as z from 'zod';

/** Their paths, which are the same inside the Vault's sandbox. */
export const scanPrograms = z.strictObject({ tesseract: z.string(), pdftoppm: z.string() });
export type ScanPrograms = z.infer<typeof scanPrograms>;

/** As Tesseract names them. It tries the next only on a word that it is not sure of. */
export const SCAN_LANGUAGES = ['eng', 'deu', 'fra', 'spa', 'ita', 'chi_sim', 'chi_tra'];

const MOST_RANGES_NAMED = 8;

/** Those that `tesseract --list-langs` lists. */
export function languagesAmong(listing: string): string[] {
  return SCAN_LANGUAGES.filter((language) => listing.split('\n').includes(language));
}

/** Such as "Pages 2–10, 12". */
export function namePages(pages: number[]): string {
  const all = new Set(pages);
  const ends = pages.filter((page) => !all.has(page + 1));
  const ranges = pages
    .filter((page) => !all.has(page - 1))
    .map((start, at) => (start === ends[at] ? `${start}` : `${start}–${ends[at]}`));
  const more = ranges.length > MOST_RANGES_NAMED ? ` and more, ${pages.length} in all,` : '';
  return `${pages.length === 1 ? 'Page' : 'Pages'} ${ranges.slice(0, MOST_RANGES_NAMED).join(', ')}${more}`;
}
