import { resolve } from 'node:path';
import type { OwnerKey } from '../../identity/passphrase.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { clientOn, type Client } from '../../system/control-client.ts';
import {
  addressAt,
  bearerOf,
  CONNECT_MS,
  ConnectionError,
  connectRemotely,
  noNodeAt,
  refusalIn,
  type Remote,
} from '../../system/remote-control.ts';

export function remoteInEnvironment(): Remote | undefined {
  const { NUNCIO_URL: url, NUNCIO_TOKEN_FILE: tokenFile } = process.env;
  return url ? { url, tokenFile: tokenFile ? resolve(tokenFile) : undefined } : undefined;
}

async function saltAt(address: URL): Promise<string> {
  const response = await fetch(address, {
    redirect: 'manual',
    signal: AbortSignal.timeout(CONNECT_MS),
  }).catch((error: Error) => {
    throw noNodeAt(address, (error.cause as NodeJS.ErrnoException | undefined)?.code ?? error.message);
  });
  const body = await response.text();
  const salt = /^\{"salt":"([^"]+)"\}$/.exec(body)?.[1];
  if (!salt) throw refusalIn(address, response.status, body);
  return salt;
}

/** As the owner where `keyFor` has a passphrase, and otherwise with the token. */
export async function connectToUrl(
  remote: Remote,
  keyFor?: (salt: () => Promise<string>) => Promise<OwnerKey | undefined>,
): Promise<Client> {
  try {
    const address = addressAt(remote, '/salt');
    const ownerKey = await keyFor?.(() => saltAt(address));
    return clientOn(await connectRemotely(remote, ownerKey ? `Owner ${ownerKey}` : bearerOf(remote)));
  } catch (error) {
    throw error instanceof ConnectionError ? new NuncioError(error.code, error.message, error.hint) : error;
  }
}
