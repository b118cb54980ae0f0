import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Action } from '../components/actions.tsx';
import { Dialog, Section, Table, Empty, Page } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { GuestLink, Invite, Join, Knock } from './peers-adding.tsx';
import { Bond } from './peers-bond.tsx';
import { Browse } from './peers-browse.tsx';
import { Reach, Relays } from './peers-reach.tsx';
import { Told } from './peers-told.tsx';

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

function Bonds(): JSX.Element {
  const { data, error } = useCall('peers.list', { all: true });
  // Whether the other side still keeps a bond is known only by greeting it. The greetings make the list load again.
  useCall('peers.check', {}, { isLive: false });
  const [way, setWay] = useState<Way>();
  const Adding = way && WAYS[way];
  const bonds = data?.peers.filter(({ state }) => state === 'bonded');
  const others = data?.peers.filter(({ state }) => state !== 'bonded') ?? [];
  const friends = bonds?.filter(({ level, isGuest }) => level !== 'blocked' && !isGuest) ?? [];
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
      {data?.peers.length === 0 && (
        <Empty>
          No bonds yet. Invite a friend who has a node or a guest who has only a browser, or use an invite
          that you were sent. A friend sees only what you label for friends in the <a href="#/vault">vault</a>
          .
        </Empty>
      )}
      <div class="columns">
        {bonds?.map((peer) => (
          <Bond key={peer.id} peer={peer} friends={friends} />
        ))}
      </div>
      <UnusedInvites />
      {others.length > 0 && <h2>Not bonded</h2>}
      {others.length > 0 && (
        <div class="columns">
          {others.map((peer) => (
            <Bond key={peer.id} peer={peer} friends={friends} />
          ))}
        </div>
      )}
      <div class="columns">
        <Reach />
        {data && <Relays friends={friends} />}
      </div>
      {Adding && (
        <Dialog title={way} onClose={() => setWay(undefined)}>
          <Adding />
        </Dialog>
      )}
    </Page>
  );
}

export function Peers({ query }: { query: URLSearchParams }): JSX.Element {
  const [told, browse] = [query.get('told'), query.get('browse')];
  useEffect(() => scrollTo(0, 0), [told, browse]);
  if (told) return <Told key={told} peer={told} />;
  return browse ? <Browse key={browse} peer={browse} /> : <Bonds />;
}
