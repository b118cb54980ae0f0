import { rmSync } from 'node:fs';
import { NuncioError } from '../../../protocol/errors.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { DAY } from '../../../protocol/time.ts';
import type { Run } from '../../../store/runs.ts';
import { containsPath } from '../../../system/real-path.ts';
import { agentNamed } from '../presets.ts';
import { removeAgentHome } from '../sandbox/start.ts';
import { registeredWorkspace } from '../workspaces.ts';
import { askerOf, moveRun, recoverInterruptedRuns } from './records.ts';
import { type RunNeeds, RunActor, socketFolderOf } from './run-actor.ts';

/** All the runs that have a process, for as long as the node is up. */
export class RunSupervisor {
  readonly #core: RunNeeds;
  readonly #actors = new Map<string, RunActor>();
  readonly #pruning: NodeJS.Timeout;
  #isClosed = false;

  constructor(core: RunNeeds) {
    this.#core = core;
    recoverInterruptedRuns(core);
    this.#pruning = setInterval(() => void this.#prune(), DAY / 24).unref();
    core.events.on('paused', () => {
      this.#stopWhere(() => true, 'The owner paused the node.').catch(this.#logFailure);
    });
    core.events.on('workspace-removed', (path) => {
      this.#stopWhere((run) => containsPath(path, run.workspace), 'Its workspace was removed.').catch(
        this.#logFailure,
      );
    });
    core.events.on('card', (id) => {
      const card = core.store.cards.get(id);
      const run = card?.state === 'pending' && card.repeats === 0 && core.store.runs.of(card.asker);
      try {
        if (run) this.#actors.get(run.id)?.noteCard(id);
      } catch (error) {
        this.#logFailure(error);
      }
    });
  }

  begin(run: Run, prompt: string): void {
    this.#admit(run);
    this.#core.store.runs.save(run);
    this.#spawn(run, prompt);
  }

  send(run: Run, text: string): void {
    const actor = this.#actors.get(run.id);
    if (actor) return actor.send(text);
    if (run.details.session === undefined)
      throw new NuncioError(
        'unavailable',
        `The process of run ${run.id} has gone, and it left no session that ${run.agent} can load.`,
        'Start a new run.',
      );
    this.#admit(run);
    moveRun(this.#core, run.id, 'CONTINUE');
    this.#spawn(run, text);
  }

  /** Resolves when no process of the run, or of any that it started, is left. */
  async stop(run: Run, why: string): Promise<void> {
    const core = this.#core;
    const gone = this.#actors.get(run.id)?.finish('STOP', why);
    moveRun(core, run.id, 'STOP', why);
    core.approvals.withdrawAll(askerOf(run), why);
    await Promise.all([gone, this.#stopChildren(run)]);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#pruning);
    await this.#stopWhere(() => true, 'The node was stopped.');
  }

  /** For work that nobody awaits: a full disk must not end the Core. */
  readonly #logFailure = (error: unknown): void =>
    this.#core.log.error({ err: error }, "a run's change could not be recorded");

  #admit(run: Run): void {
    const core = this.#core;
    if (this.#isClosed) throw new NuncioError('not-running');
    agentNamed(core, run.agent);
    if (registeredWorkspace(core, run.workspace) !== run.workspace)
      throw new NuncioError('target-changed', `${run.workspace} now leads to another folder.`);
    const live = core.store.runs.live().filter(({ id }) => this.#actors.has(id));
    if (live.length < RUN_LIMITS.atOnce) return;
    const spare = live
      .filter(({ id, state }) => state === 'idle' && id !== run.parent)
      .toSorted((one, other) => one.details.changed - other.details.changed)[0];
    if (!spare)
      throw new NuncioError(
        'busy',
        `${RUN_LIMITS.atOnce} runs are at work already.`,
        'Wait for one, or stop it with "nuncio runs stop ID".',
      );
    void this.#actors.get(spare.id)!.finish('END', 'It was idle, and made room for another run.');
  }

  #spawn(run: Run, prompt: string): void {
    const actor = new RunActor(this.#core, run, prompt, (event) => {
      if (event === 'FAIL') this.#stopChildren(run).catch(this.#logFailure);
    });
    this.#actors.set(run.id, actor);
    void actor.gone.then(() => this.#actors.delete(run.id));
  }

  async #stopChildren({ id }: Run): Promise<void> {
    const children = this.#core.store.runs.childrenOf(id);
    await Promise.all(children.map((child) => this.stop(child, `Run ${id}, which started it, is over.`)));
  }

  async #stopWhere(isMeant: (run: Run) => boolean, why: string): Promise<void> {
    const runs = [...this.#actors.keys()].map((id) => this.#core.store.runs.get(id)!);
    await Promise.all(runs.filter(isMeant).map((run) => this.stop(run, why)));
  }

  async #prune(): Promise<void> {
    const core = this.#core;
    try {
      for (const { id } of core.store.runs.unchangedSince(Date.now() - RUN_LIMITS.keptMs)) {
        if (this.#actors.has(id)) continue;
        core.store.runs.remove(id);
        rmSync(socketFolderOf(core, id), { recursive: true, force: true });
        await removeAgentHome(core, id);
      }
    } catch (error) {
      core.log.error({ err: error }, 'old runs could not be removed');
    }
  }
}
