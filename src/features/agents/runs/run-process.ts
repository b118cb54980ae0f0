import { mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setImmediate, setTimeout as sleep } from 'node:timers/promises';
import {
  client,
  methods,
  RequestError,
  type ClientConnection,
  type RequestPermissionRequest,
  type RequestPermissionResponse,
  type SessionUpdate,
} from '@agentclientprotocol/sdk';
import type { Ending, MoveRun } from '../../../actors/runs.ts';
import type { Parts } from '../../../gate/parts.ts';
import { type Principal, agentOfRun } from '../../../gate/principal.ts';
import type { CopyLayout } from '../../../protocol/copies.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { RUN_LIMITS, type RunState } from '../../../protocol/runs.ts';
import { SECOND } from '../../../protocol/time.ts';
import type { Run } from '../../../store/runs.ts';
import { secretsOf } from '../../../store/secrets.ts';
import { listenForControl } from '../../access/json-rpc.ts';
import type { Session } from '../../access/session.ts';
import { credentialName } from '../presets.ts';
import { firstExcess, type Watched } from '../sandbox/limits.ts';
import { hostObjections } from '../sandbox/network-cards.ts';
import { Ports } from '../sandbox/ports.ts';
import { startAgent } from '../sandbox/start.ts';
import { noteChanges } from './changes.ts';
import { openSession, messageStream } from './connection.ts';
import { makeCopy } from './copies.ts';
import { offerChanges } from './offers.ts';
import { choose, judgeCall, AnnouncedCalls } from './tool-actions.ts';
import { Transcript } from './transcript.ts';

export type RunNeeds = Parts & { newSession(role: Principal): Session };

const COMPLAINT_CHARACTERS = 2000;
export const TRIED = 'It started in its sandbox and opened a session.';

export const socketFolderOf = ({ home }: RunNeeds, run: string): string => join(home.run, 'runs', run);

/** One process of a run, from the making of its sandbox until nothing of it is left. */
export class RunProcess {
  readonly gone: Promise<void>;
  readonly #core: RunNeeds;
  readonly #run: Run;
  readonly #move: MoveRun;
  readonly #transcript: Transcript;
  readonly #calls = new AnnouncedCalls();
  readonly #over = new AbortController();
  readonly #queue: string[] = [];
  readonly #isTrial: boolean;
  #wake: (() => void) | undefined;
  #timer: NodeJS.Timeout | undefined;
  #ports: Ports | undefined;
  #permissions = 0;
  #complaint = '';

  constructor(core: RunNeeds, run: Run, prompt: string | undefined, move: MoveRun) {
    this.#core = core;
    this.#run = run;
    this.#move = move;
    this.#isTrial = prompt === undefined;
    this.#transcript = new Transcript(core, run.id);
    if (prompt !== undefined) this.send(prompt);
    this.gone = this.#live().catch((error: unknown) => {
      core.log.error({ err: error, run: run.id }, 'a run did not end cleanly');
    });
  }

  readonly #logFailure = (error: unknown): void =>
    this.#core.log.error({ err: error, run: this.#run.id }, 'a run could not be watched');

  get isEnding(): boolean {
    return this.#over.signal.aborted;
  }

  send(text: string): void {
    if (this.isEnding || this.#isTrial)
      throw new NuncioError('busy', 'The run is just ending. Retry shortly.');
    if (this.#queue.length >= RUN_LIMITS.queuedTexts)
      throw new NuncioError('busy', `${RUN_LIMITS.queuedTexts} texts wait for this run already.`);
    this.#transcript.expect(text);
    this.#queue.push(text);
    if (this.#state === 'idle') this.#move('PROMPT');
    this.#wake?.();
  }

  noteCard(id: string): void {
    this.#transcript.add('card', id);
  }

  /** The first ending counts. From here on nothing that the agent asks for is granted. */
  finish(ending: Ending, why: string): void {
    if (this.#over.signal.aborted) return;
    this.#over.abort();
    clearTimeout(this.#timer);
    this.#wake?.();
    try {
      this.#recordEnding(ending, why);
    } catch (error) {
      this.#core.log.error({ err: error, run: this.#run.id }, "a run's end could not be recorded yet");
      this.#recordEndingLater(ending, why);
    }
  }

  #recordEnding(ending: Ending, why: string): void {
    this.#transcript.endMessage();
    this.#move(ending, this.#transcript.storable(why));
  }

  /** The disk may be full. A run that has moved on by the time there is room is left alone. */
  #recordEndingLater(ending: Ending, why: string): void {
    const { store, retries } = this.#core;
    const lastChange = (): number | undefined => store.runs.get(this.#run.id)?.details.changed;
    const changed = lastChange();
    retries.add(`end ${this.#run.id}`, async () => {
      if (lastChange() !== changed) return false;
      this.#recordEnding(ending, why);
      return false;
    });
  }

  get #state(): RunState {
    return this.#core.store.runs.get(this.#run.id)!.state;
  }

  async #live(): Promise<void> {
    // The caller's transaction commits first, so that no process exists without its row.
    await setImmediate();
    await using parts = new AsyncDisposableStack();
    if (!this.#isTrial) parts.defer(() => this.#offerChanges());
    // Its control socket outlives its end by a moment, in which it can raise a card.
    parts.defer(() =>
      this.#core.approvals.withdrawAll(agentOfRun(this.#run.id).id, 'Its run is over.', 'changes'),
    );
    try {
      this.#over.signal.throwIfAborted();
      const { runs } = this.#core.store;
      const copy =
        runs.get(this.#run.id)!.details.copy ?? (await makeCopy(this.#core, this.#run, this.#over.signal));
      runs.note(this.#run.id, { copy });
      this.#over.signal.throwIfAborted();
      this.#allow(RUN_LIMITS.startMs, 'FAIL', 'The agent did not open a session in time.');
      await this.#converse(await this.#start(parts, copy));
    } catch (error) {
      this.#fail(this.#explain(error));
    }
  }

  /** Between turns, no work is cut short. */
  #fail(why: string): void {
    this.finish(this.#state === 'idle' ? 'END' : 'FAIL', why);
  }

  /** A run that cannot be watched ends too. One whose processes have just gone is ended by its connection, which knows why. */
  async #holdToLimits(watched: Watched): Promise<void> {
    const note = (text: string): void => this.#transcript.add('refusal', text);
    const why = await firstExcess(this.#core.store.settings, watched, this.#over.signal, note).catch(
      async (error: unknown) => {
        await sleep(SECOND);
        return `Its use of the machine could not be watched: ${(error as Error).message}`;
      },
    );
    if (!this.isEnding) this.#fail(why);
  }

  async #start(parts: AsyncDisposableStack, copy: CopyLayout): Promise<ClientConnection> {
    const core = this.#core;
    const { id, agent, workspace, details } = this.#run;
    const folder = socketFolderOf(core, id);
    mkdirSync(folder, { recursive: true });
    const controlSocket = join(folder, 'control.sock');
    parts.defer(
      await listenForControl(controlSocket, () => core.newSession(agentOfRun(id)), RUN_LIMITS.connections),
    );
    this.#transcript.hide(await secretsOf(core.home).get(credentialName(agent)));
    const sandbox = await startAgent(core, {
      run: id,
      agent,
      workspace,
      controlSocket,
      copy,
      searchPath: details.searchPath,
      objection: hostObjections(core, this.#run, this.#over.signal),
    });
    parts.defer(() => sandbox.stop());
    this.#over.signal.throwIfAborted();
    this.#holdToLimits(sandbox).catch(this.#logFailure);
    this.#ports = new Ports(core, this.#run, sandbox, this.#over.signal);
    sandbox.stderr.setEncoding('utf8').on('data', (text: string) => {
      this.#complaint += text.slice(0, RUN_LIMITS.entryCharacters - this.#complaint.length);
    });
    const connection = client({ name: 'nuncio' })
      .onNotification(methods.client.session.update, ({ params }) => this.#hear(params.update))
      .onRequest(methods.client.session.requestPermission, ({ params, signal }) =>
        this.#decide(params, signal),
      )
      .connect(messageStream(sandbox.stdin, sandbox.stdout));
    this.#over.signal.addEventListener('abort', () => connection.close());
    connection.signal.addEventListener('abort', () => this.#wake?.());
    return connection;
  }

  /** Unless it is only tried, it ends by throwing, when the connection does. */
  async #converse(connection: ClientConnection): Promise<void> {
    const core = this.#core;
    const { id, workspace, details } = this.#run;
    const { sessionId, isLoadable } = await openSession(connection, workspace, details.session);
    if (this.#isTrial) return this.finish('STOP', TRIED);
    if (isLoadable) core.store.runs.note(id, { session: sessionId });
    await this.#ports!.watch(this.#logFailure);
    for (;;) {
      connection.signal.throwIfAborted();
      const text = this.#queue.shift();
      if (text === undefined) {
        await new Promise<void>((resolve) => (this.#wake = resolve));
        continue;
      }
      this.#move('PROMPT');
      noteChanges(core, id, undefined);
      this.#transcript.deliver(text);
      this.#expectSpeech();
      const { stopReason } = await connection.agent.request(methods.agent.session.prompt, {
        sessionId,
        prompt: [{ type: 'text', text }],
      });
      connection.signal.throwIfAborted();
      this.#transcript.endMessage();
      if (this.#queue.length === 0) await this.#ports!.look(true).catch(this.#logFailure);
      if (this.#queue.length === 0) await this.#offerChanges();
      connection.signal.throwIfAborted();
      if (this.#queue.length > 0) continue;
      const note = stopReason === 'end_turn' ? undefined : `The turn ended with: ${stopReason}`;
      this.#move('ANSWER', note && this.#transcript.storable(note));
      this.#rest(RUN_LIMITS.servingMs);
    }
  }

  /** A server that the owner may be looking at keeps the process for longer. */
  #rest(longest: number): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => {
      if (this.#ports!.isServing && longest > RUN_LIMITS.idleMs) this.#rest(longest - RUN_LIMITS.idleMs);
      else this.finish('END', 'It was idle, so its process was ended.');
    }, RUN_LIMITS.idleMs);
  }

  async #offerChanges(): Promise<void> {
    await offerChanges(this.#core, this.#run.id).catch((error: unknown) => {
      this.#transcript.add('refusal', `Its changes cannot be shown. ${this.#explain(error)}`);
    });
  }

  /** Outside a turn, updates are the replay of a loaded session, or noise. */
  #hear(update: SessionUpdate): void {
    if (this.#over.signal.aborted || this.#state !== 'working') return;
    this.#expectSpeech();
    if (update.sessionUpdate === 'agent_message_chunk' && update.content.type === 'text')
      this.#transcript.hear(update.content.text);
    if (update.sessionUpdate === 'tool_call') this.#transcript.add('tool', update.title);
    if (update.sessionUpdate === 'tool_call' || update.sessionUpdate === 'tool_call_update')
      this.#calls.merge(update);
  }

  async #decide(
    request: RequestPermissionRequest,
    cancelled: AbortSignal,
  ): Promise<RequestPermissionResponse> {
    const signal = AbortSignal.any([cancelled, this.#over.signal]);
    if (signal.aborted || this.#state !== 'working' || this.#permissions >= RUN_LIMITS.permissionsAtOnce)
      return choose(request.options, false);
    this.#transcript.endMessage();
    this.#permissions += 1;
    clearTimeout(this.#timer);
    const verdict = await judgeCall(this.#core, this.#run, this.#calls.merge(request.toolCall), signal);
    this.#permissions -= 1;
    if (this.#over.signal.aborted) return choose(request.options, false);
    if (this.#state === 'working') this.#expectSpeech();
    if (verdict.decision !== 'allow') this.#transcript.add('refusal', verdict.reason);
    return choose(request.options, verdict.decision === 'allow');
  }

  /** Time spent waiting for the owner is not the agent's silence. */
  #expectSpeech(): void {
    if (this.#permissions > 0) clearTimeout(this.#timer);
    else this.#allow(RUN_LIMITS.silenceMs, 'FAIL', 'The agent was silent for too long.');
  }

  #allow(milliseconds: number, ending: Ending, why: string): void {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.finish(ending, why), milliseconds);
  }

  #explain(error: unknown): string {
    if (error instanceof NuncioError) return [error.message, error.hint].join(' ').trim();
    if (error instanceof RequestError)
      return `The agent answered with an error: ${error.message} ${JSON.stringify(error.data) ?? ''}`.trim();
    const complaint = this.#transcript.storable(this.#complaint).slice(-COMPLAINT_CHARACTERS);
    return `The agent's process has ended.\n${complaint}`.trim();
  }
}
