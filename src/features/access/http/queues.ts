import { pathToFileURL } from 'node:url';
import { running } from '../../../gate/parts.ts';
import { NuncioError } from '../../../protocol/errors.ts';
import { MINUTE, SECOND } from '../../../protocol/time.ts';
import { bundlePath } from '../../../sandbox/programs.ts';
import type * as DashboardBundle from '../../node/dashboard/main.ts';
import { sendJson, type Exchange, type Route } from './exchange.ts';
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
function hasQueuesPass({ core, request }: Exchange): boolean {
  const pass = /(?:^|; )nuncio-queues=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1];
  return pass !== undefined && isLive(core, core.store.tickets.subjectOf('queues', pass));
}

/** The page shares the console's origin, so it may load only its own files and call only its own API. */
function contentPolicy(origin: string): string {
  // A policy cannot name an IPv6 address.
  const below = (path: string): string => (origin.includes('[') ? "'self'" : `${origin}/queues/${path}`);
  return [
    "default-src 'none'",
    ...['script-src', 'style-src', 'img-src'].map((directive) => `${directive} ${below('static/')}`),
    `connect-src ${below('api/')} ${below('static/')}`,
    `base-uri ${below('')}`,
    "form-action 'none'",
    "frame-ancestors 'none'",
  ].join('; ');
}

/** Only GET leads here, so nothing can be changed. */
export function queuesRoute(): Route {
  let dashboard: DashboardBundle.Dashboard | undefined;
  return async (exchange) => {
    const { core, request, response, origin } = exchange;
    if (!hasQueuesPass(exchange))
      throw new NuncioError('signed-out', 'This page needs a pass.', 'Choose "Queues" in the console.');
    const bundle = (await import(pathToFileURL(bundlePath('dashboard')).href)) as typeof DashboardBundle;
    dashboard ??= bundle.createDashboard(running(core).processes.activity);
    const url = new URL(request.url!, origin);
    const reply = url.pathname.startsWith('/queues') ? await dashboard(url) : undefined;
    if (!reply) throw new NuncioError('not-found', 'There is no such page.');
    response
      .writeHead(reply.status, {
        'content-type': reply.type,
        'content-security-policy': contentPolicy(origin),
      })
      .end(reply.body);
  };
}
