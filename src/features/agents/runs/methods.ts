import { on } from 'node:events';
import type { Caller, Handlers } from '../../../gate/call.ts';
import { running } from '../../../gate/parts.ts';
import { agentOfRun } from '../../../gate/principal.ts';
import type { RUN_METHODS } from '../../../protocol/catalog/agents.ts';
import { invalidInput, NuncioError, noSuch } from '../../../protocol/errors.ts';
import { isBusy, type RunView } from '../../../protocol/runs.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Run } from '../../../store/runs.ts';
import { applyChanges, changesOf, noteChanges } from './changes.ts';
import { TRIED } from './run-process.ts';
import { type RunStarting, startRun } from './start-run.ts';

function viewOfRun({ store }: RunStarting, { details, ...columns }: Run): RunView {
  const waiting = store.cards.openFor(agentOfRun(columns.id).id).filter((card) => card.state === 'pending');
  return {
    ...columns,
    note: details.note,
    changedFiles: details.waiting?.files,
    fingerprint: details.waiting?.fingerprint,
    hasCopy: details.copy !== undefined,
    servers: details.servers ?? [],
    pullRequest: details.published?.link,
    cards: waiting.map(({ id, summary }) => ({ id, summary })),
  };
}

/** An agent's runs are those that it started, and those that they did. A run is not its own, or it could prompt itself for ever. */
function isCallers({ store }: RunStarting, caller: Caller, run: Run): boolean {
  return caller.kind === 'owner' || store.runs.lineOf(run).some(({ author }) => author === caller.id);
}

function callersRun(core: RunStarting, caller: Caller, id: string): Run {
  const run = core.store.runs.get(id);
  if (run && isCallers(core, caller, run)) return run;
  throw noSuch(`run ${id} of yours`, 'runs');
}

async function newsOf(
  { events }: RunStarting,
  id: string,
  seconds: number,
  gone: AbortSignal,
): Promise<void> {
  const late = new AbortController();
  const timer = setTimeout(() => late.abort(), seconds * SECOND);
  const signal = AbortSignal.any([gone, late.signal]);
  try {
    for await (const [changed] of on(events, 'run', { signal })) if (changed === id) return;
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    clearTimeout(timer);
  }
}

export const runHandlers: Handlers<RunStarting, typeof RUN_METHODS> = {
  async 'agents.try'(core, { name, workspace }, caller) {
    const { id } = startRun(core, { agent: name, workspace, prompt: undefined, author: caller.id });
    const { note = '' } = (await running(core).runs.removeWhenOver(id)).details;
    return { works: note === TRIED, note };
  },

  async run(core, { searchPath, ...input }, { id, onBehalfOf }) {
    // What is on that PATH is shown to the run, so no agent chooses it.
    const order = { ...input, author: onBehalfOf ?? id, ...(!onBehalfOf && { searchPath }) };
    return viewOfRun(core, startRun(core, order));
  },

  'runs.list': (core, _input, caller) => ({
    runs: core.store.runs
      .latest()
      .filter((run) => isCallers(core, caller, run))
      .map((run) => viewOfRun(core, run)),
  }),

  async 'runs.follow'(core, { id, after, timeout }, caller) {
    const { runs } = core.store;
    if (isBusy(callersRun(core, caller, id).state) && runs.lastEntry(id) <= after)
      await newsOf(core, id, timeout, caller.signal);
    const run = callersRun(core, caller, id);
    return { run: viewOfRun(core, run), entries: runs.entries(id, after), unsent: run.details.unsent ?? [] };
  },

  async 'runs.send'(core, { id, text }, caller) {
    await running(core).runs.readyForText(callersRun(core, caller, id).id);
    return () => {
      const run = callersRun(core, caller, id);
      if (caller.kind !== 'owner' && ['stopped', 'failed', 'interrupted'].includes(run.state))
        throw new NuncioError('owner-only', `Run ${id} is ${run.state}.`, 'Ask the owner to continue it.');
      const after = core.store.runs.lastEntry(id);
      running(core).runs.send(run, text);
      return { run: viewOfRun(core, core.store.runs.get(id)!), after };
    };
  },

  'runs.forget'(core, { id }, caller) {
    const { unsent } = callersRun(core, caller, id).details;
    core.store.runs.note(id, { unsent: unsent?.filter(({ isDropped }) => !isDropped) });
    return {};
  },

  async 'runs.stop'(core, { id }, caller) {
    const by = caller.kind === 'owner' ? 'The owner' : 'The agent that started it';
    await running(core).runs.stop(callersRun(core, caller, id), `${by} stopped it.`);
    return viewOfRun(core, core.store.runs.get(id)!);
  },

  async 'runs.diff'(core, { id }, caller) {
    const changes = await changesOf(core, callersRun(core, caller, id));
    if (caller.kind === 'owner') core.store.runs.note(id, { shown: changes.fingerprint });
    return changes;
  },

  async 'runs.apply'(core, { id, fingerprint }, caller) {
    const run = callersRun(core, caller, id);
    const shown = fingerprint ?? run.details.shown;
    if (!shown)
      throw invalidInput(`You have not seen what run ${id} changed.`, `"nuncio runs diff ${id}" shows it.`);
    const { patch: _patch, ...applied } = await applyChanges(core, run, shown);
    return () => {
      if (!isBusy(core.store.runs.get(id)!.state)) noteChanges(core, id, { fingerprint: '', files: 0 });
      return applied;
    };
  },

  async 'runs.discard'(core, { id }, caller) {
    await running(core).runs.discard(callersRun(core, caller, id));
    return () => {
      noteChanges(core, id, undefined);
      return viewOfRun(core, core.store.runs.get(id)!);
    };
  },
};
