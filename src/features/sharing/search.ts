import type { Handlers } from '../../gate/call.ts';
import { OWNER } from '../../gate/principal.ts';
import type { SEARCH_METHODS } from '../../protocol/catalog/search.ts';
import type { Sharing } from './parts.ts';
import { Reach } from './reach.ts';

/** All that the Vault gives at once, since one long document may hold many of the best passages. */
const PASSAGES = 100;

export const searchHandlers: Handlers<Sharing, typeof SEARCH_METHODS> = {
  async search(core, { question, limit }) {
    const { passages } = await new Reach(core, { who: OWNER, isExplained: false }, 'summary.read').ranked(
      question,
      undefined,
      PASSAGES,
    );
    const byDocument = [...Map.groupBy(passages, ({ document }) => document)].slice(0, limit);
    return {
      documents: byDocument.flatMap(([id, [best]]) => {
        const document = core.store.documents.get(id);
        if (!document || !best) return [];
        const { line, page } = best.sentences[0] ?? {};
        return { path: document.path, line, page, passage: best.sentences.map(({ text }) => text).join(' ') };
      }),
    };
  },
};
