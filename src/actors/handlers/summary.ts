import { compose } from '../../policy/compose.ts';
import type { JobOutput } from '../../protocol/jobs.ts';
import type { Handler } from './handler.ts';
import { summaryOf } from './written-summary.ts';

export const summaryHandler: Handler<'summary.read', JobOutput<'vault', 'search'>> = {
  async retrieve({ question }, reach) {
    const found = await reach.search(question);
    return found.passages.length > 0 ? found : undefined;
  },

  async answer({ question }, { passages, statistics }, reach) {
    const choice = await reach.brain.call('pick', {
      question,
      passages: passages.map(({ hash: _hash, ...passage }) => passage),
      statistics,
    });
    // The Brain names sentences and writes none, so the text is the Core's own copy.
    const uses = compose(passages, choice);
    if (uses.length === 0) return undefined;
    return choice.isWhole ? { type: 'summary', uses } : summaryOf(question, uses, reach);
  },
};
