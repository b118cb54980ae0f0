import { OWNER, type Principal, AGENT } from '../../../gate/principal.ts';
import { findMethod, type MethodName } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { RPC_LINE_BYTES } from '../../../protocol/limits.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { BrowserSession, Passkey } from '../../../store/sign-ins.ts';
import { CONTROL_PROTOCOL } from '../../../system/remote-control.ts';
import type { Dispatch } from '../dispatch.ts';
import { answerRpc, lineOf, serveConnection } from '../json-rpc.ts';
import { proveOwner, requireWorksRemotely, Session } from '../session.ts';
import { findToken } from '../tokens.ts';
import { type Exchange, readBody, credentialOf, type Route } from './exchange.ts';
import { isTouchFor, type IntendedCall } from './passkeys.ts';
import { requireSession, type Guesses } from './sessions.ts';

const FIRST_ENROLMENT_MS = 10 * MINUTE;
/** These only tighten, or raise a card. */
const GRANT_NOTHING: string[] = [
  'passkeys.request',
  'deny',
  'pause',
  'runs.stop',
  'tools.disable',
  'triggers.pause',
  'devices.revoke',
  'tokens.revoke',
] satisfies MethodName[];

/** A new method needs a touch unless it is a read. A read that sends something to a peer needs one too. */
function needsTouch({ method: name, params }: IntendedCall): boolean {
  const method = findMethod(name);
  if (!method || GRANT_NOTHING.includes(name)) return false;
  if (!method.isRead) return true;
  const reachesOut = (params as { peer?: unknown } | null)?.peer !== 'self';
  return method.target !== undefined && name !== 'list' && reachesOut;
}

/** Pairing took a touch or a terminal, and a new phone has nothing to touch yet. */
function mayEnrolItsFirst(session: BrowserSession, passkeys: Passkey[]): boolean {
  const isNew = session.openedWith === 'pairing' && Date.now() < session.created + FIRST_ENROLMENT_MS;
  return isNew && !passkeys.some((passkey) => passkey.session === session.id);
}

/** One passkey, for any host name, binds every browser session. Otherwise 127.0.0.1 would be a way round it. */
async function requireTouch(exchange: Exchange, call: IntendedCall): Promise<void> {
  const { core, request, origin } = exchange;
  const { passkeys, audit } = core.store;
  const [session, enrolled] = [requireSession(exchange), passkeys.all()];
  if (enrolled.length === 0 || !needsTouch(call)) return;
  if (call.method === 'passkeys.add' && mayEnrolItsFirst(session, enrolled)) return;
  if (passkeys.forOrigin(origin).length === 0)
    throw new NuncioError(
      'owner-only',
      `This needs a passkey, and none is enrolled for ${new URL(origin).hostname}.`,
      `Enrol one here, and approve it where you have one, at ${enrolled[0]!.host}. See "nuncio passkeys".`,
    );
  const assertion = request.headers['x-nuncio-touch'];
  if (typeof assertion !== 'string') throw new NuncioError('touch-required');
  if (await isTouchFor(core, session, call, assertion)) return;
  const error = new NuncioError(
    'bad-signature',
    "The passkey's answer is not good for this call.",
    'Try again.',
  );
  audit.note(call.method, { actor: OWNER.id, session: session.id, decision: 'deny', error: error.code });
  throw error;
}

/** A browser holds no key, so it proves the passphrase anew for each call that uses it. That spares no touch. */
async function ownerKeyFor(
  { core, request }: Exchange,
  method: string,
  guesses: Guesses,
): Promise<string | undefined> {
  const ownerKey = request.headers['x-nuncio-owner-key'];
  if (typeof ownerKey !== 'string' || !findMethod(method)?.needsPassphrase) return undefined;
  await guesses.make(() => proveOwner(core, ownerKey));
  return ownerKey;
}

export function callsRoute(guesses: Guesses): Route {
  return async (exchange) => {
    const { core, response } = exchange;
    requireSession(exchange);
    const gone = new AbortController();
    response.on('close', () => gone.abort());
    const call = async (method: string, params: unknown = {}): Promise<unknown> => {
      await requireTouch(exchange, { method, params });
      const ownerKey = await ownerKeyFor(exchange, method, guesses);
      // Again for each call, since the session may end while a body arrives or a batch runs.
      const browser = requireSession(exchange);
      const { dispatch } = core;
      return dispatch({ ...OWNER, browser, ownerKey, signal: gone.signal, dispatch }, method, params);
    };
    const answer = await answerRpc({ call }, await readBody(exchange, RPC_LINE_BYTES));
    if (!answer) return void response.writeHead(204).end();
    const parts = await lineOf(answer);
    response.writeHead(200, { 'content-type': 'application/json' });
    for (const part of parts) response.write(part);
    response.end();
  };
}

function remoteSession({ core }: Exchange, role?: Principal): Session {
  const dispatch: Dispatch = async (caller, name, params) => {
    requireWorksRemotely(name);
    return core.dispatch({ ...caller, isRemote: true, dispatch: core.dispatch }, name, params);
  };
  return new Session(core, dispatch, role);
}

function agentSession(exchange: Exchange): Session {
  const { core, request } = exchange;
  const token = findToken(core, credentialOf(request, 'Bearer'), 'agent');
  if (!token)
    throw new NuncioError('unknown-token', undefined, 'The owner makes one with "nuncio tokens add NAME".');
  const onRevoked = (name: string): void => {
    if (name === token.name) request.socket.destroy();
  };
  core.events.on('token-revoked', onRevoked);
  request.socket.on('close', () => core.events.off('token-revoked', onRevoked));
  return remoteSession(exchange, AGENT);
}

/**
 * Turns the connection into one like the control socket's, which leaves nothing behind when it closes.
 * No page can ask for this upgrade, and a browser's token does not count here, so its passkey still binds it.
 */
export function controlRoute(guesses: Guesses): Route {
  return async (exchange) => {
    const { request, response } = exchange;
    const { socket, headers } = request;
    if (headers.upgrade !== CONTROL_PROTOCOL || headers.origin !== undefined)
      throw new NuncioError(
        'denied',
        'This is for the command line.',
        'A proxy in front of the console must pass the Upgrade and Connection headers on.',
      );
    const ownerKey = credentialOf(request, 'Owner');
    const session = ownerKey ? remoteSession(exchange) : agentSession(exchange);
    if (ownerKey) await guesses.make(() => session.call('session.open', { ownerKey }));
    response.writeHead(101, { connection: 'upgrade', upgrade: CONTROL_PROTOCOL }).flushHeaders();
    serveConnection(socket.setKeepAlive(true, MINUTE), session);
  };
}
