import type { IncomingMessage } from 'node:http';
import { NuncioError } from '../../../protocol/errors.ts';
import type { Settings } from '../../../store/settings.ts';
import { LOOPBACK_NAMES } from '../../../system/remote-control.ts';

export const SAFETY_HEADERS = new Map([
  [
    'content-security-policy',
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; manifest-src 'self'; worker-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
  ],
  ['x-frame-options', 'DENY'],
  ['x-content-type-options', 'nosniff'],
  ['referrer-policy', 'no-referrer'],
  ['cross-origin-opener-policy', 'same-origin'],
  ['cross-origin-resource-policy', 'same-origin'],
  ['cache-control', 'no-store'],
]);

/**
 * The origin that a request is for. An unknown Host is a name that someone else has pointed at this machine.
 * Any port passes, since a container maps ports. A proxy must pass the Host on.
 */
export function checkedOrigin(settings: Settings, { headers }: IncomingMessage): string {
  const host = URL.parse(`http://${headers.host ?? ''}`);
  const published = URL.parse(settings.get('console.publicUrl'));
  const listening = URL.parse(`http://${settings.get('console.listen')}`);
  const isDirect = host && [...LOOPBACK_NAMES, listening?.hostname].includes(host.hostname);
  const isPublished =
    host && host.hostname === published?.hostname && (!isDirect || host.port === published.port);
  const origin = isPublished ? published.origin : isDirect ? host.origin : undefined;
  if (!origin)
    throw new NuncioError(
      'denied',
      'The console does not answer to this host name.',
      'Open it at localhost, or set console.publicUrl.',
    );
  if (headers.origin !== undefined && headers.origin !== origin)
    throw new NuncioError(
      'denied',
      'The request comes from another origin.',
      'A proxy in front of the console must pass the Host header on.',
    );
  return origin;
}
