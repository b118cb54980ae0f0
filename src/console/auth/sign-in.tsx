import { scryptAsync } from '@noble/hashes/scrypt.js';
import type { JSX } from 'preact';
import { Form } from '../components/actions.tsx';
import { post } from '../lib/rpc.ts';
import { storeToken } from './token.ts';

const base64url = (bytes: Uint8Array): string =>
  btoa(String.fromCodePoint(...bytes))
    .replaceAll('+', '-')
    .replaceAll('/', '_')
    .replaceAll('=', '');
const bytesOf = (text: string): Uint8Array =>
  Uint8Array.from(atob(text.replaceAll('-', '+').replaceAll('_', '/')), (letter) => letter.codePointAt(0)!);

/** The slow step happens here, so the passphrase never leaves the page. */
async function signIn({ passphrase = '' }: Record<string, string>): Promise<void> {
  const { salt } = (await (await fetch('/salt')).json()) as { salt: string };
  const key = await scryptAsync(passphrase.normalize('NFKC'), bytesOf(salt), {
    N: 2 ** 17,
    r: 8,
    p: 1,
    dkLen: 32,
    asyncTick: 100,
  });
  storeToken(((await post('/login', { ownerKey: base64url(key) })) as { token: string }).token);
}

export function SignIn(): JSX.Element {
  return (
    <main class="sign-in">
      <img src="/icon.svg" alt="" width="56" height="56" />
      <h1>Nuncio</h1>
      <Form submit="Sign in" onSubmit={signIn}>
        <label class="field">
          Passphrase
          <input type="password" name="passphrase" autocomplete="current-password" required autofocus />
        </label>
      </Form>
    </main>
  );
}
