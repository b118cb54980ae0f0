import { rm } from 'node:fs/promises';
import { RunSupervisor } from '../../../actors/runs.ts';
import { type Parts, running } from '../../../gate/parts.ts';
import { requireNativeNode } from '../../../protocol/containers.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import type { RunSubject } from '../../../protocol/forges.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import type { Run } from '../../../store/runs.ts';
import { newId } from '../../../system/random-id.ts';
import { agentNamed } from '../presets.ts';
import { agentHomeOf } from '../sandbox/start.ts';
import { registeredWorkspace } from '../workspaces.ts';
import { removeCopy, removeFolder } from './copies.ts';
import { type RunNeeds, RunProcess, socketFolderOf } from './run-process.ts';

export type RunStarting = Parts & { running: { runs: RunSupervisor } | undefined };

export interface RunOrder {
  agent: string;
  workspace: string;
  /** None where the agent is only tried. */
  prompt: string | undefined;
  /** Where it is `agent:RUN`, the new run is that run's child. */
  author: string;
  triggerName?: string;
  searchPath?: string | undefined;
  sender?: string | undefined;
  subject?: RunSubject | undefined;
}

export const superviseRuns = (core: RunNeeds): RunSupervisor =>
  new RunSupervisor(core, {
    check({ agent, workspace }) {
      agentNamed(core, agent);
      if (registeredWorkspace(core, workspace) !== workspace)
        throw new NuncioError('target-changed', `${workspace} now leads to another folder.`);
    },
    start: (run, prompt, move) => new RunProcess(core, run, prompt, move),
    async removeCopy(run) {
      core.store.runs.note(run, { copy: undefined });
      await removeCopy(core, run);
    },
    async removeFiles(run) {
      await rm(socketFolderOf(core, run), { recursive: true, force: true });
      await removeCopy(core, run);
      await removeFolder(agentHomeOf(core, run));
    },
  });

function checkInheritance({ store }: RunStarting, parent: Run, workspace: string): void {
  if (parent.state !== 'working' && parent.state !== 'idle')
    throw new NuncioError('denied', `Run ${parent.id}, which asked for this, is ${parent.state}.`);
  if (workspace !== parent.workspace)
    throw new NuncioError('denied', `What run ${parent.id} starts must work in ${parent.workspace} too.`);
  if (store.runs.lineOf(parent).length >= RUN_LIMITS.depth)
    throw new NuncioError('denied', `Runs may start runs only ${RUN_LIMITS.depth} deep.`);
}

/** Returns once the run is on record. Its row then says how the start went. */
export function startRun(core: RunStarting, order: RunOrder): Run {
  requireNativeNode('Running an agent');
  const workspace = registeredWorkspace(core, order.workspace);
  const parent = core.store.runs.of(order.author);
  if (parent) checkInheritance(core, parent, workspace);
  const created = Date.now();
  const run: Run = {
    id: newId(6),
    agent: order.agent,
    workspace,
    author: order.author,
    triggerName: parent?.triggerName ?? order.triggerName ?? null,
    parent: parent?.id ?? null,
    state: 'starting',
    created,
    details: {
      changed: created,
      wasNeverPrompted: true,
      searchPath: parent?.details.searchPath ?? order.searchPath,
      sender: parent?.details.sender ?? order.sender,
      subject: parent?.details.subject ?? order.subject,
    },
  };
  running(core).runs.begin(run, order.prompt);
  return run;
}
