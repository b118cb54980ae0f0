import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { deviceName, createPasskey } from '../auth/credentials.ts';
import { Action } from '../components/actions.tsx';
import { Dialog, Empty, Page, Section, Table } from '../components/layout.tsx';
import { QrCode, Badge, Quote, Text, When } from '../components/text.tsx';
import { call, post, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';

export function PairingLink({ pairing }: { pairing: Output<'pair'> }): JSX.Element {
  return (
    <>
      <QrCode text={pairing.url} label="The pairing link as a QR code" />
      <Quote isCode>{pairing.url}</Quote>
      <p class="muted">It works once, for five minutes. Whoever opens it can act as you.</p>
    </>
  );
}

function SignedIn(): JSX.Element {
  const { data, error } = useCall('devices.list', {});
  const [pairing, setPairing] = useState<Output<'pair'>>();
  return (
    <Section
      title="Signed in"
      lead="Each of these can act as you. Changing the passphrase signs them all out."
      error={error}
    >
      {data && (
        <Table
          rows={data.devices}
          columns={{
            Device: ({ name, isCurrent }) => (
              <>
                <Text>{name}</Text> {isCurrent && <Badge tone="good">this one</Badge>}
              </>
            ),
            Id: ({ id }) => <code>{id}</code>,
            At: ({ origin }) => new URL(origin).host,
            Since: ({ created }) => <When time={created} />,
            Ends: ({ expires }) => <When time={expires} />,
            Action: ({ id }) => (
              <Action tone="danger" onAct={() => call('devices.revoke', { id })}>
                Revoke
              </Action>
            ),
          }}
        />
      )}
      <div class="row">
        <Action tone="primary" onAct={() => call('pair', {}).then(setPairing)}>
          Pair a phone
        </Action>
      </div>
      {pairing && (
        <Dialog title="Scan this with your phone" onClose={() => setPairing(undefined)}>
          <PairingLink pairing={pairing} />
        </Dialog>
      )}
    </Section>
  );
}

async function enrol({ name = '' }: Record<string, string>): Promise<void> {
  await call('passkeys.add', { name, registration: await createPasskey(await post('/enrolment')) });
}

function Passkeys(): JSX.Element {
  const { data, error } = useCall('passkeys.list', {});
  return (
    <Section
      title="Passkeys"
      lead="With a passkey, approving or changing anything in a browser needs your touch. Denying and pausing do not."
      error={error}
    >
      {data?.passkeys.length === 0 && (
        <Empty>None yet, so a program that can click in this window can approve.</Empty>
      )}
      {data && (
        <Table
          rows={data.passkeys}
          columns={{
            Passkey: ({ name }) => <Text>{name}</Text>,
            For: ({ host }) => host,
            Since: ({ created }) => <When time={created} />,
            Action: ({ id }) => (
              <Action tone="danger" onAct={() => call('passkeys.remove', { id })}>
                Remove
              </Action>
            ),
          }}
        />
      )}
      <Form
        submit="Enrol a passkey"
        onSubmit={enrol}
        isInline
        fields={{ name: { label: 'Passkey name', initial: deviceName(), maxLength: 60, isRequired: true } }}
      />
    </Section>
  );
}

function Ntfy(): JSX.Element {
  const { data, error } = useCall('ntfy.status', {});
  return (
    <Section
      title="Notifications on your phone"
      lead="An ntfy topic is told that something waits or a run has ended, and never what."
      error={error}
    >
      {data?.isOn ? (
        <div class="row">
          <Badge tone="good">on</Badge>
          <Action onAct={() => call('ntfy.off', {})}>Turn off</Action>
        </div>
      ) : (
        <Form method="ntfy.on" submit="Turn on" isInline fields={{ topicUrl: { label: 'Topic URL' } }} />
      )}
    </Section>
  );
}

export function Devices(): JSX.Element {
  return (
    <Page title="Devices" lead="The browsers and phones that open this console.">
      <SignedIn />
      <Passkeys />
      <Ntfy />
    </Page>
  );
}
