import { findDoubtful, PLACEHOLDER, redact } from '../policy/redaction.ts';
import type { JobInput, JobOutput, Sentence } from '../protocol/jobs.ts';
import { LIMITS } from '../protocol/limits.ts';
import type { PassageIndex } from './passage-index.ts';

type Lines = JobOutput<'vault', 'removed'>['lines'];

/** The sentences of the peers' text that lost something to redaction, or that might hold a secret still. */
export function removedLines(index: PassageIndex, { documents, view }: JobInput<'vault', 'removed'>): Lines {
  return documents.flatMap((document) => {
    const sentences = index.sentencesOf(document, view);
    const doubtful = doubtfulAmong(sentences);
    return sentences.flatMap((sentence): Lines => {
      const { line, page } = sentence;
      const text = redact(sentence.linked ?? sentence.text, view)
        .slice(0, LIMITS.summaryCharacters)
        .toWellFormed();
      const place = { document, line, page, text };
      if (doubtful.has(sentence)) return [{ ...place, is: 'doubtful' }];
      return text.includes(PLACEHOLDER) ? [{ ...place, is: 'removed' }] : [];
    });
  });
}

/** Read together, since the word that makes a value doubtful may stand on the line above. */
function doubtfulAmong(sentences: Sentence[]): Set<Sentence> {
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
