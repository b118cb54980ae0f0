import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Redis, type RedisOptions } from 'ioredis';
import { NuncioError } from '../protocol/errors.ts';
import { SECOND } from '../protocol/time.ts';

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
  const [username, password] = [url?.username, url?.password].map(decoded);
  const hasExtras = !/^(\/0?)?$/.test(`${url?.pathname}${url?.search}${url?.hash}`);
  if (url?.protocol !== 'rediss:' || !username || !password || hasExtras)
    throw new NuncioError('invalid-input', "That is not a queue server's URL.", form);
  if (authority !== undefined && !authority.includes('-----BEGIN CERTIFICATE-----'))
    throw new NuncioError('invalid-input', 'The CA file holds no certificate in PEM form.');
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

function decoded(part = ''): string | undefined {
  try {
    return decodeURIComponent(part);
  } catch {
    return undefined;
  }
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
