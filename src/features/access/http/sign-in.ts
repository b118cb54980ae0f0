import * as z from 'zod';
import { NuncioError } from '../../../protocol/errors.ts';
import { SESSION_METHODS } from '../../../protocol/rpc.ts';
import { proveOwner } from '../session.ts';
import { readJson, sendJson, type Exchange, type Route } from './exchange.ts';
import { endSession, openSession, requireSession } from './sessions.ts';

const LOGINS_IN_FLIGHT = 16;

export const deviceName = z.string().min(1).max(60).default('A browser');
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
