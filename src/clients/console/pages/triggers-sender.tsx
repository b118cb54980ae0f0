import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TriggerView } from '../../../protocol/catalog/triggers.ts';
import type { TriggerDefinition } from '../../../protocol/triggers.ts';
import { Action, Copy } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Opener, Section } from '../components/layout.tsx';
import { Code, sentenceCase, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

const PLACES = {
  github: [
    'Paste into GitHub',
    'In the repository: Settings, Webhooks, Add webhook. Gitea and Forgejo ask for the same.',
  ],
  bitbucket: ['Paste into Bitbucket', 'In the repository: Repository settings, Webhooks, Add webhook.'],
  standard: ['Paste into the sender', 'It makes the secret itself, and shows it to you.'],
} as const;

/** GitHub's box for an event is its name in the plural, except for these. */
const BOXES = new Map(
  Object.entries({
    push: 'Pushes',
    issues: 'Issues',
    status: 'Statuses',
    deployment_status: 'Deployment statuses',
    create: 'Branch or tag creation',
    delete: 'Branch or tag deletion',
  }),
);

function eventsOf({ source, event = [] }: TriggerDefinition): string {
  const names = event.flatMap((each) => each.split(',')).map((each) => each.trim());
  if (source !== 'github') return names.join(', ') || 'All of them';
  const kinds = [...new Set(names.map((name) => name.toLowerCase().split('.')[0]!))];
  if (kinds.length === 0 || kinds.some((kind) => kind.includes('*'))) return 'Send me everything';
  const boxes = kinds.map((kind) => BOXES.get(kind) ?? `${sentenceCase(kind.replaceAll('_', ' '))}s`);
  return `Let me select individual events: ${boxes.join(', ')}`;
}

const newSecret = (): string =>
  Array.from(crypto.getRandomValues(new Uint8Array(32)), (byte) => byte.toString(16).padStart(2, '0')).join(
    '',
  );

const Copyable = ({ text, what }: { text: string; what: string }): JSX.Element => (
  <>
    <Code>{text}</Code> <Copy key={text} text={text}>{`Copy the ${what}`}</Copy>
  </>
);

function Secret({ trigger: { name, hasSecret, definition } }: { trigger: TriggerView }): JSX.Element {
  const [made, setMade] = useState<string>();
  const make = async (): Promise<void> => {
    const secret = newSecret();
    await call('triggers.secret', { name, secret });
    setMade(secret);
  };
  if (made)
    return (
      <>
        <Copyable text={made} what="secret" />
        <p class="callout warn">It is set. Copy it now: it is not shown again.</p>
      </>
    );
  const overlap = { label: 'Take the old one too for', help: 'Such as 30m or 1h.' };
  return (
    <>
      <span>{hasSecret ? 'Set, and never shown again.' : 'None yet.'}</span>
      {definition.source !== 'standard' && (
        <Action
          confirm={hasSecret && 'Deliveries are rejected until the sender has the new one.'}
          onAct={make}
        >
          {hasSecret ? 'Make a new secret' : 'Make a secret'}
        </Action>
      )}
      <Opener label="Enter a secret" title={`The secret of ${name}`}>
        {(close) => (
          <Form
            method="triggers.secret"
            submit="Save"
            fixed={{ name }}
            fields={{ secret: { autofocus: true }, ...(hasSecret && { overlap }) }}
            onDone={close}
          />
        )}
      </Opener>
    </>
  );
}

/** The node has one listener for all its triggers. */
function Listener(): JSX.Element | null {
  const listen = useCall('config.get', { key: 'webhooks.listen' }).data;
  const address = useCall('config.get', { key: 'webhooks.publicUrl' }).data;
  if (!(listen && 'value' in listen && address && 'value' in address)) return null;
  if (!listen.value)
    return (
      <>
        <p class="callout warn">The listener is off, so no delivery can arrive.</p>
        <Form
          method="config.set"
          submit="Turn it on"
          isInline
          fixed={{ key: 'webhooks.listen' }}
          fields={{ value: { label: 'Listen at', initial: '127.0.0.1:4748', help: '' } }}
        />
      </>
    );
  const value = {
    label: 'Public address',
    help: 'It holds for every trigger.',
    initial: address.value,
    isRequired: true,
  };
  return (
    <>
      <p class={address.value ? 'muted' : 'callout warn'}>
        For a sender on the internet, point a tunnel or a reverse proxy at{' '}
        <Code>{listen.value as string}</Code>, and give its address here.
      </p>
      <Form
        key="address"
        method="config.set"
        submit="Save the address"
        fixed={{ key: 'webhooks.publicUrl' }}
        fields={{ value }}
      />
    </>
  );
}

export function Sender({ trigger }: { trigger: TriggerView }): JSX.Element {
  const { url, definition } = trigger;
  const [title, lead] = PLACES[definition.source];
  return (
    <Section title={title} lead={lead}>
      <dl class="to-paste">
        <dt>Payload URL</dt>
        <dd class="row">{url ? <Copyable text={url} what="address" /> : 'None until the listener is on.'}</dd>
        {definition.source === 'github' && <dt>Content type</dt>}
        {definition.source === 'github' && (
          <dd class="row">
            <Copyable text="application/json" what="type" />
          </dd>
        )}
        <dt>Secret</dt>
        <dd class="row">
          <Secret trigger={trigger} />
        </dd>
        <dt>Events</dt>
        <dd>
          <Text>{eventsOf(definition)}</Text>
        </dd>
      </dl>
      <Listener />
    </Section>
  );
}
