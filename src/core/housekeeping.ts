import { settleKnocks } from '../features/peers/knock-card.ts';
import { DAY, MINUTE, SECOND } from '../protocol/time.ts';
import { archiveAudit, signCheckpoint } from '../store/audit-chain.ts';
import type { Core } from './core.ts';

/** Longer than any card lives. The audit keeps what these rows were about. */
const KEEP_FINISHED_MS = 30 * DAY;

function meetDeadlines({ approvals, outbox, retries }: Core): void {
  retries.runDue();
  approvals.expireOverdue();
  outbox.attemptDue();
}

function tidy({ store, floods, identity }: Core): void {
  const now = Date.now();
  store.database.transaction(() => {
    floods.flush();
    store.seenEnvelopes.prune(now);
    store.deliveries.prune(now);
    for (const table of [store.requests, store.outbox, store.knocks, store.cards, store.rules])
      table.prune(now - KEEP_FINISHED_MS);
    signCheckpoint(store.audit, identity);
  });
}

function boundAudit({ store: { audit, settings }, identity, home, retries }: Core): void {
  const most = settings.get('limits.auditRecords');
  if (audit.head().sequence - (audit.archives().at(-1)?.sequence ?? 0) <= most) return;
  retries.add('archive', () =>
    archiveAudit(audit, identity, home.archive, Math.ceil(most * 0.9)).then(() => false),
  );
}

/** Deadlines are rows, not timers, so one sweep serves them all and a restart loses none. Returns its stop function. */
export function keepHouse(core: Core): () => void {
  const every = (intervalMs: number, chore: (core: Core) => void): NodeJS.Timeout =>
    setInterval(() => {
      try {
        chore(core);
      } catch (error) {
        core.log.error({ err: error }, 'housekeeping failed');
      }
    }, intervalMs);
  const timers = [
    every(SECOND, meetDeadlines),
    every(SECOND, settleKnocks),
    every(MINUTE, tidy),
    every(MINUTE, boundAudit),
  ];
  return () => timers.forEach(clearInterval);
}
