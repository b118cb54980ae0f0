import type { WrittenDraft } from '../../policy/draft.ts';
import type { Passage } from '../../protocol/jobs.ts';
import { type Fallback, MODEL_LIMITS } from '../../protocol/model.ts';
import type { Reach } from './handler.ts';

function textOf({ title, headings, sentences }: Passage): string {
  const body = sentences
    .map(({ text, marker, at, block }) => (marker && at === block ? `\n${marker}${text}` : text))
    .join(' ');
  return `${[title, ...headings].join(' › ')}\n${body}`
    .trim()
    .slice(0, MODEL_LIMITS.passageCharacters)
    .toWellFormed();
}

function fittingPassages(passages: Passage[]): Passage[] {
  let characters = 0;
  return passages
    .slice(0, MODEL_LIMITS.passages)
    .filter((passage) => (characters += textOf(passage).length) <= MODEL_LIMITS.passageCharacters);
}

/** The model's answer, or why there is none. Nothing, where the node has no model. */
export async function writtenSummary(
  question: string,
  passages: Passage[],
  reach: Reach,
): Promise<WrittenDraft | Fallback | undefined> {
  const given = fittingPassages(passages);
  const written = await reach.write(question, given.map(textOf));
  if (!written || 'fallback' in written) return written?.fallback;
  const cited = written.cited.flatMap((index) => given[index] ?? []);
  if (cited.length === 0) return 'uncited';
  return {
    type: 'written',
    answer: written.answer,
    uses: given.map(({ document, hash }) => ({ document, version: hash })),
    cited: cited.map(({ document, sentences: [first] }) => ({
      document,
      line: first?.line,
      page: first?.page,
    })),
  };
}
