import type { JSX } from 'preact';
import { Form, Field } from '../components/actions.tsx';
import { post } from '../lib/rpc.ts';
import { deviceName, ownerKeyFrom, storeToken } from './credentials.ts';

async function signIn({ passphrase = '' }: Record<string, string>): Promise<void> {
  const ownerKey = await ownerKeyFrom(passphrase);
  storeToken(((await post('/login', { ownerKey, name: deviceName() })) as { token: string }).token);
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
      <Field label="Device name" name="name" defaultValue={deviceName()} maxLength={60} required />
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
          <Field
            label="Passphrase"
            type="password"
            name="passphrase"
            autocomplete="current-password"
            required
            autofocus
          />
        </Form>
      )}
    </main>
  );
}
