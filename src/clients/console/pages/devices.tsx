import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action, Copy } from '../components/actions.tsx';
import { Dialog, Page, Section, Table } from '../components/layout.tsx';
import { QrCode, Badge, Quote, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { Passkeys } from './devices-passkeys.tsx';

export function PairingLink({ pairing }: { pairing: Output<'pair'> }): JSX.Element {
  return (
    <>
      <QrCode text={pairing.url} label="The pairing link as a QR code" />
      <Quote isCode>{pairing.url}</Quote>
      <p class="muted">
        It works once, for five minutes. Whoever opens it can act as you. An app on an iPhone's home screen
        needs a pairing of its own: paste a link into it.
      </p>
      <div class="row">
        <Copy text={pairing.url}>Copy the link</Copy>
      </div>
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

const SCOPES = { agent: 'Act as an agent', metrics: 'Read the metrics' };

function Tokens(): JSX.Element {
  const { data, error } = useCall('tokens.list', {});
  const [made, setMade] = useState<Output<'tokens.add'>>();
  return (
    <Section
      title="Tokens"
      lead="For an agent on another machine, or for reading metrics. No token can act as you."
      error={error}
    >
      <Table
        rows={data?.tokens.map((token) => ({ ...token, id: token.name })) ?? []}
        columns={{
          Token: ({ name }) => <Text>{name}</Text>,
          May: ({ scope }) => SCOPES[scope],
          Since: ({ created }) => <When time={created} />,
          Action: ({ name }) => (
            <Action tone="danger" onAct={() => call('tokens.revoke', { name })}>
              Revoke
            </Action>
          ),
        }}
      />
      <Form
        key={made?.name}
        method="tokens.add"
        submit="Make a token"
        isInline
        onDone={setMade}
        fields={{
          name: { label: 'Token name' },
          scope: { label: 'It may', help: '', choices: Object.entries(SCOPES) },
        }}
      />
      {made && (
        <Dialog title="Copy the token now" onClose={() => setMade(undefined)}>
          <Quote isCode>{made.token}</Quote>
          <p class="muted">It is not shown again.</p>
          <div class="row">
            <Copy text={made.token}>Copy the token</Copy>
          </div>
        </Dialog>
      )}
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
      <Tokens />
    </Page>
  );
}
