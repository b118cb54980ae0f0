import { lookup } from 'node:dns/promises';
import { isIP } from 'node:net';
import { NuncioError } from '../../../protocol/errors.ts';
import { isPublicAddress } from '../../../system/public-address.ts';

const FIRST_UNPRIVILEGED_PORT = 1024;
const HOST_AND_PORT = /^([\p{L}\d_.-]{1,253}|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu;

export interface Destination {
  /** HOST:PORT in its one spelling. */
  name: string;
  host: string;
  port: number;
}

export function destinationOf(text: string, defaultPort = 443): Destination | undefined {
  const [, written, digits] = HOST_AND_PORT.exec(text) ?? [];
  const host = written && URL.parse(`http://${written}`)?.hostname;
  const port = Number(digits ?? defaultPort);
  if (!host || port < 1 || port > 65_535) return undefined;
  return { name: `${host}:${port}`, host: host.replaceAll(/[[\]]/g, ''), port };
}

export function isLoopback({ host }: Destination): boolean {
  return host === '127.0.0.1' || host === '::1';
}

export function checkedHost(text: string): string {
  const destination = destinationOf(text);
  if (!destination)
    throw new NuncioError(
      'invalid-input',
      `"${text}" is not HOST or HOST:PORT.`,
      'Leave out the scheme and path.',
    );
  if (isLoopback(destination) && destination.port < FIRST_UNPRIVILEGED_PORT)
    throw new NuncioError('invalid-input', `A local server needs a port from ${FIRST_UNPRIVILEGED_PORT} up.`);
  if (destination.host !== 'localhost') return destination.name;
  throw new NuncioError(
    'invalid-input',
    'A local server is listed by address.',
    `Use 127.0.0.1:${destination.port}.`,
  );
}

/** The addresses that may be dialled. They are dialled as they are, so that no second look-up can differ. */
export async function allowedAddresses(
  hosts: string[],
  { name, host, port }: Destination,
): Promise<string[]> {
  if (!hosts.includes(name)) return [];
  if (isIP(host)) return [host];
  return (await lookup(host, { all: true }))
    .filter(({ address, family }) => {
      const literal = destinationOf(family === 6 ? `[${address}]` : address, port);
      return literal && (hosts.includes(literal.name) || isPublicAddress(`/ip${family}/${address}`));
    })
    .map(({ address }) => address);
}
