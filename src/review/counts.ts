import type { Core } from '../actors/core.ts';
import type { MachineName } from '../protocol/catalog/review.ts';

const LATEST_RECORDS = 1000;

const ENDINGS = `select record ->> '$.states[#-1]' as state from audit
  where sequence > (select max(sequence) from audit) - ${LATEST_RECORDS} and state is not null`;

interface Counted {
  counted: string;
  counts: Record<string, number>;
}

/** How many things are in each state of each machine. */
export function countsOf({ store, conversations }: Core): Record<MachineName, Counted> {
  const byState = (rows: string): Counted['counts'] =>
    Object.fromEntries(
      store.database
        .all<{ state: string; count: number }>(`select state, count(*) as count from ${rows} group by state`)
        .map(({ state, count }) => [state, count]),
    );
  const inFlight = conversations.requestStates();
  const requests = byState(`(${ENDINGS})`);
  for (const state of inFlight.flat()) requests[state] = (requests[state] ?? 0) + 1;
  return {
    request: {
      counted: `requests in flight, and how those in the last ${LATEST_RECORDS} audit records ended`,
      counts: requests,
    },
    conversation: { counted: 'askers with a request in flight', counts: { serving: inFlight.length } },
    approval: { counted: 'cards on record', counts: byState('cards') },
    bond: { counted: 'known peers', counts: byState('peers') },
    run: { counted: 'runs on record', counts: byState('runs') },
    trigger: { counted: 'triggers', counts: byState('triggers') },
  };
}
