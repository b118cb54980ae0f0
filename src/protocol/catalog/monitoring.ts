import * as z from 'zod';
import { method } from './method.ts';

export const MONITORING_METHODS = {
  health: method({
    description: 'Say whether every process, relay and queue server works. The exit status is 0 only then.',
    agents: 'allowed',
    isRead: true,
    input: {},
    output: z.object({ health: z.enum(['ok', 'degraded']), troubles: z.array(z.string()) }),
    command: { words: 'health', example: 'health' },
  }),
  metrics: method({
    description: "Print the node's figures in Prometheus's text format.",
    agents: 'refused',
    isRead: true,
    input: {},
    output: z.object({ text: z.string() }),
    command: { words: 'metrics', example: 'metrics' },
  }),
};
