import { OWNER } from '../../../gate/principal.ts';
import { findMethod, type MethodName } from '../../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { BrowserSession, Passkey } from '../../../store/sign-ins.ts';
import type { Exchange } from './exchange.ts';
import { isTouchFor, type IntendedCall } from './passkeys.ts';
import { requireSession } from './sessions.ts';

const FIRST_ENROLMENT_MS = 10 * MINUTE;
const ONLY_TIGHTEN: string[] = [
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
  if (!method || ONLY_TIGHTEN.includes(name)) return false;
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
export async function requireTouch(exchange: Exchange, call: IntendedCall): Promise<void> {
  const { core, request, origin } = exchange;
  const { passkeys, audit } = core.store;
  const [session, enrolled] = [requireSession(exchange), passkeys.all()];
  if (enrolled.length === 0 || !needsTouch(call)) return;
  if (call.method === 'passkeys.add' && mayEnrolItsFirst(session, enrolled)) return;
  if (passkeys.forOrigin(origin).length === 0)
    throw new NuncioError(
      'owner-only',
      `This needs a passkey, and none is enrolled for ${new URL(origin).hostname}.`,
      `Use the console at ${enrolled[0]!.host}, or a terminal. A phone can enrol its own in the ten minutes after pairing.`,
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
