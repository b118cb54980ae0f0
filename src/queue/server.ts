import { hash, randomBytes } from 'node:crypto';
import { JOBS, type WorkerRole } from '../protocol/jobs.ts';
import { MESSAGE_BYTES, QUEUE_SOCKET, queueKeys, replyChannel } from './messages.ts';

const WORKERS = Object.keys(JOBS) as WorkerRole[];

/** What BullMQ uses. Nothing here lists keys, clients or channels, or changes the server. */
export const QUEUE_COMMANDS =
  '+@hash +@list +@set +@sortedset +@stream +@string -@dangerous ' +
  '+del +exists +type +pexpire +pttl +eval +evalsha +info +ping +quit';

export type Passwords = Record<WorkerRole | 'core', string>;

export function newPasswords(): Passwords {
  const entries = ['core', ...WORKERS].map((user) => [user, randomBytes(32).toString('hex')]);
  return Object.fromEntries(entries) as Passwords;
}

/** For Valkey, or Redis 7 and later. */
export function serverConfiguration(passwords: Passwords): string {
  const user = (name: keyof Passwords, roles: WorkerRole[], commands: string): string => {
    const reach = roles.map((role) => `~${queueKeys(role)} &${replyChannel(role)}`).join(' ');
    return `user ${name} on #${hash('sha256', passwords[name])} resetchannels ${reach} ${QUEUE_COMMANDS} ${commands}`;
  };
  return [
    'port 0',
    `unixsocket ${QUEUE_SOCKET}`,
    'unixsocketperm 600',
    'dir /',
    'save ""',
    'appendonly no',
    'databases 1',
    'maxclients 64',
    'maxmemory 256mb',
    'maxmemory-policy noeviction',
    `proto-max-bulk-len ${2 * MESSAGE_BYTES}`,
    `client-query-buffer-limit ${4 * MESSAGE_BYTES}`,
    `client-output-buffer-limit normal ${4 * MESSAGE_BYTES} 0 0`,
    `client-output-buffer-limit pubsub ${4 * MESSAGE_BYTES} 0 0`,
    // Both would keep the arguments of commands, and so the text of jobs.
    'slowlog-max-len 0',
    'crash-log-enabled no',
    'user default off resetchannels -@all',
    user('core', WORKERS, '+subscribe +keys'),
    ...WORKERS.map((role) => user(role, [role], '+publish')),
    '',
  ].join('\n');
}
