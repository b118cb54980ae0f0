import { OWNER } from '../../actors/standing.ts';
import { graphs } from '../../machines/graphs.ts';
import type { REVIEW_METHODS } from '../../protocol/catalog/review.ts';
import { WHOLE_VAULT } from '../../protocol/paths.ts';
import { previewChange } from '../../review/change.ts';
import { countsOf } from '../../review/counts.ts';
import { traceCommand, traceRequest } from '../../review/made-up.ts';
import { matrixOf } from '../../review/matrix.ts';
import { traceRecord } from '../../review/recorded.ts';
import type { Handlers } from '../call.ts';
import { draftRule } from './rules.ts';
import { applyLabel, requireExisting } from './vault.ts';

export const reviewHandlers: Handlers<typeof REVIEW_METHODS> = {
  'review.machines'(core) {
    const counts = countsOf(core);
    return { machines: graphs().map((graph) => ({ ...graph, ...counts[graph.name] })) };
  },

  'review.record': ({ store }, { sequence }) => traceRecord(store, sequence),
  'review.request': (core, input) => traceRequest(core, input),
  'review.command': (core, input) => traceCommand(core, input),

  'review.matrix'(core, { folder }) {
    if (folder !== WHOLE_VAULT) requireExisting(core, folder);
    return matrixOf(core.store, folder);
  },

  'review.change'(core, { change: { method, input } }) {
    const { rules } = core.store;
    if (method === 'rules.remove') return previewChange(core, WHOLE_VAULT, () => rules.remove(input.id));
    if (method === 'rules.add') {
      const draft = draftRule(core, input);
      if (draft.kind === 'read' || draft.kind.endsWith('.read')) requireExisting(core, draft.pattern);
      return previewChange(core, draft.pattern, () => rules.add(draft, OWNER));
    }
    requireExisting(core, input.path);
    return previewChange(core, input.path, () => applyLabel(core, input));
  },
};
