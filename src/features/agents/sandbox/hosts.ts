import { isIP } from 'node:net';
import { getDomain } from 'tldts';
import { invalidInput } from '../../../protocol/errors.ts';

const FIRST_UNPRIVILEGED_PORT = 1024;
const HOST_AND_PORT = /^([\p{L}\d_.-]{1,253}|\[[\da-f:.]+\])(?::(\d{1,5}))?$/iu;
const WILDCARD = '*.';

export interface Destination {
  /** HOST:PORT in its one spelling. */
  name: string;
  host: string;
  port: number;
}

export function destinationOf(text: string, defaultPort = 443): Destination | undefined {
  const [, written, digits] = HOST_AND_PORT.exec(text) ?? [];
  const host = written && URL.parse(`http://${written}`)?.hostname.replace(/\.+$/, '');
  const port = Number(digits ?? defaultPort);
  if (!host || port < 1 || port > 65_535) return undefined;
  return { name: `${host}:${port}`, host: host.replaceAll(/[[\]]/g, ''), port };
}

export function destinationOfUrl(text: string): Destination | undefined {
  const url = URL.parse(text);
  return url ? destinationOf(url.host, url.protocol === 'http:' ? 80 : 443) : undefined;
}

export function isLoopback({ host }: Destination): boolean {
  return host === '127.0.0.1' || host === '::1';
}

export function checkedHost(text: string): string {
  const destination = destinationOf(text);
  if (!destination)
    throw invalidInput(`"${text}" is not HOST or HOST:PORT.`, 'Leave out the scheme and path.');
  if (isLoopback(destination) && destination.port < FIRST_UNPRIVILEGED_PORT)
    throw invalidInput(`A local server needs a port from ${FIRST_UNPRIVILEGED_PORT} up.`);
  if (destination.host !== 'localhost') return destination.name;
  throw invalidInput('A local server is listed by address.', `Use 127.0.0.1:${destination.port}.`);
}

/** A wildcard stays within one owner's domain: under a public suffix, such as `co.uk` or `github.io`, anyone can get a name. */
export function checkedHostPattern(text: string): string {
  if (!text.includes('*')) return checkedHost(text);
  const domain = text.startsWith(WILDCARD) ? destinationOf(text.slice(WILDCARD.length)) : undefined;
  if (domain && getDomain(domain.host, { allowPrivateDomains: true })) return WILDCARD + domain.name;
  throw invalidInput(
    `"${text}" is too wide: a wildcard stands for the names under one owner's domain.`,
    'For example "*.example.com".',
  );
}

export function covers(pattern: string, { name, host }: Destination): boolean {
  return pattern.startsWith(WILDCARD) ? !isIP(host) && name.endsWith(pattern.slice(1)) : pattern === name;
}

/** A `connect` rule names hosts, after `AGENT@` where it is for one agent. */
export function checkedConnectPattern(text: string): string {
  const [, agent = '', hosts = ''] = /^([a-z][a-z\d-]*@)?(.*)$/.exec(text) ?? [];
  return agent + checkedHostPattern(hosts);
}
