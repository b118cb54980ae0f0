import { setTimeout } from 'node:timers/promises';
import type { Caller } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { AGENT, agentOfRun, OWNER, type Principal } from '../../gate/principal.ts';
import type { OwnerKey } from '../../identity/passphrase.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { parse } from '../../protocol/parse.ts';
import { SESSION_METHODS } from '../../protocol/rpc.ts';
import { MINUTE, SECOND } from '../../protocol/time.ts';

export type SessionNeeds = Pick<Parts, 'identity' | 'store' | 'floods'>;
type Dispatch = Caller['dispatch'];

const FIRST_DELAY_MS = SECOND / 2;
const LONGEST_DELAY_MS = 8 * SECOND;
const FORGET_FAILURES_MS = 15 * MINUTE;
const FAILURES_AUDITED = 20;

/**
 * The caller does the slow derivation, so each guess costs the guesser, and the owner never queues behind one.
 * Only a wrong key is made to wait.
 */
export async function proveOwner(
  { identity, store, floods }: SessionNeeds,
  ownerKey: OwnerKey,
): Promise<void> {
  try {
    identity.checkOwner(ownerKey);
  } catch (error) {
    const before = store.facts.get('wrongPassphrases');
    const count = before && before.at > Date.now() - FORGET_FAILURES_MS ? before.count + 1 : 1;
    store.facts.set('wrongPassphrases', { count, at: Date.now() });
    if (count > FAILURES_AUDITED) floods.count(null, 'wrong-passphrase', 1);
    else store.audit.note('session.open', { actor: AGENT.id, decision: 'deny', error: 'wrong-passphrase' });
    await setTimeout(Math.min(LONGEST_DELAY_MS, FIRST_DELAY_MS * 2 ** (count - 1)));
    throw error;
  }
}

/** One connection's role. It is fixed by the first call, and after that can only go down. */
export class Session {
  readonly #core: SessionNeeds;
  readonly #dispatch: Dispatch;
  readonly #gone = new AbortController();
  #role: Principal | undefined;
  #ownerKey: OwnerKey | undefined;
  #saltAtOpening: string | undefined;
  #opening: Promise<unknown> | undefined;

  /** `role` fixes the connection to one agent from the start. */
  constructor(core: SessionNeeds, dispatch: Dispatch, role?: Principal) {
    this.#core = core;
    this.#dispatch = dispatch;
    this.#role = role;
  }

  async call(method: string, params: unknown = {}): Promise<unknown> {
    if (method === 'session.salt' || method === 'session.open') {
      if (this.#role) throw new NuncioError('owner-only', 'A connection cannot raise its role.');
      if (method === 'session.salt') return { salt: this.#core.identity.salt };
      const opened = this.#open(params);
      this.#opening = opened.catch(() => {});
      return opened;
    }
    this.#role ??= AGENT;
    // A call sent straight behind the opening must not overtake it, or a lowering would be undone.
    await this.#opening;
    if (method === 'session.lower') return this.#lower(params);
    // A changed passphrase ends the sessions that the old one opened.
    const { identity } = this.#core;
    if (this.#ownerKey && identity.salt !== this.#saltAtOpening) identity.checkOwner(this.#ownerKey);
    return this.#dispatch(
      { ...this.#role, ownerKey: this.#ownerKey, signal: this.#gone.signal, dispatch: this.#dispatch },
      method,
      params,
    );
  }

  close(): void {
    this.#gone.abort();
  }

  async #open(params: unknown): Promise<{ role: string }> {
    const { ownerKey } = parse(SESSION_METHODS['session.open'].input, params, 'invalid-input');
    // One guess for each connection.
    this.#role = AGENT;
    this.#saltAtOpening = this.#core.identity.salt;
    await proveOwner(this.#core, ownerKey);
    this.#role = OWNER;
    this.#ownerKey = ownerKey;
    return { role: OWNER.id };
  }

  #lower(params: unknown): { role: string } {
    const { run } = parse(SESSION_METHODS['session.lower'].input, params, 'invalid-input');
    const role = run ? agentOfRun(run) : this.#role === OWNER ? AGENT : this.#role!;
    if (this.#role !== OWNER && role.id !== this.#role!.id)
      throw new NuncioError('denied', 'An agent speaks only for its own run.');
    this.#role = role;
    this.#ownerKey = undefined;
    return { role: role.id };
  }
}

/** The node would take their paths for its own. */
const NEED_THE_CALLERS_FILES = new Map([
  [
    'workspaces.add',
    'Workspaces need a node that runs beside them. Without one, each file and command asks.',
  ],
  ['setup.undo', 'Use "nuncio setup AGENT --undo".'],
  ['backup', 'Run it beside the node, such as with "docker compose exec".'],
]);

export function requireWorksRemotely(method: string): void {
  const hint = NEED_THE_CALLERS_FILES.get(method);
  if (hint)
    throw new NuncioError('denied', "Through NUNCIO_URL the node cannot see this machine's files.", hint);
}
