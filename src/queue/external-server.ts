import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Redis, type RedisOptions } from 'ioredis';
import { NuncioError, invalidInput } from '../protocol/errors.ts';
import type { Home } from '../protocol/home.ts';
import { SECOND } from '../protocol/time.ts';
import { secretsOf } from '../store/secrets.ts';
import { unlessFailing } from '../system/unless-failing.ts';
import { presenceKey, queueKeys, replyChannel } from './messages.ts';
import { QUEUE_COMMANDS } from './server.ts';

const DEFAULT_PORT = 6379;
const PATIENCE_MS = 3 * SECOND;

/** As the owner gives it. `authority` is the PEM text of the only certificate authority to trust. */
export interface ServerChoice {
  url: string;
  authority?: string | undefined;
}

export interface ExternalServer {
  /** Host and port, which are safe to show. */
  name: string;
  username: string;
  password: string;
  tls: ConnectionOptions & { host: string; port: number };
}

/** No message here quotes the URL, which holds a password. */
export function externalServer({ url: text, authority }: ServerChoice): ExternalServer {
  const url = URL.parse(text.trim());
  const form = 'Write it as rediss://USER:PASSWORD@HOST:PORT, with signs in the password percent-encoded.';
  if (url?.protocol === 'redis:') throw new NuncioError('queue-not-tls', undefined, form);
  const [username, password] = [url?.username, url?.password].map((part = '') =>
    unlessFailing(() => decodeURIComponent(part)),
  );
  const hasExtras = !/^(\/0?)?$/.test(`${url?.pathname}${url?.search}${url?.hash}`);
  if (url?.protocol !== 'rediss:' || !username || !password || hasExtras)
    throw invalidInput("That is not a queue server's URL.", form);
  if (authority !== undefined && !authority.includes('-----BEGIN CERTIFICATE-----'))
    throw invalidInput('The CA file holds no certificate in PEM form.');
  const [host, port] = [url.hostname.replaceAll(/[[\]]/g, ''), Number(url.port || DEFAULT_PORT)];
  const tls = {
    host,
    port,
    // Stated, so that NODE_TLS_REJECT_UNAUTHORIZED cannot switch it off.
    rejectUnauthorized: true,
    ...(isIP(host) ? {} : { servername: host }),
    ...(authority ? { ca: authority } : {}),
  };
  return { name: `${url.hostname}:${port}`, username, password, tls };
}

export function redisOptions({ username, password, tls }: ExternalServer): RedisOptions {
  return {
    host: tls.host,
    port: tls.port,
    tls,
    username,
    password,
    connectTimeout: PATIENCE_MS,
    commandTimeout: PATIENCE_MS,
  };
}

/** One connection that never reconnects, so that what was checked on it holds for as long as it lives. */
export async function connectTo(server: ExternalServer): Promise<Redis & Disposable> {
  const redis = new Redis({
    ...redisOptions(server),
    lazyConnect: true,
    enableOfflineQueue: false,
    enableReadyCheck: false,
    disableClientInfo: true,
    disconnectTimeout: 0,
    retryStrategy: null,
  });
  let failure: NodeJS.ErrnoException | undefined;
  redis.on('error', (error) => (failure ??= error));
  try {
    await redis.connect();
    await redis.ping();
  } catch (error) {
    redis.disconnect();
    throw refusalFor(server, failure ?? (error as Error));
  }
  return Object.assign(redis, { [Symbol.dispose]: () => redis.disconnect() });
}

function refusalFor({ name }: ExternalServer, { code = '', message }: NodeJS.ErrnoException): NuncioError {
  if (/WRONGPASS|NOAUTH|NOPERM/.test(message))
    return new NuncioError('queue-sign-in', `${name} refused the user or the password.`, 'Check the URL.');
  if (/CERT|SSL|TLS|SIGNATURE|ISSUER/.test(code))
    return new NuncioError(
      'queue-not-tls',
      `${name} did not prove itself with TLS (${code}).`,
      'Its certificate must name that host. For an authority of your own, add --ca-file.',
    );
  return new NuncioError(
    'unreachable',
    `${name} does not answer over TLS${code && ` (${code})`}.`,
    'Check that the server runs, and that this is its tls-port.',
  );
}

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

const SECRET = 'queue';

/** Keeps the choice only if the server passes every check. */
export async function chooseServer(home: Home, choice: ServerChoice): Promise<void> {
  using redis = await connectTo(externalServer(choice));
  await checkServer(redis).catch((error: unknown) => {
    if (error instanceof NuncioError) throw error;
    throw new NuncioError('unreachable', 'The queue server stopped answering.');
  });
  await secretsOf(home).set(SECRET, JSON.stringify(choice));
}

export const forgetServer = (home: Home): Promise<void> => secretsOf(home).remove(SECRET);

export async function chosenServer(home: Home): Promise<ExternalServer | undefined> {
  const stored = await secretsOf(home).get(SECRET);
  return stored === undefined ? undefined : externalServer(JSON.parse(stored) as ServerChoice);
}
