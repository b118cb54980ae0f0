import { existsSync, readdirSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Registry } from 'prom-client';
import { NuncioError } from '../../../protocol/errors.ts';
import { healthOf } from '../../node/monitoring.ts';
import { findToken } from '../tokens.ts';
import { controlRoute, callsRoute } from './calls.ts';
import { streamEvents } from './events.ts';
import { credentialOf, type Exchange, sendJson, type Route } from './exchange.ts';
import { offerEnrolment, offerTouch } from './passkeys.ts';
import { grantQueuesPass, queuesRoute } from './queues.ts';
import { findSession, redeemPairing, Guesses, loginRoute, logout } from './sessions.ts';

/** It takes no credential, so it gives no reasons. */
async function answerHealth({ core, response }: Exchange): Promise<void> {
  const { health } = await healthOf(core);
  response.writeHead(health === 'ok' ? 200 : 503, { 'content-type': 'text/plain' }).end(`${health}\n`);
}

async function answerMetrics(exchange: Exchange): Promise<void> {
  const { core, request, response } = exchange;
  if (!findToken(core, credentialOf(request, 'Bearer'), 'metrics') && !findSession(exchange))
    throw new NuncioError(
      'unknown-token',
      undefined,
      'Make one with "nuncio tokens add NAME --scope metrics".',
    );
  const text = await core.metrics.render(core);
  response.writeHead(200, { 'content-type': Registry.PROMETHEUS_CONTENT_TYPE }).end(text);
}

const FOLDER = join(
  import.meta.dirname,
  import.meta.filename.endsWith('.ts') ? '../../../../dist' : '.',
  'console',
);

function file(name: string, type: string): Route {
  return async ({ response }) => {
    const content = await readFile(join(FOLDER, name));
    response.writeHead(200, { 'content-type': type }).end(content);
  };
}

/** The parts of the app that the bundler splits off, whose names hold a hash. */
function chunkRoutes(): Record<string, Route> {
  const names = existsSync(FOLDER)
    ? readdirSync(FOLDER).filter((name) => /-[A-Z0-9]{8}\.js$/.test(name))
    : [];
  return Object.fromEntries(
    names.map((name) => [`GET /${name}`, file(name, 'text/javascript; charset=utf-8')]),
  );
}

/** By method and path. A path that ends in `/*` takes everything below it. Each route checks its own caller. */
export function createRoutes(): Record<string, Route> {
  const guesses = new Guesses();
  return {
    'GET /': file('index.html', 'text/html; charset=utf-8'),
    'GET /app.js': file('app.js', 'text/javascript; charset=utf-8'),
    ...chunkRoutes(),
    'GET /sw.js': file('sw.js', 'text/javascript; charset=utf-8'),
    'GET /app.css': file('app.css', 'text/css; charset=utf-8'),
    'GET /icon.svg': file('icon.svg', 'image/svg+xml'),
    'GET /icon-192.png': file('icon-192.png', 'image/png'),
    'GET /icon-512.png': file('icon-512.png', 'image/png'),
    'GET /manifest.webmanifest': file('manifest.webmanifest', 'application/manifest+json'),
    'GET /health': answerHealth,
    'GET /metrics': answerMetrics,
    'GET /salt': ({ core, response }) => sendJson(response, { salt: core.identity.salt }),
    'POST /login': loginRoute(guesses),
    'GET /control': controlRoute(guesses),
    'POST /pair': redeemPairing,
    'POST /enrolment': offerEnrolment,
    'POST /touch': offerTouch,
    'POST /logout': logout,
    'POST /rpc': callsRoute(guesses),
    'GET /events': streamEvents,
    'POST /queues-pass': grantQueuesPass,
    'GET /queues/*': queuesRoute(),
  };
}
