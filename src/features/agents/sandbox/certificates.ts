// The proxy must read what an agent sends to its provider, so it answers as that host, with an authority that only this sandbox trusts.
import { KeyObject, webcrypto } from 'node:crypto';
import { readFile, stat } from 'node:fs/promises';
import { isIP } from 'node:net';
import { rootCertificates } from 'node:tls';
import { DAY } from '../../../protocol/time.ts';
import { AUTHORITY_FILES } from '../../../system/authorities.ts';

/** Where OpenSSL, Go, Rust, Node, Bun, Deno, Python's requests and curl look for authorities. */
export const AUTHORITY_VARIABLES = [
  'SSL_CERT_FILE',
  'NODE_EXTRA_CA_CERTS',
  'DENO_CERT',
  'REQUESTS_CA_BUNDLE',
  'CURL_CA_BUNDLE',
];

const ALGORITHM = { name: 'ECDSA', namedCurve: 'P-256', hash: 'SHA-256' };
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;
const LARGEST_BUNDLE = 2 * 1024 * 1024;

async function certificatesIn(path: string): Promise<string[]> {
  const stats = await stat(path).catch(() => undefined);
  if (!stats?.isFile() || stats.size > LARGEST_BUNDLE) return [];
  return (await readFile(path, 'utf8')).match(CERTIFICATE) ?? [];
}

/** The machine's authorities, and any that the owner has named in the agent's variables. */
export async function authoritiesFor(env: Record<string, string>): Promise<string[]> {
  const machines = (await Promise.all(AUTHORITY_FILES.map(certificatesIn))).find((all) => all.length > 0);
  const owners = await Promise.all(
    AUTHORITY_VARIABLES.flatMap((name) => env[name] ?? []).map(certificatesIn),
  );
  return [...new Set([...(machines ?? rootCertificates), ...owners.flat()])];
}

/** The authority signs this one certificate, and its key is then forgotten. */
export async function certify(host: string): Promise<{ authority: string; cert: string; key: string }> {
  await import('reflect-metadata');
  const x509 = await import('@peculiar/x509');
  const newKeys = () => webcrypto.subtle.generateKey(ALGORITHM, true, ['sign', 'verify']);
  const [signer, server] = await Promise.all([newKeys(), newKeys()]);
  const terms = {
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + 365 * DAY),
    signingAlgorithm: ALGORITHM,
  };
  const authority = await x509.X509CertificateGenerator.createSelfSigned({
    ...terms,
    name: 'CN=Nuncio run',
    keys: signer,
    extensions: [
      new x509.BasicConstraintsExtension(true, 0, true),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign, true),
      await x509.SubjectKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  const certificate = await x509.X509CertificateGenerator.create({
    ...terms,
    subject: 'CN=Nuncio proxy',
    issuer: authority.subject,
    publicKey: server.publicKey,
    signingKey: signer.privateKey,
    extensions: [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? 'ip' : 'dns', value: host }]),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
      await x509.AuthorityKeyIdentifierExtension.create(signer.publicKey),
    ],
  });
  return {
    authority: authority.toString('pem'),
    cert: certificate.toString('pem'),
    key: KeyObject.from(server.privateKey).export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
