import type { Conversations } from '../../actors/conversations.ts';
import type { Handlers } from '../../gate/call.ts';
import { OWNER } from '../../gate/principal.ts';
import { graphs } from '../../machines/graphs.ts';
import type { MachineName, REVIEW_METHODS } from '../../protocol/catalog/review.ts';
import { WHOLE_VAULT } from '../../protocol/paths.ts';
import type { Peering } from '../peers/parts.ts';
import { applyLabel, requireExisting } from '../sharing/methods.ts';
import type { ReviewNeeds } from './audience.ts';
import { previewChange } from './change.ts';
import { matrixOf } from './matrix.ts';
import { draftRule } from './rules.ts';
import { traceCommand, traceRecord, traceRequest } from './traces.ts';

type Needs = ReviewNeeds & Peering & { conversations: Conversations };

const LATEST_RECORDS = 1000;
const ENDINGS = `(select record ->> '$.states[#-1]' as state from audit
  where sequence > (select max(sequence) from audit) - ${LATEST_RECORDS} and state != 'acting')`;

/** How many things are in each state of each machine. */
function countsOf({
  store,
  gate,
  conversations,
}: ReviewNeeds & { conversations: Conversations }): Record<
  MachineName,
  { counted: string; counts: Record<string, number> }
> {
  const count = (counted: string, rows: string | undefined, live: string[] = []) => {
    const stored = rows
      ? store.database.all<{ state: string; count: number }>(
          `select state, count(*) as count from ${rows} group by state`,
        )
      : [];
    const counts = Object.fromEntries(stored.map(({ state, count }) => [state, count]));
    for (const state of live) counts[state] = (counts[state] ?? 0) + 1;
    return { counted, counts };
  };
  return {
    request: count(
      `requests in flight, and how those in the last ${LATEST_RECORDS} audit records ended`,
      ENDINGS,
      gate.states(),
    ),
    conversation: count('askers who have just asked', undefined, conversations.states()),
    approval: count('cards on record', 'cards'),
    bond: count('known peers', 'peers'),
    run: count('runs on record', 'runs'),
    trigger: count('triggers', 'triggers'),
  };
}

export const reviewHandlers: Handlers<Needs, typeof REVIEW_METHODS> = {
  'review.machines'(core) {
    const counts = countsOf(core);
    return { machines: graphs().map((graph) => ({ ...graph, ...counts[graph.name] })) };
  },

  'review.record': ({ store }, { sequence }) => traceRecord(store, sequence),
  'review.request': (core, input) => traceRequest(core, input),
  'review.command': (core, input) => traceCommand(core, input),

  'review.matrix'(core, input) {
    if (input.folder !== WHOLE_VAULT) requireExisting(core, input.folder);
    return matrixOf(core, input);
  },

  'review.change'(core, { change: { method, input } }) {
    const { rules } = core.store;
    if (method === 'rules.remove') return previewChange(core, WHOLE_VAULT, () => rules.remove(input.id));
    if (method === 'rules.add') {
      const draft = draftRule(core, input);
      if (draft.kind === 'read' || draft.kind.endsWith('.read')) requireExisting(core, draft.pattern);
      return previewChange(core, draft.pattern, () => rules.add(draft, OWNER.id));
    }
    requireExisting(core, input.path);
    return previewChange(core, input.path, () => applyLabel(core, input));
  },
};
