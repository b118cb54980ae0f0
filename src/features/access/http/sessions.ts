import { hash, randomBytes } from 'node:crypto';
import * as z from 'zod';
import { type Parts, running } from '../../../gate/parts.ts';
import { OWNER } from '../../../gate/principal.ts';
import { NuncioError, invalidInput } from '../../../protocol/errors.ts';
import { SESSION_METHODS } from '../../../protocol/rpc.ts';
import { DAY, MINUTE } from '../../../protocol/time.ts';
import type { BrowserSession } from '../../../store/sign-ins.ts';
import { newId } from '../../../system/random-id.ts';
import { proveOwner } from '../session.ts';
import { credentialOf, type Exchange, readJson, sendJson, type Route, type Access } from './exchange.ts';

type Needs = Pick<Parts, 'store' | 'events' | 'identity'>;

const LIFETIME_MS = { passphrase: 7 * DAY, pairing: 30 * DAY };

export const liveSessions = ({ store, identity }: Needs): BrowserSession[] =>
  store.browserSessions.live(identity.salt);

export const isLive = (core: Needs, id: string | undefined): boolean =>
  liveSessions(core).some((session) => session.id === id);

/** Returns the token, which is not kept. */
function openSession(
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

const LOGINS_IN_FLIGHT = 16;

const deviceName = z.string().min(1).max(60).default('A browser');
const login = SESSION_METHODS['session.open'].input.extend({ name: deviceName });

/** A wrong key holds its place for as long as it is made to wait, which bounds the rate of guesses. */
export class Guesses {
  #inFlight = 0;

  async make(prove: () => Promise<unknown>): Promise<void> {
    if (this.#inFlight >= LOGINS_IN_FLIGHT)
      throw new NuncioError('busy', 'Too many wrong passphrases are being tried.', 'Try again shortly.');
    this.#inFlight += 1;
    await prove().finally(() => (this.#inFlight -= 1));
  }
}

export function loginRoute(guesses: Guesses): Route {
  return async (exchange) => {
    const { ownerKey, name } = await readJson(exchange, login);
    await guesses.make(() => proveOwner(exchange.core, ownerKey));
    sendJson(exchange.response, { token: openSession(exchange, name, 'passphrase') });
  };
}

export function logout(exchange: Exchange): void {
  endSession(exchange.core, requireSession(exchange).id);
  sendJson(exchange.response, {});
}

const PAIRING_MS = 5 * MINUTE;

const redemption = z.strictObject({ code: z.string().max(100), name: deviceName });

/** A code works only at the address that it was made for, and ends with the passphrase. */
const subjectFor = ({ identity }: Access, origin: string): string => `${origin} ${identity.salt}`;

export function issuePairing(core: Access): { url: string; expires: number } {
  const { settings, tickets } = core.store;
  const origin = URL.parse(settings.get('console.publicUrl'))?.origin;
  if (!origin) {
    const { port } = new URL(running(core).consoleServer.url!);
    throw invalidInput(
      'A phone needs an HTTPS name for the console, and none is set.',
      `Get one with Tailscale ("tailscale serve --bg ${port}") or a reverse proxy to port ${port} that passes the Host header on. Then run "nuncio config set console.publicUrl https://NAME".`,
    );
  }
  const expires = Date.now() + PAIRING_MS;
  tickets.dropAll('pairing');
  // A browser sends no fragment, so the code stays out of a proxy's log.
  return { url: `${origin}/#pair=${tickets.issue('pairing', subjectFor(core, origin), expires)}`, expires };
}

export async function redeemPairing(exchange: Exchange): Promise<void> {
  const { core, origin, response } = exchange;
  const { code, name } = await readJson(exchange, redemption);
  if (!core.store.tickets.spend('pairing', code, subjectFor(core, origin)))
    throw new NuncioError(
      'denied',
      'This code has been used or has expired.',
      'Make another with "nuncio pair".',
    );
  sendJson(response, { token: openSession(exchange, name, 'pairing') });
}
