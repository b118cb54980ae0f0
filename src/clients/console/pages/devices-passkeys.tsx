import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { NuncioError } from '../../../protocol/errors.ts';
import { createPasskey, deviceName } from '../auth/credentials.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Empty, Section, Table } from '../components/layout.tsx';
import { Text, When } from '../components/text.tsx';
import { call, post, useCall } from '../lib/rpc.ts';

type Request = Output<'passkeys.request'>;

/** Where this browser has no passkey to touch, the new one waits on a card. */
async function enrol(name: string): Promise<Request | undefined> {
  const enrolment = { name, registration: await createPasskey(await post('/enrolment')) };
  return call('passkeys.add', enrolment).then(
    () => undefined,
    (error: NuncioError) => {
      if (error.code !== 'owner-only' && error.code !== 'touch-required') throw error;
      return call('passkeys.request', enrolment);
    },
  );
}

function Waiting({ card, checkCode }: Request): JSX.Element {
  const state = useCall('inbox', { all: true }).data?.items.find(({ id }) => id === card)?.state ?? 'pending';
  if (state === 'done')
    return (
      <p class="callout good" role="status">
        The passkey was approved, and works here now.
      </p>
    );
  if (state !== 'pending')
    return (
      <p class="callout bad" role="status">
        The passkey was not approved. Enrol it again.
      </p>
    );
  return (
    <p class="callout warn" role="status">
      Within ten minutes, open the Inbox on a device that has a passkey, and approve the card with the check
      code <code>{checkCode}</code>.
    </p>
  );
}

export function Passkeys(): JSX.Element {
  const { data, error } = useCall('passkeys.list', {});
  const [request, setRequest] = useState<Request>();
  const { hostname, port } = location;
  const hosts = new Set(data?.passkeys.map(({ host }) => host));
  const isAddress = /^[\d.]+$|^\[/.test(hostname);
  return (
    <Section
      title="Passkeys"
      lead="With a passkey, approving or changing anything in any browser needs your touch. Denying and pausing do not."
      error={error}
    >
      {data?.passkeys.length === 0 && (
        <Empty>
          None yet, so a program that can click in this window can approve. A passkey made here works only at{' '}
          {hostname}. A browser at another address will need its own, which you approve from here.
        </Empty>
      )}
      {hosts.size > 0 && !hosts.has(hostname) && (
        <p class="callout warn">
          No passkey works at {hostname}, so this browser cannot approve or change anything yet. Enrol one,
          and approve it at {[...hosts].join(' or ')}. A phone that was paired in the last ten minutes needs
          no approval.
        </p>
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
      {request && <Waiting {...request} />}
      {isAddress ? (
        <p>
          A passkey needs a host name. On the node's machine,{' '}
          <a href={`http://localhost:${port}/#/devices`}>open the console at localhost</a>.
        </p>
      ) : (
        <Form
          submit="Enrol a passkey"
          onSubmit={({ name = '' }) => enrol(name).then(setRequest)}
          isInline
          fields={{ name: { label: 'Passkey name', initial: deviceName(), maxLength: 60, isRequired: true } }}
        />
      )}
    </Section>
  );
}
