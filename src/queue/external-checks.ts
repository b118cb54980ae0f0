import type { Redis } from 'ioredis';
import { NuncioError } from '../protocol/errors.ts';
import { presenceKey, queueKeys, replyChannel } from './messages.ts';
import { QUEUE_COMMANDS } from './server.ts';

export const WORKER_USER = 'brain';

const REACH = `~${queueKeys('brain')} ~${presenceKey('*')} resetchannels &${replyChannel('brain')}`;
const WORKER_RULES = `${REACH} ${QUEUE_COMMANDS} +publish`;
const CORE_RULES = `${REACH} ${QUEUE_COMMANDS} +subscribe +keys +config|get +acl|list`;

/** What the server adds when it lists a user, none of which widens its reach. */
const HARMLESS = /^([-#].*|on|off|(skip-)?sanitize-payload|alldbs|db=0)$/;
const HINT = '"nuncio queue status" prints the lines that the server needs.';

/** The server does not start until the two placeholders are replaced, so there is no default password. */
export const SERVER_LINES = [
  'save ""',
  'appendonly no',
  'slowlog-max-len 0',
  'crash-log-enabled no',
  'user default off resetchannels -@all',
  `user core on #CORE_PASSWORD_SHA256 ${CORE_RULES}`,
  `user ${WORKER_USER} on #BRAIN_PASSWORD_SHA256 ${WORKER_RULES}`,
];

const isRefusal = (error: unknown): boolean => (error as Error).name === 'ReplyError';

/** Rejects unless the server, asked as the node's user, is fit to be sent passages. */
export async function checkServer(redis: Redis): Promise<void> {
  await checkForgetful(redis);
  await checkUsers(redis);
}

async function checkForgetful(redis: Redis): Promise<void> {
  const persists = (why: string): NuncioError =>
    new NuncioError('queue-persists', `The queue server ${why}.`, HINT);
  const setting = async (name: string): Promise<unknown> =>
    Object.values((await redis.config('GET', name)) as object).at(-1);
  const [save, appendOnly, replication] = await Promise.all([
    setting('save'),
    setting('appendonly'),
    redis.info('replication'),
  ]).catch((error: unknown) => {
    throw isRefusal(error) ? persists('does not let this user check whether it writes to disk') : error;
  });
  if (save !== '') throw persists('saves snapshots (RDB) to disk');
  if (appendOnly !== 'no') throw persists('keeps an append-only file (AOF) on disk');
  if (!/^connected_slaves:0\r?$/m.test(replication))
    throw persists('has a replica, whose disk cannot be checked');
}

const tooOpen = (why: string): NuncioError =>
  new NuncioError('queue-too-open', `On the queue server, ${why}.`, HINT);

async function checkUsers(redis: Redis): Promise<void> {
  const lines = await redis.acl('LIST').catch((error: unknown) => {
    throw isRefusal(error) ? tooOpen('this user may not check what the workers can reach') : error;
  });
  const users = lines.map((line) => line.split(' ')).map(([, name, ...rules]) => ({ name, rules }));
  // A worker holds a raw connection, and could sign in as such a user.
  if (users.some(({ rules }) => rules.includes('on') && rules.includes('nopass')))
    throw tooOpen('a user needs no password');
  const worker = users.find(({ name }) => name === WORKER_USER);
  if (!worker) throw tooOpen(`the workers have no user of their own, named "${WORKER_USER}"`);
  const allowed = WORKER_RULES.split(' ');
  if (!worker.rules.every((rule) => allowed.includes(rule) || HARMLESS.test(rule)))
    throw tooOpen(`the user "${WORKER_USER}" can reach more than its own queue`);
}

/** A worker may not read the server's rules, so it tries a key that is not its own. The node checks the rest. */
export async function checkOwnReach(redis: Redis): Promise<void> {
  try {
    await redis.exists('nuncio:outside-the-queue');
  } catch (error) {
    if (isRefusal(error)) return;
    throw new NuncioError('unreachable', 'The queue server stopped answering.');
  }
  throw tooOpen(`the user "${WORKER_USER}" can reach more than its own queue`);
}
