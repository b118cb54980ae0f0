import type { JobInput, JobOutput } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { PassageIndex } from './passage-index.ts';

const PASSAGES_BEFORE = 10;

/** A stretch of the owner's own text: from the passage asked for, or else around a line or a page. */
export function stretchOf(
  index: PassageIndex,
  { document, line = 0, page, from }: JobInput<'vault', 'stretch'>,
): JobOutput<'vault', 'stretch'> {
  const all = index.passagesOf(document, 'owner');
  const place = all.findIndex(({ sentences }) =>
    sentences.some((each) => (page ? (each.page ?? 0) >= page : (each.line ?? 0) >= line)),
  );
  const first = from ?? Math.max(0, place - PASSAGES_BEFORE);
  const passages = all.slice(first, first + LIMITS.passagesPerStretch);
  return {
    from: first,
    total: all.length,
    passages: passages.map(({ headings, sentences }) => ({ headings, sentences })),
  };
}
