import type { JSX } from 'preact';
import { useEffect } from 'preact/hooks';
import type { PeerView, RelayStatus } from '../../../protocol/catalog/peers.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { describeReach } from '../../../protocol/reach.ts';
import { Action, Copy } from '../components/actions.tsx';
import type { Choice } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Section } from '../components/layout.tsx';
import { Badge, Code, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

const LOOK_EVERY_MS = 5000;

/** A router or a relay answers in its own time, and the node sends no event for that. */
function useWatched<Name extends 'status' | 'relay.status'>(method: Name): ReturnType<typeof useCall<Name>> {
  const loaded = useCall(method, {} as never);
  useEffect(() => {
    const timer = setInterval(loaded.reload, LOOK_EVERY_MS);
    return () => clearInterval(timer);
  }, []);
  return loaded;
}

function Announce(): JSX.Element | null {
  const { data } = useCall('config.get', { key: 'network.announce' });
  if (!data || !('value' in data)) return null;
  const help = 'Forward a port to this machine in your router, then say where it is from outside.';
  return (
    <details>
      <summary>Announce a forwarded port</summary>
      <Form
        method="config.set"
        submit="Announce"
        fixed={{ key: 'network.announce' }}
        fields={{
          value: {
            label: 'Outside addresses',
            type: 'list',
            isRequired: false,
            initial: data.value,
            placeholder: '/dns4/home.example.org/tcp/4747',
            help,
          },
        }}
        onSubmit={({ key, value = [] }) => call('config.set', { key, value })}
      />
    </details>
  );
}

export function Reach(): JSX.Element | null {
  const { data: status } = useWatched('status');
  if (!status?.reach) return null;
  const { isReached, facts, steps } = describeReach(status.reach);
  const isUpnpOff = status.reach.upnp === 'off';
  const sentences = facts.map((fact) => `${fact[0]!.toUpperCase()}${fact.slice(1)}.`);
  return (
    <Section title="Can friends reach you?">
      <p class={`callout ${isReached ? 'good' : 'warn'}`}>
        <Text>{sentences.join(' ')}</Text>
      </p>
      {steps.length > 0 && (
        <>
          <h3>{steps.length > 1 ? 'What you can do' : 'The next step'}</h3>
          <ul>
            {steps.map(({ text, by }) => (
              <li key={text}>
                {text}
                {by && (by.startsWith('relay') ? ', under "Relays".' : ', below.')}
              </li>
            ))}
          </ul>
        </>
      )}
      <div class="row">
        <Action onAct={() => call('config.set', { key: 'network.upnp', value: isUpnpOff })}>
          {isUpnpOff ? 'Ask the router for a port' : 'Stop asking the router'}
        </Action>
      </div>
      <Announce />
      <details>
        <summary>Your addresses, for a friend who knocks</summary>
        <ul class="entries">
          {status.addresses.map((address) => (
            <li key={address} class="row">
              <Code>{address}</Code>
              <Copy text={address}>Copy</Copy>
            </li>
          ))}
        </ul>
      </details>
    </Section>
  );
}

const RELAY_STATES: Record<RelayStatus['relays'][number]['state'], [badge: string, meaning: string]> = {
  reserved: ['working', 'Whoever can reach it can reach you through it.'],
  unreachable: ['no answer', 'Your node keeps trying.'],
  refused: ['refused', 'Its owner must turn on relaying, and keep your bond. Your node keeps trying.'],
  unbonded: ['no bond', 'Renew the bond, or stop using it.'],
};

export function Relays({ friends }: { friends: PeerView[] }): JSX.Element {
  const { data, error } = useWatched('relay.status');
  const { relays = [], served = [], isServing = false } = data ?? {};
  const choices = friends
    .filter(({ id }) => !relays.some((relay) => relay.id === id))
    .map(({ id, name }): Choice => [id, name]);
  return (
    <Section
      title="Relays"
      lead="A friend whose node can be reached passes calls on to yours, and cannot read them."
      error={error}
    >
      {relays.length > 0 && (
        <ul class="entries">
          {relays.map(({ id, name, state }) => (
            <li key={id} class="row">
              <p>
                <Text>{name}</Text>{' '}
                <Badge tone={state === 'reserved' ? 'good' : 'warn'}>{RELAY_STATES[state][0]}</Badge>{' '}
                <small>{RELAY_STATES[state][1]}</small>
              </p>
              <Action onAct={() => call('relay.drop', { peer: id })}>Stop using it</Action>
            </li>
          ))}
        </ul>
      )}
      {friends.length === 0 && (
        <p class="muted">To use one, bond with that friend first: use their invite.</p>
      )}
      {choices.length > 0 && relays.length < LIMITS.relays && (
        <Form
          method="relay.use"
          submit="Use as a relay"
          isInline
          fields={{ peer: { label: 'Friend', choices, help: '' } }}
        />
      )}
      <h3>For your friends</h3>
      <p>
        {isServing ? (
          <>
            Your node relays for its bonds. Using it now: <Text>{served.join(', ') || 'nobody'}</Text>.
          </>
        ) : (
          'Your node relays for no one. If it does, their files pass over your connection, with no limit.'
        )}
      </p>
      <div class="row">
        <Action onAct={() => call('relay.serve', { off: isServing })}>
          {isServing ? 'Stop relaying' : 'Relay for friends'}
        </Action>
      </div>
    </Section>
  );
}
