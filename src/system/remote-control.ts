// The hook loads this before every tool call, so it stays clear of zod, and with it of NuncioError.
import { readFileSync } from 'node:fs';
import type * as Http from 'node:http';
import type { Socket } from 'node:net';
import type { ErrorCode } from '../protocol/errors.ts';
import { readCapped } from './streams.ts';

export const CONTROL_PROTOCOL = 'nuncio-control';
export const LOOPBACK_NAMES = ['localhost', '127.0.0.1', '[::1]'];
/** Longer than a wrong passphrase is made to wait. */
export const CONNECT_MS = 15_000;
const REFUSAL_BYTES = 4096;

/** A node's console port, and the file that holds an agent's token for it. */
export interface Remote {
  url: string;
  tokenFile: string | undefined;
}

export class ConnectionError extends Error {
  readonly code: ErrorCode;
  readonly hint: string | undefined;

  constructor(code: ErrorCode, message: string, hint?: string) {
    super(message);
    this.code = code;
    this.hint = hint;
  }
}

export function addressAt({ url }: Remote, path: string): URL {
  const base = URL.parse(url);
  if (base?.protocol === 'https:' || (base?.protocol === 'http:' && LOOPBACK_NAMES.includes(base.hostname)))
    return new URL(path, base.origin);
  throw new ConnectionError(
    'invalid-input',
    'NUNCIO_URL must start with https://, or with http:// for localhost.',
  );
}

export function bearerOf({ tokenFile }: Remote): string {
  if (!tokenFile)
    throw new ConnectionError(
      'unknown-token',
      'Through NUNCIO_URL an agent needs a token, and NUNCIO_TOKEN_FILE is not set.',
      'The owner makes one with "nuncio tokens add NAME", or proves the passphrase.',
    );
  let token: string;
  try {
    token = readFileSync(tokenFile, 'utf8').trim();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    throw new ConnectionError('invalid-input', `Cannot read the token file, ${tokenFile} (${code}).`);
  }
  if (/^nuncio_[\w-]+$/.test(token)) return `Bearer ${token}`;
  throw new ConnectionError('invalid-input', `${tokenFile} must hold a token and nothing else, in UTF-8.`);
}

export const noNodeAt = ({ origin }: URL, why: string): ConnectionError =>
  new ConnectionError(
    'not-running',
    `No node answers at ${origin} (${why}).`,
    'Start it, or check NUNCIO_URL.',
  );

export function refusalIn(address: URL, status: number | undefined, body = ''): ConnectionError {
  try {
    const { code, message, hint } = (JSON.parse(body) as { error: ConnectionError }).error;
    if (typeof message === 'string') return new ConnectionError(code, message, hint);
  } catch {
    // Something other than a node has answered.
  }
  return noNodeAt(address, `status ${status}`);
}

/** A connection that carries the control socket's lines. A redirect is not followed. */
export async function connectRemotely(remote: Remote, authorization: string): Promise<Socket> {
  const address = addressAt(remote, '/control');
  // An import would also load the module's WebSocket client, which the hook would pay for at each call.
  const { request } = process.getBuiltinModule(
    address.protocol === 'https:' ? 'node:https' : 'node:http',
  ) as typeof Http;
  const headers = { authorization, connection: 'upgrade', upgrade: CONTROL_PROTOCOL };
  return new Promise((resolve, reject) => {
    const asking = request(address, { headers, agent: false, timeout: CONNECT_MS });
    asking
      .on('upgrade', (_response, socket) => resolve(socket.setTimeout(0)))
      .on('response', (response) => {
        const refuse = (body?: string): void => reject(refusalIn(address, response.statusCode, body));
        readCapped(response, REFUSAL_BYTES).then(refuse, () => refuse());
      })
      .on('timeout', () => asking.destroy(new Error('no reply in time')))
      .on('error', (error: NodeJS.ErrnoException) => reject(noNodeAt(address, error.code ?? error.message)))
      .end();
  });
}
