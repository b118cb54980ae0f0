import type { Core } from '../../actors/core.ts';
import { describeDownload } from '../../models/places.ts';
import { folderSource } from '../../models/sources.ts';
import type { MODEL_METHODS } from '../../protocol/catalog/models.ts';
import { callFingerprint } from '../call-card.ts';
import type { Handlers } from '../call.ts';

/** A node from before the models asks once. Until its owner agrees, `search.by` stays `keywords`. */
export function offerModels(core: Core): void {
  const { facts, database } = core.store;
  if (facts.get('modelsOffer') !== 'due') return;
  const call = { method: 'config.set', input: { key: 'search.by', value: 'meaning' } };
  database.transaction(() => {
    core.approvals.raise({
      kind: 'call',
      asker: 'node',
      summary: 'Download two models, so that questions are answered by meaning?',
      reason:
        'Without your approval nothing is downloaded, and keywords answer. "nuncio models fetch" gets them later.',
      shows: [{ title: 'Download', text: describeDownload().join('\n') }],
      call,
      fingerprint: callFingerprint(core, { call })!,
    });
    facts.set('modelsOffer', 'open');
  });
}

export const modelHandlers: Handlers<typeof MODEL_METHODS> = {
  models: ({ models }) => models.report(),

  'models.fetch'({ models, store }, { from }) {
    // An owner who chose keywords in so many words keeps them.
    if (store.facts.get('modelsOffer')) store.settings.set('search.by', 'meaning');
    store.facts.set('modelsOffer', null);
    void models.fetch(from === undefined ? undefined : folderSource(from));
    return models.report();
  },
};
