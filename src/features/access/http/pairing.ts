import * as z from 'zod';
import { running } from '../../../gate/parts.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { MINUTE } from '../../../protocol/time.ts';
import { type Access, readJson, sendJson, type Exchange } from './exchange.ts';
import { openSession } from './sessions.ts';
import { deviceName } from './sign-in.ts';

const LIFETIME_MS = 5 * MINUTE;

const redemption = z.strictObject({ code: z.string().max(100), name: deviceName });

/** A code works only at the address that it was made for, and ends with the passphrase. */
const subjectFor = ({ identity }: Access, origin: string): string => `${origin} ${identity.salt}`;

export function issuePairing(core: Access): { url: string; expires: number } {
  const { settings, tickets } = core.store;
  const origin = URL.parse(settings.get('console.publicUrl'))?.origin;
  if (!origin) {
    const { port } = new URL(running(core).consoleServer.url!);
    throw new NuncioError(
      'invalid-input',
      'A phone needs an HTTPS name for the console, and console.publicUrl is not set.',
      `Get one with Tailscale ("tailscale serve --bg ${port}") or a reverse proxy to port ${port} that passes the Host header on. Then run "nuncio config set console.publicUrl https://NAME".`,
    );
  }
  const expires = Date.now() + LIFETIME_MS;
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
