import type { JSX } from 'preact';
import { useContext } from 'preact/hooks';
import { purposeOf } from '../../../protocol/catalog/call-title.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { inWords } from '../../../protocol/words.ts';
import { Action } from '../components/actions.tsx';
import { Catalog } from '../components/fields.tsx';
import { Page, Section, Table } from '../components/layout.tsx';
import { Badge, count, Text, When, Code } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Advice, Problem } from '../components/problem.tsx';
import { searchInWords } from './settings.tsx';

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

type Methods = { name: string; summary: string }[];

/** The node's own chores, and its notices, which are cards, have no words and are left to the audit. */
function linesOfActs({ acts }: Output<'away'>, methods: Methods): string[] {
  return acts.flatMap(({ intent, count: times }) => {
    const description = methods.find(({ name }) => name === intent)?.summary;
    const deed = intent === 'toolcall.decide' ? 'use a tool' : description && purposeOf({ description }).deed;
    if (deed) return `Agents were allowed to ${deed}: ${count(times, 'time')}.`;
    return inWords(intent) === intent
      ? []
      : `By agents or the node, ${inWords(intent)}: ${count(times, 'time')}.`;
  });
}

function linesOf(away: Output<'away'>, methods: Methods): string[] {
  return [
    ...away.newBonds.map((name) => `${name} joined.`),
    ...linesOfActs(away, methods),
    away.strangersRefused > 0 ? `${count(away.strangersRefused, 'message')} from strangers refused.` : '',
    away.wrongPassphrases > 0 ? `${count(away.wrongPassphrases, 'wrong passphrase')}.` : '',
    away.expiredCards > 0 ? `${count(away.expiredCards, 'card')} expired, not run.` : '',
  ].filter(Boolean);
}

function Away(): JSX.Element | null {
  const { data } = useCall('away', { peek: true });
  const methods = useContext(Catalog) as Methods | undefined;
  if (!data || !methods) return null;
  const lines = linesOf(data, methods);
  const peers = data.peers.filter(({ answered, notFound, refused }) => answered + notFound + refused > 0);
  const isQuiet = lines.length + peers.length === 0;
  return (
    <Section
      title="While you were away"
      lead={
        data.since > 0 && (
          <>
            The count began <When time={data.since} />.
          </>
        )
      }
      actions={!isQuiet && <Action onAct={() => call('away', {})}>Mark as seen</Action>}
    >
      <Table
        rows={peers}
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
      {isQuiet && <p>Nothing was answered or refused, and no agent has acted.</p>}
    </Section>
  );
}

const PARTS: Record<string, string> = {
  core: 'Rules and keys',
  diplomat: 'Talking to peers',
  vault: 'Reading your notes',
  brain: 'Picking answers',
  tools: 'Running tools',
  valkey: 'The job queue',
  model: 'The writing model',
};

export function Home(): JSX.Element {
  const { data, error } = useCall('status', {});
  // What was true before the node fell silent may be so no longer.
  const status = error ? undefined : data;
  // These stand above every page already.
  const faults = useCall('health', {}).data?.faults;
  const troubles =
    (faults && status?.degraded.filter((why) => !faults.some(({ message }) => why.startsWith(message)))) ??
    [];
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
        <p class="callout warn">
          Paused: peers are told nothing from your vault, and agents do nothing, until you resume.
        </p>
      )}
      {status && status.waitingCards > 0 && (
        <p class="callout warn">
          <a href="#/inbox">{count(status.waitingCards, 'card')}</a>{' '}
          {status.waitingCards === 1 ? 'waits' : 'wait'} for your word.
        </p>
      )}
      {troubles.map((why) => (
        <p key={why} class="callout bad">
          <Advice text={why} />
        </p>
      ))}
      {status?.restoredFrom && (
        <p class="callout warn">
          Restored from a backup of {new Date(status.restoredFrom).toLocaleString()}. Revocations, labels and
          rules from after that are missing, so check them before you resume.
        </p>
      )}
      <NextStep />
      <Away />
      {status && (
        <Section title="Health" lead={status.isIndexing && 'The vault is being indexed.'}>
          <div class="fields">
            {status.processes.map(({ role, state, restarts }) => (
              <p key={role} class="row">
                <Badge>{state}</Badge> {PARTS[role] ?? role}{' '}
                {restarts > 0 && <small>{count(restarts, 'restart')}</small>}
              </p>
            ))}
          </div>
          <p class="muted">
            <Advice text={searchInWords(status.search)} />
          </p>
        </Section>
      )}
    </Page>
  );
}
