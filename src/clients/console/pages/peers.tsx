import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { Dialog, Empty, Page, Problem, Section, Table } from '../components/layout.tsx';
import { Badge, Text } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';
import { Invite, Join, Knock } from './peers-adding.tsx';
import { Bond } from './peers-bond.tsx';
import './peers.css';

const WAYS = { 'Invite a friend': Invite, 'Use an invite': Join, 'Knock at a node': Knock };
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
          No bonds yet. Invite a friend, or use an invite that you were sent. A friend sees only what you
          label for friends in the <a href="#/vault">vault</a>.
        </Empty>
      )}
      <div class="columns">
        {bonds?.map((peer) => (
          <Bond key={peer.id} peer={peer} />
        ))}
      </div>
      {others.length > 0 && (
        <Section title="Not bonded">
          <Table
            rows={others}
            columns={{
              Name: ({ name }) => <Text>{name}</Text>,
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
