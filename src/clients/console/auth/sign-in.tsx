import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { invalidInput } from '../../../protocol/errors.ts';
import { Copy } from '../components/actions.tsx';
import { Button } from '../components/layout.tsx';
import { post } from '../lib/rpc.ts';
import { deviceName, ownerKeyFrom, SECRET, storeToken } from './credentials.ts';
import { Form } from '../components/form.tsx';

async function signIn({ passphrase = '' }: Record<string, string>): Promise<void> {
  const ownerKey = await ownerKeyFrom(passphrase);
  storeToken(((await post('/login', { ownerKey, name: deviceName() })) as { token: string }).token);
}

const codeIn = (link: string): string | undefined => /#pair=(\S+)/.exec(link)?.[1];

/** Only an iPhone's or iPad's browser has this. What it installs on the home screen has a storage of its own. */
const { standalone: isOnHomeScreen } = navigator as { standalone?: boolean };

/** It waits for a press, so that an app's preview of the link does not spend the code. */
function Pairing({ code: given }: { code: string | undefined }): JSX.Element {
  const pair = async ({ name, link = '' }: Record<string, string>): Promise<void> => {
    const code = given ?? codeIn(link);
    if (!code) throw invalidInput('link: paste the whole link, from "Pair a phone" on the Devices page');
    const { token } = (await post('/pair', { code, name })) as { token: string };
    history.replaceState(null, '', '/#/inbox');
    storeToken(token);
  };
  return (
    <Form
      submit="Pair this device"
      onSubmit={pair}
      fields={{
        ...(!given && {
          link: {
            label: 'Pairing link',
            help: 'In a browser that is signed in, open Devices, press "Pair a phone" and copy the link.',
            isRequired: true,
          },
        }),
        name: { label: 'Device name', initial: deviceName(), maxLength: 60, isRequired: true },
      }}
    />
  );
}

export function SignIn(): JSX.Element {
  const code = codeIn(location.hash);
  const [isPairing, setPairing] = useState(Boolean(code ?? isOnHomeScreen));
  return (
    <main class="sign-in">
      <img src="/icon.svg" alt="" width="56" height="56" />
      <h1>Nuncio</h1>
      {isOnHomeScreen && (
        <p>An app on the home screen does not share the browser's pairing, so it needs its own.</p>
      )}
      {isPairing ? (
        <Pairing code={code} />
      ) : (
        <Form
          submit="Sign in"
          onSubmit={signIn}
          fields={{ passphrase: { ...SECRET, autocomplete: 'current-password', autofocus: true } }}
        />
      )}
      {code && isOnHomeScreen === false && (
        <>
          <p>
            Do you want it on your home screen? Then pair there instead: copy this link, choose Share and "Add
            to Home Screen", open the app and paste the link.
          </p>
          <Copy text={location.href}>Copy the link</Copy>
        </>
      )}
      <Button onClick={() => setPairing(!isPairing)}>
        {isPairing ? 'Use the passphrase' : 'Use a pairing link'}
      </Button>
    </main>
  );
}
