import type { Core } from '../../actors/core.ts';
import type { MONITORING_METHODS } from '../../protocol/catalog/monitoring.ts';
import type { Handlers } from '../call.ts';

export const healthOf = ({ running }: Core): 'ok' | 'degraded' =>
  running?.processes.list().every(({ state }) => state === 'running') ? 'ok' : 'degraded';

export const monitoringHandlers: Handlers<typeof MONITORING_METHODS> = {
  health: (core) => ({ health: healthOf(core) }),
  metrics: async (core) => ({ text: await core.metrics.render(core) }),
};
