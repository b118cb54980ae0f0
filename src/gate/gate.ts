import type { Logger } from 'pino';
import { type ActorRefFrom, createActor, type InspectionEvent } from 'xstate';
import { type RequestEnding, type RequestEvent, requestMachine } from '../machines/request.ts';
import type { Decision } from '../policy/bond-engine.ts';
import { asNuncioError, NuncioError } from '../protocol/errors.ts';
import type { AuditEntry } from '../store/audit.ts';
import type { Store } from '../store/store.ts';
import { whenThereIsTime } from '../system/slices.ts';
import type { Approvals } from './cards.ts';
import type { Floods } from './floods.ts';
import type { Attempt, Operation, Outcome, Ruling, Step, Steps } from './operation.ts';
import { type Principal, STRANGER } from './principal.ts';

interface Needs {
  store: Store;
  log: Logger;
  approvals: Approvals;
  floods: Floods;
  onRecord: (entry: AuditEntry) => void;
}

/** An attempt on its way through the machine. */
interface Passing {
  attempt: Attempt;
  steps: Steps<unknown>;
  drafts: boolean;
  states: string[];
  actor: ActorRefFrom<typeof requestMachine>;
  ended: PromiseWithResolvers<RequestEnding>;
  ruling?: Ruling;
  isRecorded?: true;
}

type Verdicts = Pick<Outcome<unknown>, 'decision' | 'ifResumed'>;

const plain = ({ verdict, rules }: Decision): Decision => ({ verdict, rules });
const refusalFor = ({ code }: NuncioError): Decision => ({ verdict: 'deny', rules: [`limit:${code}`] });

function verdictsOf(decision: Decision, ruling: Ruling | undefined): Verdicts {
  const isPaused = ruling && decision.rules[0] === 'limit:paused';
  return { decision: plain(decision), ifResumed: isPaused ? plain(ruling) : undefined };
}

/** The one way in for peers, agents, triggers and the owner: decide, heed the pause, ask the owner, act, audit. */
export class Gate {
  readonly #needs: Needs;
  readonly #passing = new Set<Passing>();
  readonly #machine: typeof requestMachine;

  constructor(needs: Needs) {
    this.#needs = needs;
    const effect =
      (perform: (passing: Passing) => Promise<RequestEvent | (() => Step)>) =>
      ({ context }: { context: { attempt: unknown } }): void =>
        // The step before may have ended inside a transaction, which must be on disk first.
        needs.store.database.afterCommit(() => this.#drive(context.attempt as Passing, perform));
    const either = (isFound: boolean, type: 'FOUND' | 'DRAFTED'): RequestEvent => ({
      type: isFound ? type : 'NOTHING',
    });
    this.#machine = requestMachine.provide({
      actions: {
        decide: effect(async (passing) => {
          if (passing.steps.look) await passing.steps.look();
          const { verdict, isHidden = false } = this.#decide(passing);
          return { type: 'DECIDED', verdict, isHidden };
        }),
        'ask the owner': effect(async ({ steps }) => steps.askOwner!()),
        act: effect((passing) => this.#act(passing)),
        retrieve: effect(async ({ steps }) => either(await steps.reply!.retrieve(), 'FOUND')),
        draft: effect(async ({ steps }) => either(await steps.reply!.draft(), 'DRAFTED')),
        disclose: effect(
          async ({ steps }) =>
            () =>
              steps.reply!.disclose(),
        ),
      },
    });
  }

  /** Resolves once the request's record is on disk. It rejects only if that cannot be written. */
  run<Input, Result>(
    who: Principal,
    operation: Operation<Input, Result>,
    input: Input,
  ): Promise<Outcome<Result>> {
    return this.#pass(who, operation, input, false);
  }

  /** The same path with its effects off: no card, charge, act or record. */
  explain<Input, Result>(
    who: Principal,
    operation: Operation<Input, Result>,
    input: Input,
  ): Promise<Outcome<Result>> {
    return this.#pass(who, operation, input, true);
  }

  /** Only the first step of `explain`, for the thousands of questions in a matrix or inside a what-if. */
  explainDecision<Input>(
    who: Principal,
    operation: (attempt: Attempt, input: Input) => Pick<Steps<unknown>, 'decide'>,
    input: Input,
  ): Verdicts {
    const attempt: Attempt = { who, isExplained: true, decision: { verdict: 'deny', rules: [] } };
    const asked: Pick<Passing, 'attempt' | 'ruling'> = { attempt };
    try {
      this.#decide(Object.assign(asked, { steps: operation(attempt, input) }));
    } catch (error) {
      if (!(error instanceof NuncioError)) throw error;
      attempt.decision = refusalFor(error);
    }
    return verdictsOf(attempt.decision, asked.ruling);
  }

  /** The state of each request to the vault that is under way. */
  states(): string[] {
    return [...this.#passing].flatMap(({ drafts, states }) => (drafts ? states.slice(-1) : []));
  }

  async #pass<Input, Result>(
    who: Principal,
    operation: Operation<Input, Result>,
    input: Input,
    isExplained: boolean,
  ): Promise<Outcome<Result>> {
    const attempt: Attempt = { who, isExplained, decision: { verdict: 'deny', rules: [] } };
    const steps = operation(attempt, input);
    const states: string[] = [];
    const passing = {
      attempt,
      steps,
      states,
      drafts: !!steps.reply,
      ended: Promise.withResolvers(),
    } as Passing;
    const inspect = (seen: InspectionEvent): void => {
      const state = 'snapshot' in seen && 'value' in seen.snapshot && (seen.snapshot.value as string);
      if (state && state !== states.at(-1)) states.push(state);
    };
    passing.actor = createActor(this.#machine, { input: passing, inspect });
    this.#passing.add(passing);
    passing.actor.start();
    const ending = await passing.ended.promise.finally(() => this.#passing.delete(passing));
    const { decision, card, error } = attempt;
    return {
      result: steps.result(ending),
      ending,
      states,
      card,
      error,
      ...verdictsOf(decision, passing.ruling),
    };
  }

  #decide(passing: Pick<Passing, 'attempt' | 'ruling'> & { steps: Pick<Steps<unknown>, 'decide'> }): Ruling {
    passing.ruling = passing.steps.decide();
    return (passing.attempt.decision = this.#heedPause(passing.ruling));
  }

  #heedPause(ruling: Ruling): Ruling {
    if (!ruling.whilePaused || !this.#needs.store.facts.get('isPaused')) return ruling;
    if (ruling.whilePaused === 'deny')
      throw new NuncioError('paused', undefined, 'The owner ends a pause with "nuncio resume".');
    return { verdict: ruling.whilePaused, rules: ['limit:paused'] };
  }

  async #act(passing: Passing): Promise<RequestEvent | (() => Step)> {
    const { attempt, steps } = passing;
    if (!steps.actAfterRecord || attempt.isExplained)
      return () => ({ type: 'ACTED', write: () => steps.act?.() });
    if (steps.entry('done'))
      await this.#needs.store.database.groupCommit(() => {
        this.#heedPause(passing.ruling!);
        this.#record(passing, 'done');
      });
    passing.isRecorded = true;
    await steps.actAfterRecord();
    return { type: 'ACTED' };
  }

  /** Performs a state's effect, and tells the machine what came of it. Any error denies. */
  #drive(passing: Passing, perform: (passing: Passing) => Promise<RequestEvent | (() => Step)>): void {
    const { database } = this.#needs.store;
    // Not inside the machine's own step, which inspection has yet to see.
    Promise.resolve()
      .then(() => whenThereIsTime(() => perform(passing)))
      .catch((error: unknown) => this.#failure(passing, error))
      .then(async (next) => {
        const hasEnded = (event: RequestEvent): RequestEnding | undefined => {
          passing.actor.send(event);
          const { status, value } = passing.actor.getSnapshot();
          return status === 'done' ? (value as RequestEnding) : undefined;
        };
        const close = (ending: RequestEnding | undefined): RequestEnding | undefined => {
          if (ending) this.#record(passing, ending);
          return ending;
        };
        let ending: RequestEnding | undefined;
        if (passing.attempt.isExplained)
          ending = hasEnded(typeof next === 'function' ? this.#take(passing, next) : next);
        else if (typeof next === 'function')
          ending = await database.groupCommit(() => close(hasEnded(this.#take(passing, next))));
        else {
          ending = hasEnded(next);
          const isKept = ending && !(passing.isRecorded && ending === 'done') && passing.steps.entry(ending);
          if (isKept) await database.groupCommit(() => close(ending));
        }
        if (ending) passing.ended.resolve(ending);
      })
      .catch(passing.ended.reject);
  }

  /** A pause that has begun since the decision counts too. */
  #take(passing: Passing, decideStep: () => Step): RequestEvent {
    const { store, approvals } = this.#needs;
    const { card } = passing.attempt;
    try {
      this.#heedPause(passing.ruling!);
      const { raise, write, ...event } = decideStep();
      if (!passing.attempt.isExplained)
        store.database.transaction(() => {
          if (raise) passing.attempt.card = approvals.raise(raise);
          return write?.();
        });
      return event;
    } catch (error) {
      passing.attempt.card = card;
      return this.#failure(passing, error);
    }
  }

  #failure({ attempt }: Passing, thrown: unknown): RequestEvent {
    attempt.error = asNuncioError(thrown);
    attempt.decision = refusalFor(attempt.error);
    if (attempt.error.code === 'internal')
      this.#needs.log.error({ err: attempt.error.cause }, 'a request failed');
    return { type: 'FAILED' };
  }

  #record({ attempt: { who, decision, error }, steps, states }: Passing, ending: RequestEnding): void {
    const { store, floods, onRecord } = this.#needs;
    steps.close?.();
    const described = steps.entry(ending);
    if (!described) return;
    const entry = {
      actor: who.id,
      decision: decision.verdict,
      rule: decision.rules.join(),
      error: error?.code,
      states,
      ...described,
    };
    store.rules.countHits(decision.rules);
    onRecord(entry);
    if (entry.actor !== STRANGER.id || floods.admits(entry)) store.audit.append(entry);
  }
}
