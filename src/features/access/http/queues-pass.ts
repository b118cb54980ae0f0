import { MINUTE, SECOND } from '../../../protocol/time.ts';
import { sendJson, type Exchange } from './exchange.ts';
import { isLive, requireSession } from './sessions.ts';

const LIFETIME_MS = 15 * MINUTE;

/** The queue page cannot send a header, so it gets a cookie, which opens that page and nothing else. */
export function grantQueuesPass(exchange: Exchange): void {
  const { core, response, origin } = exchange;
  const pass = core.store.tickets.issue('queues', requireSession(exchange).id, Date.now() + LIFETIME_MS);
  const secure = origin.startsWith('https:') ? '; Secure' : '';
  response.setHeader(
    'set-cookie',
    `nuncio-queues=${pass}; Path=/queues; Max-Age=${LIFETIME_MS / SECOND}; HttpOnly; SameSite=Strict${secure}`,
  );
  sendJson(response, {});
}

/** A pass ends with the session that asked for it. */
export function hasQueuesPass({ core, request }: Exchange): boolean {
  const pass = /(?:^|; )nuncio-queues=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1];
  return pass !== undefined && isLive(core, core.store.tickets.subjectOf('queues', pass));
}
