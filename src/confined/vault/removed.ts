import { clearedIn, findDoubtful, PLACEHOLDER, redact } from '../../policy/redaction.ts';
import type { JobInput, JobOutput, Sentence } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { TextView } from '../../protocol/terms.ts';
import type { PassageIndex } from './passage-index.ts';

type Lines = JobOutput<'vault', 'removed'>['lines'];
type Line = Pick<Sentence, 'text' | 'line' | 'page'> & { isHeading?: true };

/** The peers' lines that opening adds to, that lost something to redaction, or that might hold a secret still. */
export function removedLines(
  index: PassageIndex,
  { documents, open, view }: JobInput<'vault', 'removed'>,
): Lines {
  return documents.flatMap((document) => {
    const closed = linesOf(index, document, view);
    const lines = open.includes(document) ? linesOf(index, document, 'open') : closed;
    const known = new Set(closed.map(({ text }) => text));
    const doubtful = doubtfulAmong(lines.filter(({ isHeading }) => !isHeading));
    return lines.flatMap((each): Lines => {
      const { line, page, text } = each;
      const place = { document, line, page, text: text.slice(0, LIMITS.wholeCharacters).toWellFormed() };
      const added: Lines = known.has(text) ? [] : [{ ...place, is: 'added' }];
      if (doubtful.has(each)) return [...added, { ...place, is: 'doubtful' }];
      return text.includes(PLACEHOLDER) ? [...added, { ...place, is: 'removed' }] : added;
    });
  });
}

/** As the exit gate would let them leave. A title or heading comes once, before its first sentence. */
function linesOf(index: PassageIndex, document: number, view: TextView): Line[] {
  const named = new Set<string>();
  return index.passagesOf(document, view).flatMap((passage) => {
    const cleared = view === 'open' ? clearedIn(passage) : [];
    const names = [passage.title, ...passage.headings].filter((name) => !named.has(name) && named.add(name));
    const lines: Line[] = [
      ...names.map((text) => ({ text, isHeading: true as const })),
      ...passage.sentences.map(({ text, linked, line, page }) => ({ text: linked ?? text, line, page })),
    ];
    return lines.map((line) => ({ ...line, text: redact(line.text, view, cleared) }));
  });
}

/** Read together, since the word that makes a value doubtful may stand on the line above. */
function doubtfulAmong(sentences: Line[]): Set<Line> {
  const spans = findDoubtful(sentences.map(({ text }) => text).join('\n')).toReversed();
  let end = -1;
  return new Set(
    sentences.filter(({ text }) => {
      end += 1 + text.length;
      const before = spans.length;
      while ((spans.at(-1)?.end ?? Infinity) <= end) spans.pop();
      return spans.length < before;
    }),
  );
}
