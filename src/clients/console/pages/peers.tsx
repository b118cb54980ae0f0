import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action } from '../components/actions.tsx';
import { Dialog, Section, Table, Empty, Page } from '../components/layout.tsx';
import { Badge, count, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { GuestLink, Invite, Join, Knock } from './peers-adding.tsx';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

type Peer = Output<'peers.list'>['peers'][number];

const MOST_DOCUMENTS_SHOWN = 20;

function Told({ peer }: { peer: Peer }): JSX.Element {
  const { data, error } = useCall('disclosures', { peer: peer.id });
  if (!data) return <Problem error={error} />;
  if (data.disclosures.length === 0) return <p class="muted">Nothing from your documents yet.</p>;
  const rows = data.disclosures.toSorted((one, other) => other.told - one.told);
  return (
    <>
      <Table
        rows={rows.slice(0, MOST_DOCUMENTS_SHOWN)}
        columns={{
          Document: ({ path }) => (
            <a href={`#/audit?${new URLSearchParams({ peer: peer.id, document: path }).toString()}`}>
              <Text>{path}</Text>
            </a>
          ),
          Told: ({ told, characters }) => `${told.toLocaleString('en')} of ${count(characters, 'character')}`,
          Budget: ({ told, allowance }) =>
            allowance === null ? 'lifted' : `${Math.max(0, allowance - told).toLocaleString('en')} left`,
        }}
      />
      {rows.length > MOST_DOCUMENTS_SHOWN && (
        <small>And less from {count(rows.length - MOST_DOCUMENTS_SHOWN, 'other document')}.</small>
      )}
    </>
  );
}

function Manage({ peer, onDone }: { peer: Peer; onDone: () => void }): JSX.Element {
  const isBlocked = peer.level === 'blocked';
  return (
    <>
      <Form
        method="peers.rename"
        submit="Rename"
        isInline
        fixed={{ peer: peer.id }}
        fields={{ name: { label: 'Name on this node', initial: peer.name, help: '' } }}
        onDone={onDone}
      />
      <Form
        method="peers.set"
        submit={isBlocked ? 'Unblock' : 'Change level'}
        isInline
        fixed={{ peer: peer.id }}
        fields={{
          level: {
            choices: [
              ['friend', 'Friend'],
              ['trusted', 'Trusted'],
            ],
            initial: peer.level === 'trusted' ? 'trusted' : 'friend',
            help: '',
          },
        }}
        onDone={onDone}
      />
      <div class="row">
        {!isBlocked && (
          <Action
            tone="danger"
            onAct={() => call('peers.set', { peer: peer.id, level: 'blocked' }).then(onDone)}
          >
            Block
          </Action>
        )}
        <Action
          tone="danger"
          confirm={
            <>
              This ends your bond with <Text>{peer.name}</Text>. Their requests in flight fail and their cards
              are void. What they were told stays with them.
            </>
          }
          onAct={() => call('revoke', { peer: peer.id }).then(onDone)}
        >
          Revoke
        </Action>
      </div>
    </>
  );
}

function Bond({ peer }: { peer: Peer }): JSX.Element {
  const [dialog, setDialog] = useState<'manage' | 'link'>();
  const close = (): void => setDialog(undefined);
  const isBlocked = peer.level === 'blocked';
  return (
    <Section
      title={peer.name}
      actions={
        <>
          {peer.isGuest && !isBlocked && (
            <button type="button" onClick={() => setDialog('link')}>
              New link
            </button>
          )}
          <button type="button" onClick={() => setDialog('manage')}>
            Manage
          </button>
        </>
      }
    >
      <dl class="facts">
        <dt>Level</dt>
        <dd>
          <Badge>{peer.level}</Badge> {peer.isGuest && <Badge>guest</Badge>}{' '}
          {peer.needsLink && 'Cannot ask until they open a new link. '}
          {peer.ceiling && `sees up to ${peer.ceiling}`}
        </dd>
        <dt>Last seen</dt>
        <dd>{peer.lastSeen ? <When time={peer.lastSeen} /> : 'never'}</dd>
        {!peer.isGuest && (
          <>
            <dt>Route</dt>
            <dd>
              <Badge>{peer.route}</Badge>
            </dd>
            <dt>Check code</dt>
            <dd>
              <code>{peer.checkCode}</code>
            </dd>
          </>
        )}
      </dl>
      <h3>What they have been told</h3>
      <Told peer={peer} />
      <p class="row bond-links">
        {!isBlocked && !peer.isGuest && <a href={`#/ask?peer=${peer.id}`}>Ask them</a>}
        <a href={`#/vault?as=${peer.id}`}>View the vault as them</a>
        <a href={`#/audit?peer=${peer.id}`}>Their audit</a>
      </p>
      {dialog === 'link' && (
        <Dialog title={`New link for ${peer.name}`} onClose={close}>
          <GuestLink guest={peer.name} />
        </Dialog>
      )}
      {dialog === 'manage' && (
        <Dialog title={`Manage ${peer.name}`} onClose={close}>
          <Manage peer={peer} onDone={close} />
        </Dialog>
      )}
    </Section>
  );
}

function UnusedInvites(): JSX.Element | null {
  const invites = useCall('invites.list', {}).data?.invites ?? [];
  if (invites.length === 0) return null;
  return (
    <Section title="Invites not used yet">
      <Table
        rows={invites}
        columns={{
          For: ({ guest }) =>
            guest ? (
              <>
                <Text>{guest}</Text> <Badge>guest</Badge>
              </>
            ) : (
              'a node'
            ),
          Level: ({ level }) => <Badge>{level}</Badge>,
          Made: ({ created }) => <When time={created} />,
          Ends: ({ expires }) => <When time={expires} />,
          Action: ({ id }) => (
            <Action tone="danger" onAct={() => call('invites.cancel', { id })}>
              Cancel
            </Action>
          ),
        }}
      />
    </Section>
  );
}

const WAYS = {
  'Invite a friend': Invite,
  'Invite a guest': GuestLink,
  'Use an invite': Join,
  'Knock at a node': Knock,
};
type Way = keyof typeof WAYS;

export function Peers(): JSX.Element {
  const { data, error } = useCall('peers.list', { all: true });
  const [way, setWay] = useState<Way>();
  const Adding = way && WAYS[way];
  const bonds = data?.peers.filter(({ state }) => state === 'bonded');
  const others = data?.peers.filter(({ state }) => state !== 'bonded') ?? [];
  return (
    <Page
      title="Peers"
      lead="Who may ask your node, and what each has been told."
      actions={(Object.keys(WAYS) as Way[]).map((each, index) => (
        <button key={each} type="button" class={index === 0 ? 'primary' : ''} onClick={() => setWay(each)}>
          {each}
        </button>
      ))}
    >
      <Problem error={error} />
      {bonds?.length === 0 && (
        <Empty>
          No bonds yet. Invite a friend who has a node or a guest who has only a browser, or use an invite
          that you were sent. A friend sees only what you label for friends in the <a href="#/vault">vault</a>
          .
        </Empty>
      )}
      <div class="columns">
        {bonds?.map((peer) => (
          <Bond key={peer.id} peer={peer} />
        ))}
      </div>
      <UnusedInvites />
      {others.length > 0 && (
        <Section title="Not bonded">
          <Table
            rows={others}
            columns={{
              Name: ({ name, isGuest }) => (
                <>
                  <Text>{name}</Text> {isGuest && <Badge>guest</Badge>}
                </>
              ),
              State: ({ state, level }) => <Badge>{level === 'blocked' ? level : state}</Badge>,
              History: ({ id }) => <a href={`#/audit?peer=${id}`}>Their audit</a>,
            }}
          />
        </Section>
      )}
      {Adding && (
        <Dialog title={way} onClose={() => setWay(undefined)}>
          <Adding />
        </Dialog>
      )}
    </Page>
  );
}
