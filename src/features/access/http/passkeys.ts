import { hash } from 'node:crypto';
import { isIP } from 'node:net';
import type { AuthenticationResponseJSON, RegistrationResponseJSON } from '@simplewebauthn/server';
import * as z from 'zod';
import type { Parts } from '../../../gate/parts.ts';
import { NuncioError, invalidInput } from '../../../protocol/errors.ts';
import { RPC_LINE_BYTES } from '../../../protocol/limits.ts';
import { MINUTE } from '../../../protocol/time.ts';
import type { BrowserSession, Passkey } from '../../../store/sign-ins.ts';
import { newId } from '../../../system/random-id.ts';
import { readJson, sendJson, type Exchange } from './exchange.ts';
import { requireSession } from './sessions.ts';

const CHALLENGE_MS = 2 * MINUTE;

const intendedCall = z.strictObject({ method: z.string(), params: z.unknown().default({}) });
export type IntendedCall = z.output<typeof intendedCall>;

/** Most nodes never need it, so it is not loaded at the start. */
const webAuthn = (): Promise<typeof import('@simplewebauthn/server')> => import('@simplewebauthn/server');

const bindingOf = (session: BrowserSession, { method, params }: IntendedCall): string =>
  hash('sha256', JSON.stringify([session.id, method, params]));

function challengeFor(
  { store }: Parts,
  purpose: 'enrolment' | 'touch',
  subject: string,
): Uint8Array<ArrayBuffer> {
  return Buffer.from(store.tickets.issue(purpose, subject, Date.now() + CHALLENGE_MS), 'base64url');
}

const credentialsAt = ({ store }: Parts, origin: string): { id: string }[] =>
  store.passkeys.forOrigin(origin).map(({ credential }) => ({ id: credential }));

export async function offerEnrolment(exchange: Exchange): Promise<void> {
  const { core, origin, response } = exchange;
  const session = requireSession(exchange);
  const { hostname } = new URL(origin);
  if (isIP(hostname) || hostname.startsWith('['))
    throw invalidInput('A passkey needs a host name.', 'Open the console at localhost.');
  const { generateRegistrationOptions } = await webAuthn();
  const options = await generateRegistrationOptions({
    rpName: 'Nuncio',
    rpID: hostname,
    userName: core.store.settings.get('name'),
    challenge: challengeFor(core, 'enrolment', session.id),
    timeout: CHALLENGE_MS,
    excludeCredentials: credentialsAt(core, origin),
  });
  sendJson(response, options);
}

/** Resolves with the write that spends the enrolment's challenge, and gives its passkey. */
export async function checkEnrolment(
  session: BrowserSession,
  name: string,
  registration: unknown,
): Promise<(core: Parts) => Passkey> {
  let challenge = '';
  const host = new URL(session.origin).hostname;
  const { verifyRegistrationResponse } = await webAuthn();
  const outcome = await verifyRegistrationResponse({
    response: registration as RegistrationResponseJSON,
    expectedChallenge: (signed) => Boolean((challenge = signed)),
    expectedOrigin: session.origin,
    expectedRPID: host,
    requireUserVerification: false,
  }).catch(() => undefined);
  return ({ store }) => {
    if (!outcome?.verified || !store.tickets.spend('enrolment', challenge, session.id))
      throw new NuncioError('bad-signature', 'The passkey could not be checked.', 'Try again.');
    const { id: credential, publicKey, counter } = outcome.registrationInfo.credential;
    return {
      id: newId(4),
      credential,
      host,
      name,
      publicKey,
      counter,
      session: session.id,
      created: Date.now(),
    };
  };
}

/** A challenge that is good for one call of one session, once. */
export async function offerTouch(exchange: Exchange): Promise<void> {
  const { core, origin, response } = exchange;
  const session = requireSession(exchange);
  const call = await readJson(exchange, intendedCall, RPC_LINE_BYTES);
  const { generateAuthenticationOptions } = await webAuthn();
  const options = await generateAuthenticationOptions({
    rpID: new URL(origin).hostname,
    challenge: challengeFor(core, 'touch', bindingOf(session, call)),
    timeout: CHALLENGE_MS,
    allowCredentials: credentialsAt(core, origin),
  });
  sendJson(response, options);
}

/** The library refuses an assertion that lacks the user's presence. */
export async function isTouchFor(
  { store }: Parts,
  session: BrowserSession,
  call: IntendedCall,
  assertion: string,
): Promise<boolean> {
  const { verifyAuthenticationResponse } = await webAuthn();
  try {
    const response = JSON.parse(assertion) as AuthenticationResponseJSON;
    const passkey = store.passkeys
      .forOrigin(session.origin)
      .find(({ credential }) => credential === response.id);
    if (!passkey) return false;
    const { verified, authenticationInfo } = await verifyAuthenticationResponse({
      response,
      expectedChallenge: (challenge) => store.tickets.spend('touch', challenge, bindingOf(session, call)),
      expectedOrigin: session.origin,
      expectedRPID: passkey.host,
      credential: { id: passkey.credential, publicKey: passkey.publicKey, counter: passkey.counter },
      requireUserVerification: false,
    });
    return verified && store.passkeys.noteUse(passkey.id, authenticationInfo.newCounter);
  } catch {
    return false;
  }
}
