import { existsSync, mkdirSync, readdirSync, readFileSync } from 'node:fs';
import { rename, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { IndexedFile } from '../../../protocol/jobs.ts';
import { namePages } from '../../../protocol/scans.ts';
import { SCAN_LIMITS } from '../limits.ts';

/** Where Tesseract's work is kept, and the version of the Vault, each of which may try a failed page once. */
export interface ScanFolder {
  path: string;
  version: number;
}

export function scannedFiles({ path }: ScanFolder): string[] {
  return existsSync(path) ? readdirSync(path).filter((name) => /^[0-9a-f]{64}$/.test(name)) : [];
}

/**
 * What Tesseract made of one file's pages. It is kept by the file's hash and apart from the index, so it outlasts a
 * move and an upgrade.
 */
export class ScannedPages {
  readonly #folder: string;
  readonly #failure: string;
  readonly #waiting: number[] = [];
  readonly #failed: { page: number; why: string }[] = [];
  #asked = 0;

  constructor({ path, version }: ScanFolder, hash: string) {
    this.#folder = join(path, hash);
    this.#failure = `failed${version}`;
  }

  /** A page's TSV. One that is missing is noted for `outcome`. */
  get(page: number): string | undefined {
    const isTooMany = ++this.#asked > SCAN_LIMITS.pages;
    const tsv = this.#read(page, 'tsv');
    if (tsv !== undefined) return tsv;
    const why = isTooMany
      ? `Only ${SCAN_LIMITS.pages} scanned pages of a file are read.`
      : this.#read(page, this.#failure);
    if (why) this.#failed.push({ page, why });
    else this.#waiting.push(page);
    return undefined;
  }

  /** What became of the pages that were asked for. */
  get outcome(): Pick<IndexedFile, 'unscanned' | 'reason'> {
    const pages = namePages(this.#failed.map(({ page }) => page));
    return {
      unscanned: this.#waiting.length > 0 ? this.#waiting : undefined,
      reason: this.#failed[0] && `${pages} could not be read. ${this.#failed[0].why}`,
    };
  }

  isDone(page: number): boolean {
    return ['tsv', this.#failure].some((ending) => existsSync(this.#pathOf(page, ending)));
  }

  async keep(page: number, result: { tsv: string } | { why: string }): Promise<void> {
    const [ending, text] = 'tsv' in result ? ['tsv', result.tsv] : [this.#failure, result.why];
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    await writeFile(this.#pathOf(page, 'part'), text, { flush: true });
    await rename(this.#pathOf(page, 'part'), this.#pathOf(page, ending));
  }

  forget(): Promise<void> {
    return rm(this.#folder, { recursive: true, force: true });
  }

  #pathOf(page: number, ending: string): string {
    return join(this.#folder, `${page}.${ending}`);
  }

  #read(page: number, ending: string): string | undefined {
    const path = this.#pathOf(page, ending);
    return existsSync(path) ? readFileSync(path, 'utf8') : undefined;
  }
}
