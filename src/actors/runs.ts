import type { Parts } from '../gate/parts.ts';
import { agentOfRun } from '../gate/principal.ts';
import { advance } from '../machines/advance.ts';
import { type RunEvent, runMachine } from '../machines/run.ts';
import { NuncioError } from '../protocol/errors.ts';
import { hasProcess, RUN_LIMITS } from '../protocol/runs.ts';
import { DAY } from '../protocol/time.ts';
import type { Run } from '../store/runs.ts';
import { isBeneath } from '../system/real-path.ts';
import { earliestNow } from '../system/clock.ts';

type Needs = Pick<Parts, 'store' | 'events' | 'approvals' | 'log'>;

export type Ending = 'END' | 'STOP' | 'FAIL';
export type MoveRun = (type: RunEvent['type'], note?: string) => void;

interface AgentProcess {
  readonly gone: Promise<void>;
  readonly isEnding: boolean;
  send(text: string): void;
  noteCard(id: string): void;
  /** Moves the run by its ending, unless it has had one. */
  finish(ending: Ending, why: string): void;
}

interface Agents {
  /** Throws where the run's agent or workspace is no longer there for it. */
  check(run: Run): void;
  /** With no prompt, it stops as soon as it has a session. */
  start(run: Run, prompt: string | undefined, move: MoveRun): AgentProcess;
  removeCopy(run: string): Promise<void>;
  removeFiles(run: string): Promise<void>;
}

/** Each run is a run machine, rebuilt from its row for each event, and at most one process. */
export class RunSupervisor {
  readonly #core: Needs;
  readonly #agents: Agents;
  readonly #processes = new Map<string, AgentProcess>();
  readonly #pruning: NodeJS.Timeout;
  #isClosed = false;

  constructor(core: Needs, agents: Agents) {
    this.#core = core;
    this.#agents = agents;
    for (const { id } of core.store.runs.live())
      this.#move(id, 'RESTARTED', 'The node stopped unexpectedly.');
    this.#pruning = setInterval(() => void this.#prune(), DAY / 24).unref();
    core.events.on('paused', () => {
      this.#stopWhere(() => true, 'The owner paused the node.').catch(this.#logFailure);
    });
    core.events.on('workspace-removed', (path) => {
      this.#stopWhere((run) => isBeneath(path, run.workspace), 'Its workspace was removed.').catch(
        this.#logFailure,
      );
    });
    core.events.on('card', (id) => {
      const card = core.store.cards.get(id);
      const run = card?.state === 'pending' && card.repeats === 0 && core.store.runs.of(card.asker);
      try {
        if (run) this.#processes.get(run.id)?.noteCard(id);
      } catch (error) {
        this.#logFailure(error);
      }
    });
  }

  begin(run: Run, prompt: string | undefined): void {
    this.#admit(run);
    this.#core.store.runs.save(run);
    this.#spawn(run, prompt);
  }

  /** Waits for its process to go, removes all of it, and returns the run as it ended. */
  async removeWhenOver(id: string): Promise<Run> {
    if (this.#processes.has(id)) await this.#processes.get(id)!.gone;
    const run = this.#core.store.runs.get(id)!;
    this.#core.store.runs.remove(id);
    this.#core.events.emit('run', id);
    await this.#agents.removeFiles(id);
    return run;
  }

  /** A process that is ending takes no text, and the next cannot start until it has gone. */
  async readyForText(id: string): Promise<void> {
    const process = this.#processes.get(id);
    if (process?.isEnding) await process.gone;
  }

  send(run: Run, text: string): void {
    const live = this.#processes.get(run.id);
    if (live) return live.send(text);
    // One that never had a prompt has no session to lose.
    if (run.details.session === undefined && !run.details.wasNeverPrompted)
      throw new NuncioError(
        'unavailable',
        `The process of run ${run.id} has gone, and it left no session that ${run.agent} can load.`,
        'Start a new run.',
      );
    this.#admit(run);
    this.#move(run.id, 'CONTINUE');
    this.#spawn(run, text);
  }

  /** Resolves when no process of the run, or of any that it started, is left. */
  async stop(run: Run, why: string): Promise<void> {
    this.#processes.get(run.id)?.finish('STOP', why);
    this.#move(run.id, 'STOP', why);
    const { runs } = this.#core.store;
    const line = [...this.#processes].filter(([id]) =>
      runs.lineOf(runs.get(id)!).some((each) => each.id === run.id),
    );
    await Promise.all(line.map(([, { gone }]) => gone));
  }

  async discard(run: Run): Promise<void> {
    await this.stop(run, 'The owner discarded its work.');
    if (this.#processes.has(run.id)) throw new NuncioError('busy', `Run ${run.id} has been continued.`);
    await this.#agents.removeCopy(run.id);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    clearInterval(this.#pruning);
    await this.#stopWhere(() => true, 'The node was stopped.');
  }

  /** For work that nobody awaits: a full disk must not end the Core. */
  readonly #logFailure = (error: unknown): void =>
    this.#core.log.error({ err: error }, "a run's change could not be recorded");

  #move(id: string, type: RunEvent['type'], note?: string): void {
    const { store, events, approvals } = this.#core;
    const run = store.runs.get(id)!;
    store.database.transaction(() => {
      const state = advance(
        runMachine,
        run.state,
        { type },
        {
          'record its end': (responseType) =>
            store.audit.note('run.end', { asked: { run: id }, responseType }),
          'withdraw its cards': () =>
            approvals.withdrawAll(agentOfRun(id).id, type === 'STOP' ? note! : 'Its run is over.', 'changes'),
          'stop its children': () =>
            store.database.afterCommit(() => {
              for (const child of store.runs.childrenOf(id))
                this.stop(child, `Run ${id}, which started it, is over.`).catch(this.#logFailure);
            }),
          'warn the owner': () =>
            approvals.notify(
              `Run ${id} of ${run.agent} was interrupted in ${run.workspace}`,
              `The node stopped during its turn, and it was not started again. "nuncio runs follow ${id}" shows how far it got.`,
            ),
        },
      );
      if (!state || state === run.state) return;
      const left = !hasProcess(state) && {
        servers: undefined,
        unsent: run.details.unsent
          ?.slice(-RUN_LIMITS.queuedTexts)
          .map(({ text }) => ({ text, isDropped: true })),
      };
      store.runs.save({ ...run, state, details: { ...run.details, ...left, note, changed: Date.now() } });
      setImmediate(() => events.emit('run', id));
    });
  }

  #admit(run: Run): void {
    const core = this.#core;
    if (this.#isClosed) throw new NuncioError('not-running');
    this.#agents.check(run);
    const live = core.store.runs.live().filter(({ id }) => this.#processes.has(id));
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
    this.#processes.get(spare.id)!.finish('END', 'It was idle, and made room for another run.');
  }

  #spawn(run: Run, prompt: string | undefined): void {
    const started = this.#agents.start(run, prompt, (type, note) => this.#move(run.id, type, note));
    this.#processes.set(run.id, started);
    void started.gone.then(() => this.#processes.delete(run.id));
  }

  async #stopWhere(isMeant: (run: Run) => boolean, why: string): Promise<void> {
    const runs = [...this.#processes.keys()].map((id) => this.#core.store.runs.get(id)!);
    await Promise.all(runs.filter(isMeant).map((run) => this.stop(run, why)));
  }

  async #prune(): Promise<void> {
    const core = this.#core;
    try {
      for (const { id } of core.store.runs.unchangedSince(earliestNow() - RUN_LIMITS.spareCopyMs)) {
        const { copy, waiting, changed } = core.store.runs.get(id)!.details;
        // Work that was neither applied nor discarded stays.
        if (this.#processes.has(id) || (copy && waiting?.files !== 0)) continue;
        if (copy) await this.#agents.removeCopy(id);
        if (changed <= earliestNow() - RUN_LIMITS.keptMs && !this.#processes.has(id))
          await this.removeWhenOver(id);
      }
    } catch (error) {
      core.log.error({ err: error }, 'old runs could not be removed');
    }
  }
}
