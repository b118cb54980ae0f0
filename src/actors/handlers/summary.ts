import { compose } from '../../policy/compose.ts';
import { joined } from '../../policy/draft.ts';
import type { JobOutput } from '../../protocol/jobs.ts';
import type { Handler } from './handler.ts';

export const summaryHandler: Handler<'summary.read', JobOutput<'vault', 'search'>> = {
  async retrieve({ question }, reach) {
    const found = await reach.search(question);
    return found.passages.length > 0 ? found : undefined;
  },

  async answer({ question }, found, reach) {
    const choice = await reach.choose(question, found);
    const uses = compose(found.passages, choice);
    if (uses.length === 0) return undefined;
    // The exit gate checks what a writing model makes of the extract.
    const written = choice.isWhole ? undefined : await reach.write(question, joined(uses));
    return { type: 'summary', uses, foundBy: choice.foundBy, ...written };
  },
};
