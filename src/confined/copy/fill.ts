import { lstatSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { COPY } from '../../protocol/copies.ts';
import { BASE, line, listing, record, recordOf } from './git.ts';

const BORROWED = `${COPY.record}/objects/info/alternates`;

interface Known {
  unchanged: Map<string, string>;
  history: string;
}

/** Those whose object has the file's own size. Any other was converted on its way out of git, as line endings and LFS are. */
function storedAsTheyAre(top: string, files: string[], unchanged: Known['unchanged']): string[] {
  const candidates = files.filter((path) => unchanged.has(path));
  const input = candidates.map((path) => `${unchanged.get(path)!.split(' ')[1]}\n`).join('');
  const sizes = line(recordOf(top)(['cat-file', '--buffer', '--batch-check=%(objectsize)'], { input })).split(
    '\n',
  );
  return candidates.filter(
    (path, at) => lstatSync(join(top, path), { throwIfNoEntry: false })?.size === Number(sizes[at]),
  );
}

/**
 * Records the owner's files, and writes them into the copy. Hashing is most of that work, so what their repository holds
 * already is taken from there. The record keeps its own copy, since theirs may be pruned.
 */
export function fill(top: string, files: string[], known: Known | undefined): void {
  const git = recordOf(COPY.work);
  writeFileSync(BORROWED, known ? `${JSON.stringify(known.history)}\n` : '');
  const stored = new Set(known && storedAsTheyAre(top, files, known.unchanged));
  const entries = [...stored].map((path) => `${known!.unchanged.get(path)}\t${path}`);
  git(['update-index', '-z', '--index-info'], listing(entries));
  record(
    top,
    files.filter((path) => !stored.has(path)),
  );
  git(['checkout-index', '--all', '--index']);
  git(['update-ref', BASE, line(git(['write-tree']))]);
  if (known) git(['repack', '-a', '-d', '-q', '-n', '--window=0', '--no-write-bitmap-index']);
  rmSync(BORROWED);
}
