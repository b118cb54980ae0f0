import * as z from 'zod';
import { settingKey } from '../settings.ts';
import { method, nothing } from './method.ts';
import { searchState } from './models.ts';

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
      degraded: z.array(z.string()).describe('What does not work at the moment, though the node runs.'),
      consoleUrl: z.string().nullable(),
      webhookUrl: z.string().nullable(),
      isPaused: z.boolean(),
      restoredFrom: z
        .int()
        .nullable()
        .describe('When its backup was made, until a restored node is resumed.'),
      isIndexing: z.boolean(),
      search: searchState,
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
  pause: method({
    description: 'Stop all disclosure and all runs at once, until the owner resumes. It outlasts a restart.',
    agents: 'allowed',
    worksOffline: true,
    input: {},
    output: z.object({ isPaused: z.boolean() }),
    command: { words: 'pause', example: 'pause' },
  }),
  resume: method({
    description: 'End a pause.',
    target: 'pause',
    worksOffline: true,
    input: {},
    output: z.object({ isPaused: z.boolean() }),
    command: { words: 'resume', example: 'resume' },
  }),
  'passphrase.change': method({
    description: "Change the owner's passphrase. Every session that the old one opened ends.",
    target: 'node',
    secrets: ['passphrase'],
    needsPassphrase: true,
    worksOffline: true,
    input: { passphrase: z.string().max(1024).describe('The new one.') },
    output: nothing,
    command: { words: 'passphrase change', example: 'passphrase change' },
  }),
  'key.rotate': method({
    description: 'Replace the key, keeping the id and all bonds. Invites that are not used yet end.',
    target: 'node',
    needsPassphrase: true,
    input: {},
    output: z.object({ id: z.string(), publicKey: z.string(), keys: z.int() }),
    command: { words: 'key rotate', example: 'key rotate' },
  }),
  'rpc.discover': method({
    description: 'The OpenRPC document of these methods.',
    agents: 'allowed',
    isRead: true,
    input: {},
    output: z.record(z.string(), z.unknown()),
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
