import { NuncioError } from '../../protocol/errors.ts';
import type { JobOutput, Sentence } from '../../protocol/jobs.ts';
import { LIMITS } from '../../protocol/limits.ts';
import type { Handler } from './handler.ts';

/** The longest unbroken run around one sentence that fits under the cap. */
function runAround(sentences: Sentence[], centre: number): Sentence[] {
  let room = LIMITS.snippetCharacters - sentences[centre]!.text.length;
  const takes = (sentence: Sentence | undefined): boolean => {
    if (!sentence || sentence.text.length + 1 > room) return false;
    room -= sentence.text.length + 1;
    return true;
  };
  let [start, end] = [centre, centre + 1];
  for (let length = 0; length < end - start;) {
    length = end - start;
    if (takes(sentences[end])) end += 1;
    if (takes(sentences[start - 1])) start -= 1;
  }
  return sentences.slice(start, end);
}

export const snippetHandler: Handler<'snippet.read', JobOutput<'vault', 'search'>> = {
  async retrieve({ question, path }, reach) {
    const found = await reach.search(question, path);
    return found.passages.length > 0 ? found : undefined;
  },

  async answer({ question }, { passages, statistics }, { brain }) {
    const { picks } = await brain.call('pick', {
      question,
      passages: passages.map(({ hash: _hash, ...passage }) => passage),
      statistics,
      characters: LIMITS.summaryCharacters,
    });
    // Where no one sentence stands out, the search's own ranking decides.
    const [passageIndex, sentenceIndex] = picks[0] ?? [0, 0];
    const passage = passages[passageIndex];
    if (!passage?.sentences[sentenceIndex]) throw new NuncioError('internal');
    const use = { document: passage.document, version: passage.hash };
    const uses = runAround(passage.sentences, sentenceIndex).map((sentence) => ({ ...use, ...sentence }));
    return { type: 'snippet', uses };
  },
};
