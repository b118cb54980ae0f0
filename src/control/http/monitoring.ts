import { healthOf } from '../methods/monitoring.ts';
import type { Exchange } from './exchange.ts';

export function answerHealth({ core, response }: Exchange): void {
  const health = healthOf(core);
  response.writeHead(health === 'ok' ? 200 : 503, { 'content-type': 'text/plain' }).end(`${health}\n`);
}
