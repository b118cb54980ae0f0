import type { Core } from '../../actors/core.ts';
import { relayTroubles } from '../../actors/relays.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { MONITORING_METHODS } from '../../protocol/catalog/monitoring.ts';
import type { Handlers } from '../call.ts';
import { queueTroubles } from './queue.ts';

function processTroubles({ running }: Core): string[] {
  if (!running) return ['The node is not running.'];
  return running.processes
    .list()
    .filter(({ state }) => state !== 'running')
    .map(({ role, state }) => `The ${role} process is ${state}.`);
}

export async function healthOf(core: Core): Promise<Output<'health'>> {
  const troubles = [...processTroubles(core), ...queueTroubles(core), ...(await relayTroubles(core))];
  return { health: troubles.length === 0 ? 'ok' : 'degraded', troubles };
}

export const monitoringHandlers: Handlers<typeof MONITORING_METHODS> = {
  health: healthOf,
  metrics: async (core) => ({ text: await core.metrics.render(core) }),
};
