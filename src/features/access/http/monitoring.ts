import { Registry } from 'prom-client';
import { NuncioError } from '../../../protocol/errors.ts';
import { healthOf } from '../../node/monitoring.ts';
import { findToken } from '../tokens.ts';
import { credentialOf, type Exchange } from './exchange.ts';
import { findSession } from './sessions.ts';

/** It takes no credential, so it gives no reasons. */
export async function answerHealth({ core, response }: Exchange): Promise<void> {
  const { health } = await healthOf(core);
  response.writeHead(health === 'ok' ? 200 : 503, { 'content-type': 'text/plain' }).end(`${health}\n`);
}

export async function answerMetrics(exchange: Exchange): Promise<void> {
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
