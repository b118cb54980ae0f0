import { NuncioError } from '../../protocol/errors.ts';
import { formatOf, isBinaryFormat } from '../../protocol/formats.ts';
import type { IndexedFile } from '../../protocol/jobs.ts';

const SYSTEM_REASONS: Record<string, string> = {
  ENOENT: 'It no longer exists.',
  EACCES: 'The node has no permission to read it.',
  ELOOP: 'It is a symbolic link, or lies behind one.',
  ENXIO: 'It is not a regular file.',
};

/** A note may hold a label that was not read. A scan or a locked file can still be asked for whole. */
export function failure(document: number, path: string, error: unknown): IndexedFile {
  const declared = isBinaryFormat(formatOf(path)) ? undefined : 'private';
  return { document, state: 'failed', reason: reasonFor(error), declared, characters: 0 };
}

/** A library's own message may quote the document, so it is never passed on. */
function reasonFor(error: unknown): string {
  if (error instanceof NuncioError) return error.message;
  if (!(error instanceof Error) || !('code' in error)) return 'It could not be parsed.';
  return SYSTEM_REASONS[String(error.code)] ?? `It could not be read (${String(error.code)}).`;
}
