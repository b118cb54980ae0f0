import { hash as digest } from 'node:crypto';
import { formatOf, isBinaryFormat, mayBeKeepNote } from '../../protocol/formats.ts';
import type { IndexedFile } from '../../protocol/jobs.ts';
import { readContent } from './content.ts';
import { type Rendition, renditionsOf } from './document.ts';
import { failure } from './failure.ts';
import { FILE_LIMITS, MEBIBYTE } from './limits.ts';
import { readVaultFile, unreadable } from './read-file.ts';
import { type ScanFolder, ScannedPages } from './scans/scanned-pages.ts';
import { sketchOf } from './sketch.ts';

export interface ReadDocument {
  result: IndexedFile;
  renditions?: Rendition[];
}

interface Request {
  root: string;
  document: number;
  path: string;
  /** After this time the file is left for a later job. */
  notAfter: number;
  scans: ScanFolder;
}

export async function readDocument({
  root,
  document,
  path,
  notAfter,
  scans,
}: Request): Promise<ReadDocument | undefined> {
  if (Date.now() > notAfter) return undefined;
  let stamp: string | undefined;
  try {
    const format = mayBeKeepNote(path) ? 'keep' : formatOf(path);
    if (!format) throw unreadable('The Vault has no reader for this format.');
    const mostBytes = isBinaryFormat(format) ? FILE_LIMITS.binaryBytes : FILE_LIMITS.textBytes;
    const file = readVaultFile(root, path, mostBytes);
    stamp = file.stamp;
    if (!file.bytes) throw unreadable(`It is larger than ${mostBytes / MEBIBYTE} MiB.`);
    const hash = digest('sha256', file.bytes);
    const place = { root, path, scans: new ScannedPages(scans, hash) };
    const content = await readContent(format, file.bytes, place);
    const { unscanned, reason: unread } = place.scans.outcome;
    if ((format === 'pdf' || format === 'picture') && content.written.length === 0) {
      const [state, reason] = [
        unread ? 'failed' : 'textless',
        unread ?? content.caveat ?? 'no text was found in it',
      ] as const;
      return { result: { document, state, reason, stamp, hash, characters: 0, unscanned } };
    }
    const { declared, doubt, caveat, sheets } = content;
    const renditions = renditionsOf(path, content);
    const characters = tellableCharacters(renditions);
    const [reason, sketch] = [doubt ?? caveat ?? unread, sketchOf(content.text)];
    return {
      result: {
        document,
        state: 'indexed',
        reason,
        stamp,
        hash,
        declared,
        characters,
        sketch,
        sheets,
        unscanned,
      },
      renditions,
    };
  } catch (error) {
    return { result: { ...failure(document, path, error), stamp } };
  }
}

function tellableCharacters(renditions: Rendition[]): number {
  const passages = renditions.find(({ views }) => views.includes('redacted'))?.passages ?? [];
  return passages.flatMap(({ sentences }) => sentences).reduce((sum, { text }) => sum + text.length, 0);
}
