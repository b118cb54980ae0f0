import { scryptAsync } from '@noble/hashes/scrypt.js';
import { startAuthentication, startRegistration } from '@simplewebauthn/browser';
import { NuncioError, invalidInput } from '../../../protocol/errors.ts';
import { reloadOnceSettled } from '../lib/second-press.ts';

/** The first match wins: Android also says Linux, and Chrome also says Safari. */
const SYSTEMS = ['iPhone', 'iPad', 'Android', 'Windows', 'Mac', 'Linux'];
const BROWSERS = ['Firefox', 'Chrome', 'Safari'];

const among = (names: string[]): string | undefined =>
  names.find((name) => navigator.userAgent.includes(name));

export const deviceName = (): string =>
  `${among(BROWSERS) ?? 'A browser'} on ${among(SYSTEMS) ?? 'a computer'}`;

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

export const SECRET = { type: 'password', isRequired: true } as const;
export const PRESENT_PASSPHRASE = {
  yours: { ...SECRET, label: 'Your present passphrase', autocomplete: 'current-password' },
};
export const NEW_PASSPHRASE = {
  passphrase: { ...SECRET, label: 'New passphrase', autocomplete: 'new-password' },
  again: { ...SECRET, label: 'Once more', autocomplete: 'new-password' },
};

export function checkRepeated(passphrase: string | undefined, again: string | undefined): void {
  if (again !== passphrase) throw invalidInput('again: the two new passphrases differ');
}

function untouched(): never {
  throw new NuncioError('touch-required', 'The passkey was not touched, so nothing was done.');
}

/** The assertion, as the value of a header. */
export async function touchPasskey(options: unknown): Promise<string> {
  return JSON.stringify(await startAuthentication({ optionsJSON: options as never }).catch(untouched));
}

export async function createPasskey(options: unknown): Promise<Record<string, unknown>> {
  const registration = await startRegistration({ optionsJSON: options as never }).catch((error: Error) => {
    if (error.name !== 'InvalidStateError') return untouched();
    throw invalidInput('This authenticator already holds a passkey for this console.');
  });
  return { ...registration };
}

/** In localStorage, which belongs to this origin alone. A cookie would go to every port of the host. */
const KEY = 'nuncio.token';

export const readToken = (): string | null => localStorage.getItem(KEY);

export function storeToken(token: string | null): void {
  if (token === null) localStorage.removeItem(KEY);
  else localStorage.setItem(KEY, token);
  reloadOnceSettled();
}
