import type { Core } from '../actors/core.ts';
import { OWNER } from '../actors/standing.ts';
import { findMethod } from '../protocol/catalog/catalog.ts';
import type { Method } from '../protocol/catalog/method.ts';
import { asNuncioError, NuncioError } from '../protocol/errors.ts';
import { parse } from '../protocol/parse.ts';
import type { AuditEntry } from '../store/audit.ts';
import { act, type Run } from './acts.ts';
import { CardRaised, inputForAudit, raiseCallCard } from './call-card.ts';
import type { Caller } from './call.ts';

export interface Implementation {
  handlers: Record<string, Run<unknown>>;
  conditions: Record<string, Run<boolean>>;
}

export type Dispatch = Caller['dispatch'];

/** The one gate for local callers: parse, decide, then either raise a card or audit and act. */
export function createDispatch(core: Core, { handlers, conditions }: Implementation): Dispatch {
  const { audit, database, peers } = core.store;

  function mayGoAhead(caller: Caller, name: string, method: Method, input: unknown): boolean {
    if (caller.id === OWNER || method.agents === 'allowed') return true;
    if (conditions[name]?.(core, input as never, caller)) return true;
    if (method.agents === 'refused') {
      throw new NuncioError(
        'owner-only',
        undefined,
        'The owner proves it at the prompt, or with NUNCIO_PASSPHRASE_FILE. An agent asks the owner.',
      );
    }
    return false;
  }

  function entryFor(
    caller: Caller,
    name: string,
    method: Method,
    input: Record<string, unknown>,
  ): Omit<AuditEntry, 'decision'> {
    const { peer, path } = input;
    return {
      kind: 'act',
      actor: caller.id,
      ...(caller.browser && { session: caller.browser.id }),
      intent: name,
      rule: caller.onBehalfOf ? `approved:${caller.onBehalfOf}` : null,
      peer: typeof peer === 'string' ? ((peers.get(peer) ?? peers.named(peer))?.id ?? null) : null,
      resources: typeof path === 'string' && !path.startsWith('/') ? [path] : [],
      asked: inputForAudit(method, input),
    };
  }

  return async (caller, name, params) => {
    const method = findMethod(name);
    if (!method)
      throw new NuncioError(
        'unknown-method',
        `There is no method "${name.slice(0, 80)}".`,
        '"nuncio schema" lists them.',
      );
    let input: Record<string, unknown> = {};
    let card;
    try {
      input = parse(method.input, params ?? {}, 'invalid-input');
      if (mayGoAhead(caller, name, method, input)) {
        const handler = handlers[name]!;
        if (method.isRead) return await handler(core, input as never, caller);
        const record = (): void =>
          audit.append({ ...entryFor(caller, name, method, input), decision: 'allow' });
        return await act(core, name, handler, { input, caller, record });
      }
      card = database.transaction(() => {
        const raised = raiseCallCard(core, caller.id, name, method, input);
        audit.append({
          ...entryFor(caller, name, method, input),
          decision: 'approval-required',
          rule: `card:${raised.id}`,
          responseType: 'pending',
        });
        return raised;
      });
    } catch (thrown) {
      const error = asNuncioError(thrown);
      if (error.code === 'internal') core.log.error({ err: error.cause, method: name }, 'a call failed');
      if (!method.isRead || error.code === 'owner-only' || error.code === 'invalid-path') {
        audit.append({
          ...entryFor(caller, name, method, input),
          decision: 'deny',
          responseType: 'error',
          error: error.code,
        });
      }
      throw error;
    }
    throw new CardRaised(card);
  };
}
