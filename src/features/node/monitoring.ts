import { Counter, Gauge, Histogram, Registry } from 'prom-client';
import type { Handlers } from '../../gate/call.ts';
import { type Parts, running } from '../../gate/parts.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { MONITORING_METHODS } from '../../protocol/catalog/node.ts';
import { inOneLine } from '../../protocol/faults.ts';
import type { Processes } from '../../sandbox/processes.ts';
import type { Peering } from '../peers/parts.ts';
import { relayTroubles } from '../peers/relays.ts';
import type { Sharing } from '../sharing/parts.ts';
import type { Faults } from './faults.ts';
import { type QueueNeeds, queueTroubles } from './queue.ts';

type Needs = Pick<Parts, 'store' | 'approvals'> & { running: { processes: Processes } | undefined };

/** Every label comes from a closed set: a role, an intent or a decision. */
export class Metrics {
  readonly requests = new Counter({
    name: 'nuncio_requests_total',
    help: "Messages served and agents' tool calls decided.",
    labelNames: ['intent', 'decision'],
    registers: [],
  });

  readonly latency = new Histogram({
    name: 'nuncio_request_seconds',
    help: "From a peer's message reaching the Core to its reply.",
    buckets: [0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5, 30],
    registers: [],
  });

  /** In Prometheus's text format. Whatever can be looked up is read only now. */
  render(core: Needs): Promise<string> {
    const { processes } = running(core);
    const registry = new Registry();
    registry.registerMetric(this.requests);
    registry.registerMetric(this.latency);
    const about = (name: string, help: string, ...labelNames: string[]) => ({
      name: `nuncio_${name}`,
      help,
      labelNames,
      registers: [registry],
    });

    const up = new Gauge(
      about('process_up', 'Whether the process runs, or rests until it is needed.', 'role'),
    );
    const restarts = new Counter(about('process_restarts_total', 'Restarts of the process.', 'role'));
    up.set({ role: 'core' }, 1);
    for (const { role, state, restarts: count } of processes.list()) {
      up.set({ role }, Number(state !== 'restarting'));
      restarts.inc({ role }, count);
    }
    const depth = new Gauge(about('queue_depth', 'Calls that wait for a worker or are with it.', 'role'));
    for (const [role, { backlog, history }] of Object.entries(processes.activity)) {
      const sent = [...history.active].reduce((sum, { calls }) => sum + calls, 0);
      depth.set({ role }, backlog + sent);
    }
    const { waiting, total } = core.store.documents.progress();
    new Gauge(about('documents', 'Documents in the vault.')).set(total);
    new Gauge(about('documents_waiting', 'Documents not indexed yet.')).set(waiting);
    new Gauge(about('cards_waiting', 'Cards that wait for the owner.')).set(core.approvals.countPending());
    new Gauge(about('core_memory_bytes', "The Core's resident memory.")).set(process.memoryUsage.rss());
    new Gauge(about('uptime_seconds', 'Time since the Core started.')).set(Math.round(process.uptime()));
    return registry.metrics();
  }
}

export type Monitoring = Peering & Sharing & QueueNeeds & { metrics: Metrics; faults: Faults };

function processTroubles({ running }: Monitoring): string[] {
  if (!running) return ['The node is not running.'];
  return running.processes
    .list()
    .filter(({ state }) => state === 'restarting')
    .map(({ role, state }) => `The ${role} process is ${state}.`);
}

export async function healthOf(core: Monitoring): Promise<Output<'health'>> {
  const faults = await core.faults.examine();
  // The relays are in the store.
  const ofRelays = faults.some(({ kind }) => kind === 'store') ? [] : await relayTroubles(core);
  const troubles = [...faults.map(inOneLine), ...processTroubles(core), ...queueTroubles(core), ...ofRelays];
  return { health: troubles.length === 0 ? 'ok' : 'degraded', troubles, faults };
}

export const monitoringHandlers: Handlers<Monitoring, typeof MONITORING_METHODS> = {
  health: healthOf,
  metrics: async (core) => ({ text: await core.metrics.render(core) }),
};
