import { isAsyncFunction } from 'node:util/types';
import type { Core } from '../actors/core.ts';
import type { MethodName } from '../protocol/catalog/catalog.ts';
import type { Store } from '../store/store.ts';
import { Trial, type Caller } from './call.ts';

export type Run<Result> = (core: Core, input: never, caller: Caller) => Result;

/**
 * These commit step by step, and keep each step if a later one fails: it records something outside the store,
 * such as a message that left or a card that began to run, which must not be forgotten or repeated.
 */
const STEPWISE: ReadonlySet<string> = new Set<MethodName>([
  'approve',
  'audit.archive',
  'backup',
  'join',
  'key.rotate',
  'knock',
]);

/** The Core as a handler sees it while it waits: its store refuses every write until `unlock`. */
function withLockedStore(core: Core): { locked: Core; unlock: () => void } {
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
    locked: Object.create(core, { store: { value: store as Store } }) as Core,
    unlock: () => (isLocked = false),
  };
}

async function settle({ store: { database } }: Core, outcome: unknown): Promise<unknown> {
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

/** Runs the handler of a method that changes something, so that a call which fails keeps none of its writes. */
export async function act(
  core: Core,
  name: string,
  handler: Run<unknown>,
  { input, caller, record }: { input: unknown; caller: Caller; record: () => void },
): Promise<unknown> {
  if (!isAsyncFunction(handler))
    return core.store.database.transaction(() => {
      record();
      return handler(core, input as never, caller);
    });
  // No rollback undoes an effect outside the store, so the record is on disk first.
  record();
  const { locked, unlock } = withLockedStore(core);
  const outcome = await handler(STEPWISE.has(name) ? core : locked, input as never, caller);
  unlock();
  return settle(core, outcome);
}
