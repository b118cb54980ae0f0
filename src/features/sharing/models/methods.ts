import type { Handlers } from '../../../gate/call.ts';
import type { MODEL_METHODS } from '../../../protocol/catalog/models.ts';
import { describeDownload } from '../../../system/model-places.ts';
import { type CallCardNeeds, callFingerprint } from '../../access/call-card.ts';
import type { Sharing } from '../parts.ts';
import { folderSource } from './sources.ts';

type Needs = Sharing & CallCardNeeds;

/** A node from before the models asks once. Until its owner agrees, `search.by` stays `keywords`. */
export function offerModels(core: Needs): void {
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

/** The owner has chosen, so the card has nothing left to ask. */
export function closeModelsOffer({ store, approvals }: Sharing): void {
  store.facts.set('modelsOffer', null);
  for (const card of store.cards.openFor('node'))
    if (card.call.method === 'config.set') approvals.withdraw(card, 'The owner has chosen how to search.');
}

/** An owner who chose keywords in so many words keeps them. */
function useFetched(core: Needs): void {
  const { facts, settings, database } = core.store;
  if (!facts.get('modelsOffer')) return;
  database.transaction(() => {
    settings.set('search.by', 'meaning');
    closeModelsOffer(core);
  });
  core.models.apply();
}

export const modelHandlers: Handlers<Needs, typeof MODEL_METHODS> = {
  models: ({ models }) => models.report(),

  'models.fetch'(core, { from }) {
    // Only a success turns meaning on, or a mistyped folder would lead to a download.
    core.models
      .fetch(from === undefined ? undefined : folderSource(from))
      .then((isComplete) => isComplete && useFetched(core))
      .catch((error: unknown) => core.log.error({ err: error }, 'search.by could not be set'));
    return core.models.report();
  },
};
