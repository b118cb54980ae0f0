import type { JSX } from 'preact';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action } from '../components/actions.tsx';
import { Page, Section, Table } from '../components/layout.tsx';
import { Badge, count, Text, When, Code } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Problem } from '../components/problem.tsx';

function NextStep(): JSX.Element | null {
  const { data } = useCall('progress', {});
  if (!data || (data.shared > 0 && data.bonds > 0)) return null;
  const steps = [
    {
      isDone: data.documents > 0,
      text: (
        <>
          Put some notes in <Code>{data.vault}</Code>, then <a href="#/ask">ask them a question</a>.
        </>
      ),
    },
    {
      isDone: data.shared > 0,
      text: (
        <>
          Everything starts private. <a href="#/vault">Label a folder</a> for your friends.
        </>
      ),
    },
    {
      isDone: data.bonds > 0,
      text: (
        <>
          <a href="#/peers">Invite a friend</a>, or join one.
        </>
      ),
    },
  ];
  const next = steps.findIndex(({ isDone }) => !isDone);
  return (
    <Section title="Next steps">
      {steps.map(({ isDone, text }, index) => (
        <p key={index}>
          <Badge tone={isDone ? 'good' : index === next ? 'warn' : 'plain'}>
            {isDone ? 'done' : index === next ? 'next' : 'then'}
          </Badge>{' '}
          {text}
        </p>
      ))}
    </Section>
  );
}

function linesOf(away: Output<'away'>): string[] {
  const acts = away.acts.map((act) => `${act.intent} (${count(act.count, 'time')})`);
  return [
    ...away.newBonds.map((name) => `${name} joined.`),
    acts.length > 0 ? `By agents and the node: ${acts.join(', ')}.` : '',
    away.strangersRefused > 0 ? `${count(away.strangersRefused, 'message')} from strangers refused.` : '',
    away.wrongPassphrases > 0 ? `${count(away.wrongPassphrases, 'wrong passphrase')}.` : '',
    away.expiredCards > 0 ? `${count(away.expiredCards, 'card')} expired, not run.` : '',
  ].filter(Boolean);
}

function Away(): JSX.Element | null {
  const { data } = useCall('away', { peek: true });
  if (!data) return null;
  const lines = linesOf(data);
  const isQuiet = lines.length + data.peers.length === 0;
  return (
    <Section
      title="While you were away"
      lead={
        <>
          You last looked <When time={data.since} />.
        </>
      }
      actions={!isQuiet && <Action onAct={() => call('away', {})}>Mark as seen</Action>}
    >
      <Table
        rows={data.peers}
        columns={{
          Peer: ({ name }) => (
            <a href={`#/audit?peer=${encodeURIComponent(name)}`}>
              <Text>{name}</Text>
            </a>
          ),
          Answered: (peer) => peer.answered,
          'Not found': (peer) => peer.notFound,
          Refused: (peer) => peer.refused,
          From: (peer) => <Text>{peer.documents.join(', ')}</Text>,
        }}
      />
      {lines.map((line) => (
        <p key={line}>
          <Text>{line}</Text>
        </p>
      ))}
      {isQuiet && <p>Nothing has happened.</p>}
    </Section>
  );
}

export function Home(): JSX.Element {
  const { data: status, error } = useCall('status', {});
  const pause = status?.isPaused ? (
    <Action tone="primary" onAct={() => call('resume', {})}>
      Resume
    </Action>
  ) : (
    <Action tone="danger" onAct={() => call('pause', {})}>
      Pause everything
    </Action>
  );
  return (
    <Page
      title="Home"
      lead={
        status && (
          <>
            This node's id is <code>{status.id}</code>
          </>
        )
      }
      actions={status && pause}
    >
      <Problem error={error} />
      {status?.isPaused && (
        <p class="callout warn">Paused: nothing leaves and nothing runs until you resume.</p>
      )}
      {status && status.waitingCards > 0 && (
        <p class="callout warn">
          <a href="#/inbox">{count(status.waitingCards, 'card')}</a>{' '}
          {status.waitingCards === 1 ? 'waits' : 'wait'} for your word.
        </p>
      )}
      {status?.degraded.map((why) => (
        <p key={why} class="callout bad">
          <Text>{why}</Text>
        </p>
      ))}
      {status?.restoredFrom && (
        <p class="callout warn">
          Restored from a backup of {new Date(status.restoredFrom).toLocaleString()}. Later revocations are
          missing.
        </p>
      )}
      <NextStep />
      <Away />
      {status && (
        <Section title="Health" lead={status.isIndexing && 'The vault is being indexed.'}>
          <div class="fields">
            {status.processes.map(({ role, state, restarts }) => (
              <p key={role} class="row">
                <Badge>{state}</Badge> {role} {restarts > 0 && <small>{count(restarts, 'restart')}</small>}
              </p>
            ))}
          </div>
          <p class="muted">
            <Text>{`Search is by ${status.search.by}. ${status.search.reason ?? ''}`}</Text>
          </p>
        </Section>
      )}
    </Page>
  );
}
