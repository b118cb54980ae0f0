import * as z from 'zod';
import { errorCode } from '../errors.ts';
import { fault } from '../faults.ts';
import { reach } from '../link.ts';
import { settingKey } from '../settings.ts';
import { method, anyonesRead, command, duration, ownersRead } from './method.ts';
import { searchState } from './models.ts';

const setting = z.object({ key: z.string(), value: z.unknown(), description: z.string() });

export const NODE_METHODS = {
  status: anyonesRead({
    description: "Show the node's id, addresses and processes.",
    output: z.object({
      id: z.string(),
      name: z.string(),
      addresses: z.array(z.string()),
      reach: reach.nullable().describe('What is known of the ways to the node. "doctor" puts it in words.'),
      degraded: z.array(z.string()).describe('What does not work at the moment, though the node runs.'),
      consoleUrl: z.string().nullable(),
      webhookUrl: z.string().nullable(),
      guestUrl: z.string().nullable(),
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
    command: command('status', '--json'),
  }),
  down: method({
    description: 'Stop the node.',
    target: 'node',
    command: command('down'),
  }),
  pause: method({
    description: 'Stop all disclosure and all runs at once, until the owner resumes. It outlasts a restart.',
    agents: 'allowed',
    worksOffline: true,
    output: z.object({ isPaused: z.boolean() }),
    command: command('pause'),
  }),
  resume: method({
    description: 'End a pause.',
    target: 'pause',
    worksOffline: true,
    output: z.object({ isPaused: z.boolean() }),
    command: command('resume'),
  }),
  'passphrase.change': method({
    description: "Change the owner's passphrase. Every session that the old one opened ends.",
    target: 'node',
    secrets: ['passphrase'],
    needsPassphrase: true,
    worksOffline: true,
    input: { passphrase: z.string().max(1024).describe('The new one.') },
    command: command('passphrase change'),
  }),
  'key.rotate': method({
    description: 'Replace the key, keeping the id and all bonds. Invites that are not used yet end.',
    target: 'node',
    needsPassphrase: true,
    output: z.object({ id: z.string(), publicKey: z.string(), keys: z.int() }),
    command: command('key rotate'),
  }),
  'rpc.discover': anyonesRead({
    description: 'The OpenRPC document of these methods.',
    output: z.record(z.string(), z.unknown()),
  }),
  'config.get': ownersRead({
    description: 'Show one setting, or all of them.',
    worksOffline: true,
    input: { key: settingKey.optional() },
    output: z.union([
      setting,
      z.object({
        settings: z.array(setting.extend({ schema: z.looseObject({}).describe("The value's JSON Schema.") })),
      }),
    ]),
    command: command('config get <key>', 'limits.requestsPerMinute'),
  }),
  'config.set': method({
    description: 'Change a setting. It takes effect at once.',
    target: 'setting',
    worksOffline: true,
    input: { key: settingKey, value: z.unknown().describe('A list may be given as a,b,c.') },
    output: setting,
    command: command('config set <key> <value>', 'limits.requestsPerMinute 120'),
  }),
};

export const MONITORING_METHODS = {
  health: anyonesRead({
    description:
      'Say whether the disk, vault, store, backups, processes, relays and queue server work. The exit status is 0 only then.',
    output: z.object({
      health: z.enum(['ok', 'degraded']),
      troubles: z.array(z.string()),
      faults: z.array(fault).describe('The troubles that only the owner can mend.'),
    }),
    command: command('health'),
  }),
  metrics: ownersRead({
    description: "Print the node's figures in Prometheus's text format.",
    output: z.object({ text: z.string() }),
    command: command('metrics'),
  }),
};

const queueStatus = z.object({
  server: z.string().nullable().describe('Its host and port, if one is chosen.'),
  trouble: z.string().nullable().describe('Why it is not in use at the moment.'),
  workers: z.array(z.object({ id: z.string(), jobs: z.int() })),
  answered: z.int().describe('Calls that workers answered since the node started.'),
  takenBack: z.int().describe("Calls that were meant for them, and that the node's own Brain then took."),
  serverLines: z.array(z.string()).describe("What the server's configuration must hold."),
});

export const QUEUE_METHODS = {
  'queue.status': ownersRead({
    description: 'Show the external queue server and its workers, and the lines that such a server needs.',
    worksOffline: true,
    output: queueStatus,
    command: command('queue status'),
  }),
  'queue.use': method({
    description:
      "Send the Brain's jobs to workers on other machines, through your Redis or Valkey. They see questions and passages.",
    target: 'queue-server',
    secrets: ['url'],
    unaudited: ['authority'],
    worksOffline: true,
    input: {
      url: z.string().max(2000).describe("The rediss:// URL of the node's user, which is kept as a secret."),
      authority: z.string().max(32_000).optional().describe('The certificate authority to trust, as PEM.'),
    },
    output: queueStatus,
    command: command('queue use', '--ca-file ca.pem'),
  }),
  'queue.off': method({
    description: 'Keep every job on this machine again, and forget the server.',
    target: 'node',
    worksOffline: true,
    output: queueStatus,
    command: command('queue off'),
  }),
};

const madeBackup = z.object({
  file: z.string(),
  created: z.int(),
  bytes: z.int(),
  isOutdated: z.boolean().describe('It was made under an earlier key or passphrase.'),
});

const backupsStatus = z.object({
  schedule: z.object({ folder: z.string(), every: z.string(), keep: z.int(), next: z.int() }).nullable(),
  kept: z.array(madeBackup).describe("The node's own files in that folder, newest first."),
  last: madeBackup.nullable().describe('The newest backup, scheduled or not.'),
  failure: z.object({ code: errorCode, message: z.string(), hint: z.string().optional() }).nullable(),
});

export const BACKUP_METHODS = {
  backup: method({
    description: "Write the node's key, store and secrets to one file, encrypted under the passphrase.",
    target: 'output-file',
    needsPassphrase: true,
    worksOffline: true,
    input: {
      out: z.string().startsWith('/').max(4096).describe("The file, on the node's machine."),
      force: z.boolean().optional().describe('Replace it if it exists.'),
    },
    output: z.object({ file: z.string(), created: z.int(), bytes: z.int() }),
    command: command('backup <out>', '/mnt/usb/alice.nuncio'),
  }),
  'backups.status': ownersRead({
    description: 'Show the schedule of backups, and those that are kept.',
    worksOffline: true,
    output: backupsStatus,
    command: command('backups'),
  }),
  'backups.schedule': method({
    description:
      'Write an encrypted backup to a folder now, and from then on by itself. Each is checked by opening it.',
    target: 'node',
    needsPassphrase: true,
    worksOffline: true,
    input: {
      folder: z
        .string()
        .startsWith('/', 'must be a whole path, which begins with /')
        .max(4000)
        .describe("On the node's machine, and best on another disk."),
      every: duration.default('1d').describe('How often, such as 6h, 1d or 1w.'),
      keep: z.int().min(1).max(365).default(7).describe('How many of the newest stay.'),
    },
    output: backupsStatus,
    command: command('backups schedule <folder>', '/mnt/usb/nuncio --keep 14'),
  }),
  'backups.now': method({
    description: 'Make the next scheduled backup now.',
    target: 'node',
    worksOffline: true,
    output: backupsStatus,
    command: command('backups now'),
  }),
  'backups.off': method({
    description: 'End the schedule of backups. The files stay.',
    target: 'node',
    worksOffline: true,
    command: command('backups off'),
  }),
  'audit.archive': method({
    description: 'Move old audit records into files, which "audit verify" still checks.',
    target: 'node',
    worksOffline: true,
    input: {
      keep: z.int().min(1).default(10_000).describe('How many of the newest records stay in the store.'),
    },
    output: z.object({ files: z.array(z.string()) }),
    command: command('audit archive', '--keep 1000'),
  }),
};
