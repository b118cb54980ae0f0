import { scryptAsync } from '@noble/hashes/scrypt.js';

const base64url = (bytes: Uint8Array): string =>
  btoa(String.fromCodePoint(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
const bytesOf = (text: string): Uint8Array =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (letter) => letter.codePointAt(0)!);

/** The slow step happens here, so the passphrase never leaves the page. */
export async function ownerKeyFrom(passphrase: string): Promise<string> {
  const { salt } = (await (await fetch('/salt')).json()) as { salt: string };
  const key = await scryptAsync(passphrase.normalize('NFKC').trim(), bytesOf(salt), {
    N: 2 ** 17,
    r: 8,
    p: 1,
    dkLen: 32,
    asyncTick: 100,
  });
  return base64url(key);
}
