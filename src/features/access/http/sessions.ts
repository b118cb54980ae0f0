import { hash, randomBytes } from 'node:crypto';
import type { Parts } from '../../../gate/parts.ts';
import { OWNER } from '../../../gate/principal.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { DAY } from '../../../protocol/time.ts';
import type { BrowserSession } from '../../../store/sign-ins.ts';
import { newId } from '../../../system/random-id.ts';
import { credentialOf, type Exchange } from './exchange.ts';

type Needs = Pick<Parts, 'store' | 'events' | 'identity'>;

const LIFETIME_MS = { passphrase: 7 * DAY, pairing: 30 * DAY };

export const liveSessions = ({ store, identity }: Needs): BrowserSession[] =>
  store.browserSessions.live(identity.salt);

export const isLive = (core: Needs, id: string | undefined): boolean =>
  liveSessions(core).some((session) => session.id === id);

/** Returns the token, which is not kept. */
export function openSession(
  { core, origin }: Exchange,
  name: string,
  openedWith: BrowserSession['openedWith'],
): string {
  const { store, identity } = core;
  const [id, token, created] = [newId(4), randomBytes(32).toString('base64url'), Date.now()];
  store.database.transaction(() => {
    const asked = { name, origin, openedWith };
    store.audit.note('session.open', { actor: OWNER.id, session: id, asked });
    store.browserSessions.add({
      ...asked,
      id,
      tokenHash: hash('sha256', token),
      salt: identity.salt,
      created,
      expires: created + LIFETIME_MS[openedWith],
    });
  });
  return token;
}

export function endSession({ store, events }: Needs, id: string): void {
  store.browserSessions.remove(id);
  store.database.afterCommit(() => events.emit('signed-out', id));
}

/** Only the header counts. A cookie goes to every port of a host, so it never stands for the owner. */
export function findSession({ core, request, origin }: Exchange): BrowserSession | undefined {
  const tokenHash = hash('sha256', credentialOf(request, 'Bearer'));
  return liveSessions(core).find((each) => each.tokenHash === tokenHash && each.origin === origin);
}

export function requireSession(exchange: Exchange): BrowserSession {
  const session = findSession(exchange);
  if (!session) throw new NuncioError('signed-out');
  return session;
}
