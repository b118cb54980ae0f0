import { z } from 'zod';
import { settingKey } from '../settings.ts';
import { method, nothing } from './method.ts';

const setting = z.object({ key: z.string(), value: z.unknown(), description: z.string() });

export const NODE_METHODS = {
  status: method({
    description: "Show the node's id, addresses and processes.",
    agents: 'allowed',
    isRead: true,
    input: {},
    output: z.object({
      id: z.string(),
      name: z.string(),
      addresses: z.array(z.string()),
      consoleUrl: z.string().nullable(),
      webhookUrl: z.string().nullable(),
      isPaused: z.boolean(),
      waitingCards: z.int(),
      processes: z.array(
        z.object({ role: z.string(), pid: z.int().nullable(), state: z.string(), restarts: z.int() }),
      ),
    }),
    command: { words: 'status', example: 'status --json' },
  }),
  down: method({
    description: 'Stop the node.',
    target: 'node',
    input: {},
    output: nothing,
    command: { words: 'down', example: 'down' },
  }),
  'config.get': method({
    description: 'Show one setting, or all of them.',
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: { key: settingKey.optional() },
    output: z.union([setting, z.object({ settings: z.array(setting) })]),
    command: { words: 'config get', arguments: ['key'], example: 'config get limits.requestsPerMinute' },
  }),
  'config.set': method({
    description: 'Change a setting. It takes effect at once.',
    target: 'setting',
    worksOffline: true,
    input: { key: settingKey, value: z.unknown().describe('A list may be given as a,b,c.') },
    output: setting,
    command: {
      words: 'config set',
      arguments: ['key', 'value'],
      example: 'config set limits.requestsPerMinute 120',
    },
  }),
};
