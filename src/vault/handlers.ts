import { hash as digest } from 'node:crypto';
import { realpathSync } from 'node:fs';
import { setImmediate } from 'node:timers/promises';
import { NuncioError } from '../protocol/errors.ts';
import { isReadableFormat } from '../protocol/formats.ts';
import type { IndexedFile, JobHandlers } from '../protocol/jobs.ts';
import { parseDocument, type Rendition } from './document.ts';
import { createIndexDatabase, isCorruption, openIndexDatabase } from './index-database.ts';
import { PassageIndex } from './passage-index.ts';
import { FILE_BYTES, readVaultFile, unreadable } from './read-file.ts';
import { rawFileHandlers } from './raw-file.ts';
import { search } from './search.ts';

/** How long indexing runs before waiting searches get their turn. */
const SLICE_MS = 25;

const SYSTEM_REASONS: Record<string, string> = {
  ENOENT: 'It no longer exists.',
  EACCES: 'The node has no permission to read it.',
  ELOOP: 'It is a symbolic link, or lies behind one.',
  ENXIO: 'It is not a regular file.',
};

export function createVaultHandlers(folders: { vault: string; index: string }): JobHandlers<'vault'> {
  const root = realpathSync.native(folders.vault);
  let index = new PassageIndex(openIndexDatabase(folders.index));

  function mending<Result>(work: () => Result): Result {
    try {
      return work();
    } catch (error) {
      if (!isCorruption(error)) throw error;
      index.close();
      index = new PassageIndex(createIndexDatabase(folders.index));
      throw new NuncioError('unavailable', 'The index was damaged and has been emptied.');
    }
  }

  function write(changes: () => void): void {
    mending(() => index.write(changes));
  }

  return {
    async index({ files }) {
      const results: IndexedFile[] = [];
      while (results.length < files.length) {
        const deadline = performance.now() + SLICE_MS;
        write(() => {
          for (let file = files[results.length]; file; file = files[results.length]) {
            const { result, renditions } = readDocument(root, file.document, file.path);
            if (renditions && result.hash) index.put(file.document, result.hash, renditions);
            else index.remove(file.document);
            results.push(result);
            if (performance.now() > deadline) break;
          }
        });
        await setImmediate();
      }
      return { files: results };
    },
    forget({ documents }) {
      write(() => documents.forEach((document) => index.remove(document)));
      return {};
    },
    ...rawFileHandlers(root),
    inventory: () => ({ documents: mending(() => index.documents()) }),
    search: (input) => mending(() => search(index, input)),
  };
}

function readDocument(
  root: string,
  document: number,
  path: string,
): { result: IndexedFile; renditions?: Rendition[] } {
  let stamp: string | undefined;
  try {
    if (!isReadableFormat(path)) throw unreadable('The Vault has no reader for this format.');
    const file = readVaultFile(root, path);
    stamp = file.stamp;
    if (!file.bytes) throw unreadable(`It is larger than ${FILE_BYTES / 1024 / 1024} MiB.`);
    const { renditions, declared, doubt } = parseDocument(path, file.bytes);
    const hash = digest('sha256', file.bytes);
    const characters = tellableCharacters(renditions);
    return {
      result: { document, state: 'indexed', reason: doubt, stamp, hash, declared, characters },
      renditions,
    };
  } catch (error) {
    return {
      result: {
        document,
        state: 'failed',
        reason: reasonFor(error),
        stamp,
        declared: 'private',
        characters: 0,
      },
    };
  }
}

function tellableCharacters(renditions: Rendition[]): number {
  const passages = renditions.find(({ views }) => views.includes('redacted'))?.passages ?? [];
  return passages.flatMap(({ sentences }) => sentences).reduce((sum, { text }) => sum + text.length, 0);
}

/** A library's own message may quote the document, so it is never passed on. */
function reasonFor(error: unknown): string {
  if (error instanceof NuncioError) return error.message;
  if (!(error instanceof Error) || !('code' in error)) return 'It could not be parsed.';
  return SYSTEM_REASONS[String(error.code)] ?? `It could not be read (${String(error.code)}).`;
}
