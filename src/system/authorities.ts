import { existsSync, readFileSync } from 'node:fs';
import { createSecureContext, rootCertificates, type SecureContext } from 'node:tls';

/** Where Debian, Fedora and openSUSE keep the certificates that the machine trusts. */
export const AUTHORITY_FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
];

let context: SecureContext | undefined;

/** Node's authorities and the machine's. A sandbox lacks the folder in which a build of Node may look for its own. */
export function trustedAuthorities(): SecureContext {
  context ??= createSecureContext({
    ca: [...rootCertificates, ...AUTHORITY_FILES.filter(existsSync).map((path) => readFileSync(path))],
  });
  return context;
}
