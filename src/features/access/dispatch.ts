import { isAsyncFunction } from 'node:util/types';
import { type Caller, Trial } from '../../gate/call.ts';
import type { Operation, Ruling } from '../../gate/operation.ts';
import type { Parts } from '../../gate/parts.ts';
import { findMethod, type MethodName } from '../../protocol/catalog/catalog.ts';
import type { Method } from '../../protocol/catalog/method.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { parse } from '../../protocol/parse.ts';
import type { Store } from '../../store/store.ts';
import { callCard, type CallCardNeeds, CardRaised, inputForAudit } from './call-card.ts';

type Needs = CallCardNeeds & Pick<Parts, 'gate'>;
type Run<Given, Result> = (core: Given, input: never, caller: Caller) => Result;

interface Implementation<Given> {
  handlers: Record<string, Run<Given, unknown>>;
  conditions: Record<string, Run<Given, boolean | Ruling>>;
}

export type Dispatch = Caller['dispatch'];

/**
 * These commit step by step, and keep each step if a later one fails: it records something outside the store,
 * such as a message that left or a card that began to run, which must not be forgotten or repeated.
 */
const STEPWISE: ReadonlySet<string> = new Set<MethodName>([
  'approve',
  'audit.archive',
  'backup',
  'backups.now',
  'backups.schedule',
  'join',
  'key.rotate',
  'knock',
]);

/** The parts as a handler sees them while it waits: its store refuses every write until `unlock`. */
function withLockedStore<Given extends Needs>(core: Given): { locked: Given; unlock: () => void } {
  let isLocked = true;
  const guard = (table: object): object =>
    new Proxy(table, {
      get(target, key) {
        const member: unknown = Reflect.get(target, key);
        if (typeof member !== 'function') return member;
        return (...values: unknown[]) => {
          const call = (): unknown => member.apply(target, values);
          return isLocked ? core.store.database.readOnly(call) : call();
        };
      },
    });
  const store = Object.fromEntries(Object.entries(core.store).map(([name, table]) => [name, guard(table)]));
  return {
    locked: Object.create(core, { store: { get: () => (isLocked ? store : core.store) } }) as Given,
    unlock: () => (isLocked = false),
  };
}

/** Commits the writes that an async handler returned. */
async function settle({ database }: Store, outcome: unknown): Promise<unknown> {
  if (typeof outcome === 'function') return database.transaction(() => outcome());
  if (!(outcome instanceof Trial)) return outcome;
  const undo = database.transaction(outcome.change);
  try {
    return await outcome.apply();
  } catch (error) {
    database.transaction(undo);
    await outcome.apply().catch(() => {});
    throw error;
  }
}

/** A call of the catalog, by the owner or an agent. One that fails keeps none of its writes. */
export const controlCall =
  <Given extends Needs>(
    core: Given,
    { handlers, conditions }: Implementation<Given>,
  ): Operation<{ caller: Caller; name: string; method: Method; params: unknown }, unknown> =>
  (attempt, { caller, name, method, params }) => {
    const { peers } = core.store;
    const handler = handlers[name]!;
    let input: Record<string, unknown> = {};
    let result: unknown;
    let audited: { peer?: string | undefined; input: typeof input } = { input };

    /** Before the call, which may rename the peer. Redaction would take a peer's id for a secret. */
    function withPeersNamed(): typeof audited {
      const { peer } = input;
      const named = Object.entries(input).map(([key, value]) => [
        key,
        (typeof value === 'string' && peers.get(value)?.name) || value,
      ]);
      return {
        peer: typeof peer === 'string' ? (peers.get(peer) ?? peers.named(peer))?.id : undefined,
        input: Object.fromEntries(named),
      };
    }

    function decide(): Ruling {
      input = parse(method.input, params ?? {}, 'invalid-input');
      audited = withPeersNamed();
      const rules = [caller.onBehalfOf ? `approved:${caller.onBehalfOf}` : `default:${caller.kind}`];
      const whilePaused = method.startsWork && 'deny';
      const mayGoAhead =
        caller.kind === 'owner' ||
        method.agents === 'allowed' ||
        conditions[name]?.(core, input as never, caller);
      if (typeof mayGoAhead === 'object') return mayGoAhead;
      if (mayGoAhead || method.agents !== 'refused')
        return { verdict: mayGoAhead ? 'allow' : 'approval-required', rules, whilePaused };
      throw new NuncioError(
        'owner-only',
        undefined,
        'The owner proves it at the prompt, or with NUNCIO_PASSPHRASE_FILE. An agent asks the owner.',
      );
    }

    async function actAfterRecord(): Promise<void> {
      if (method.isRead) return void (result = await handler(core, input as never, caller));
      const { locked, unlock } = withLockedStore(core);
      const outcome = await handler(STEPWISE.has(name) ? core : locked, input as never, caller);
      unlock();
      result = await settle(core.store, outcome);
    }

    return {
      decide,
      askOwner: () => () => ({ type: 'WAITING', raise: callCard(core, caller, name, method, input) }),
      ...(method.isRead || isAsyncFunction(handler)
        ? { actAfterRecord }
        : { act: () => (result = handler(core, input as never, caller)) }),
      result: () => result,
      entry(ending) {
        const { card, error } = attempt;
        if (method.isRead && !card && error?.code !== 'owner-only' && error?.code !== 'invalid-path')
          return undefined;
        const { path } = input;
        return {
          kind: 'act',
          intent: name,
          ...(caller.browser && { session: caller.browser.id }),
          ...(card && { rule: `card:${card.id}` }),
          peer: audited.peer ?? null,
          resources: typeof path === 'string' && !path.startsWith('/') ? [path] : [],
          responseType: error ? 'error' : ending === 'pending' ? ending : null,
          asked: inputForAudit(method, audited.input),
        };
      },
    };
  };

export function createDispatch<Given extends Needs>(
  core: Given,
  implementation: Implementation<Given>,
): Dispatch {
  const operation = controlCall(core, implementation);
  return async (caller, name, params) => {
    const method = findMethod(name);
    if (!method)
      throw new NuncioError(
        'unknown-method',
        `There is no method "${name.slice(0, 80)}".`,
        '"nuncio schema" lists them.',
      );
    const { ending, result, card, error } = await core.gate.run(caller, operation, {
      caller,
      name,
      method,
      params,
    });
    if (ending === 'done') return result;
    if (ending === 'pending') throw new CardRaised(card!);
    throw (
      error ?? new NuncioError('denied', "The owner's rules do not let agents do that.", 'Tell the user.')
    );
  };
}
