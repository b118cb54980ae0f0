import type { Handlers } from '../../gate/call.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { MONITORING_METHODS } from '../../protocol/catalog/monitoring.ts';
import type { Peering } from '../peers/parts.ts';
import { relayTroubles } from '../peers/relays.ts';
import type { Sharing } from '../sharing/parts.ts';
import type { Metrics } from './metrics.ts';
import { type QueueNeeds, queueTroubles } from './queue.ts';

export type Monitoring = Peering & Sharing & QueueNeeds & { metrics: Metrics };

function processTroubles({ running }: Monitoring): string[] {
  if (!running) return ['The node is not running.'];
  return running.processes
    .list()
    .filter(({ state }) => state !== 'running')
    .map(({ role, state }) => `The ${role} process is ${state}.`);
}

export async function healthOf(core: Monitoring): Promise<Output<'health'>> {
  const troubles = [...processTroubles(core), ...queueTroubles(core), ...(await relayTroubles(core))];
  return { health: troubles.length === 0 ? 'ok' : 'degraded', troubles };
}

export const monitoringHandlers: Handlers<Monitoring, typeof MONITORING_METHODS> = {
  health: healthOf,
  metrics: async (core) => ({ text: await core.metrics.render(core) }),
};
