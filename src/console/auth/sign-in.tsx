import { scryptAsync } from '@noble/hashes/scrypt.js';
import type { JSX } from 'preact';
import { Form } from '../components/actions.tsx';
import { post } from '../lib/rpc.ts';
import { deviceName } from './device-name.ts';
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
  storeToken(
    ((await post('/login', { ownerKey: base64url(key), name: deviceName() })) as { token: string }).token,
  );
}

/** It waits for a press, so that an app's preview of the link does not spend the code. */
function Pairing({ code }: { code: string }): JSX.Element {
  const pair = async ({ name }: Record<string, string>): Promise<void> => {
    const { token } = (await post('/pair', { code, name })) as { token: string };
    history.replaceState(null, '', '/#/inbox');
    storeToken(token);
  };
  return (
    <Form submit="Pair this device" onSubmit={pair}>
      <label class="field">
        Device name
        <input name="name" defaultValue={deviceName()} maxLength={60} required />
      </label>
    </Form>
  );
}

export function SignIn(): JSX.Element {
  const code = /^#pair=(.+)/.exec(location.hash)?.[1];
  return (
    <main class="sign-in">
      <img src="/icon.svg" alt="" width="56" height="56" />
      <h1>Nuncio</h1>
      {code ? (
        <Pairing code={code} />
      ) : (
        <Form submit="Sign in" onSubmit={signIn}>
          <label class="field">
            Passphrase
            <input type="password" name="passphrase" autocomplete="current-password" required autofocus />
          </label>
        </Form>
      )}
    </main>
  );
}
