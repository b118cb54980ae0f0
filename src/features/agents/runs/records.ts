import type { Parts } from '../../../gate/parts.ts';
import { agentOfRun } from '../../../gate/principal.ts';
import { advance } from '../../../machines/advance.ts';
import { runMachine, type RunEvent } from '../../../machines/run.ts';
import { isBusy, type RunView } from '../../../protocol/runs.ts';
import type { Run } from '../../../store/runs.ts';

type Needs = Pick<Parts, 'store' | 'events' | 'approvals'>;

export const askerOf = ({ id }: Run): string => agentOfRun(id).id;

/** Moves the run's row on, where its machine takes the event. */
export function moveRun({ store, events }: Needs, id: string, type: RunEvent['type'], note?: string): void {
  const run = store.runs.get(id)!;
  const state = advance(runMachine, run.state, { type });
  if (!state) return;
  store.database.transaction(() => {
    store.runs.save({ ...run, state, details: { ...run.details, note, changed: Date.now() } });
    if (isBusy(state) || state === 'idle') return;
    store.audit.note('run.end', { asked: { run: id }, responseType: state });
  });
  setImmediate(() => events.emit('run', id));
}

export function viewOfRun({ store }: Needs, run: Run): RunView {
  const { details, ...columns } = run;
  const waiting = store.cards.openFor(askerOf(run)).filter((card) => card.state === 'pending');
  return { ...columns, note: details.note, cards: waiting.map(({ id, summary }) => ({ id, summary })) };
}

/** A turn that a crash cut off may have done half its work. It is reported, never repeated. */
export function recoverInterruptedRuns(core: Needs): void {
  for (const run of core.store.runs.live()) {
    core.store.database.transaction(() => {
      moveRun(core, run.id, 'RESTARTED', 'The node stopped unexpectedly.');
      core.approvals.withdrawAll(askerOf(run), 'Its run was interrupted.');
      if (!isBusy(run.state)) return;
      core.approvals.notify(
        `Run ${run.id} of ${run.agent} was interrupted in ${run.workspace}`,
        `The node stopped during its turn, and it was not started again. "nuncio runs follow ${run.id}" shows how far it got.`,
      );
    });
  }
}
