import type { JSX } from 'preact';
import { post } from '../lib/rpc.ts';
import { deviceName, ownerKeyFrom, storeToken } from './credentials.ts';
import { Form } from '../components/form.tsx';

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
    <Form
      submit="Pair this device"
      onSubmit={pair}
      fields={{ name: { label: 'Device name', initial: deviceName(), maxLength: 60, isRequired: true } }}
    />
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
        <Form
          submit="Sign in"
          onSubmit={signIn}
          fields={{
            passphrase: {
              type: 'password',
              autocomplete: 'current-password',
              autofocus: true,
              isRequired: true,
            },
          }}
        />
      )}
    </main>
  );
}
