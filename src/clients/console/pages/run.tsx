import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { hasProcess, isBusy, type RunEntry, type RunView, type UnsentText } from '../../../protocol/runs.ts';
import { Action, Copy } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Page, Section } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Code, Quote, Text, When } from '../components/text.tsx';
import { call, useCall, useKept } from '../lib/rpc.ts';
import { Changes } from './run-changes.tsx';

const SPEAKERS: Record<Exclude<RunEntry['kind'], 'card'>, string> = {
  prompt: 'It was told',
  text: 'It said',
  tool: 'It called',
  refusal: 'It was refused',
};

export function starterOf({ author, parent, triggerName }: RunView): string {
  if (parent) return `run ${parent}`;
  if (triggerName) return `the trigger ${triggerName}`;
  return author === 'owner' ? 'you' : 'an agent';
}

export function RunState({ run: { state, cards } }: { run: RunView }): JSX.Element {
  return isBusy(state) && cards.length > 0 ? (
    <Badge tone="warn">waits for you</Badge>
  ) : (
    <Badge>{state}</Badge>
  );
}

/** The node's words, and on further lines whatever the agent printed. */
export function Failure({ note }: { note: string }): JSX.Element {
  const [hint, ...printed] = note.split('\n');
  return (
    <>
      <Problem error={{ message: 'It failed.', hint }} />
      {printed.length > 0 && <Quote isCode>{printed.join('\n')}</Quote>}
    </>
  );
}

function Unsent({ id, unsent }: { id: string; unsent: UnsentText[] }): JSX.Element {
  return (
    <>
      {unsent.map(({ text, isDropped }, index) => (
        <div key={`${index} ${text}`} class="stack unsent">
          <div>
            <h3>{isDropped ? 'Not delivered: the run ended first' : 'Waits to be delivered'}</h3>
            <Quote>{text}</Quote>
          </div>
          {isDropped && (
            <div class="row">
              <Action onAct={() => call('runs.send', { id, text })}>Send again</Action>
              <Copy text={text}>Copy</Copy>
            </div>
          )}
        </div>
      ))}
      {unsent.some(({ isDropped }) => isDropped) && (
        <div class="row">
          <Action onAct={() => call('runs.forget', { id })}>Forget what was not delivered</Action>
        </div>
      )}
    </>
  );
}

function Standing({ run }: { run: RunView }): JSX.Element {
  const { workspace, created, servers, pullRequest, note } = run;
  const link = (address: string): JSX.Element => (
    <a key={address} href={address} target="_blank" rel="noreferrer">
      <Text>{address}</Text>
    </a>
  );
  return (
    <div class="panel stack">
      <dl class="facts">
        <dt>State</dt>
        <dd>
          <RunState run={run} />
        </dd>
        <dt>Workspace</dt>
        <dd>
          <Code>{workspace}</Code>
        </dd>
        <dt>Started</dt>
        <dd>
          <When time={created} />, by <Text>{starterOf(run)}</Text>
        </dd>
        {servers.flatMap((address) => [
          <dt key={address}>Its server</dt>,
          <dd key={`${address} link`}>
            {link(address)} <small>in a browser on the node's machine</small>
          </dd>,
        ])}
        {pullRequest && <dt>Pull request</dt>}
        {pullRequest && <dd>{link(pullRequest)}</dd>}
      </dl>
      {note && (run.state === 'failed' ? <Failure note={note} /> : <Quote>{note}</Quote>)}
    </div>
  );
}

export function Run({ id }: { id: string }): JSX.Element {
  const [entries, setEntries] = useState<RunEntry[]>([]);
  const { data, error } = useCall('runs.follow', { id, after: entries.at(-1)?.sequence ?? 0, timeout: 0 });
  useEffect(() => {
    if (data && data.entries.length > 0) setEntries([...entries, ...data.entries]);
  }, [data]);
  const { run, unsent = [] } = useKept(data) ?? {};
  const actions = (
    <>
      <a href="#/runs">All runs</a>
      {run && hasProcess(run.state) && (
        <Action tone="danger" onAct={() => call('runs.stop', { id })}>
          Stop
        </Action>
      )}
    </>
  );
  if (!run) return <Page title="Run" actions={actions} error={error} />;
  return (
    <Page title={`Run of ${run.agent}`} lead={<Code>{id}</Code>} actions={actions} error={error}>
      <Standing run={run} />
      {run.cards.length > 0 && (
        <Section title="Waiting for you">
          {run.cards.map((card) => (
            <a key={card.id} href="#/inbox">
              <Text>{card.summary}</Text>
            </a>
          ))}
        </Section>
      )}
      <Changes run={run} />
      <Section title="Conversation">
        {entries.map(
          ({ sequence, kind, text }) =>
            kind !== 'card' && (
              <div key={sequence}>
                <h3>{SPEAKERS[kind]}</h3>
                <Quote isCode={kind === 'tool'}>{text}</Quote>
              </div>
            ),
        )}
        <Unsent id={id} unsent={unsent} />
        <Form
          method="runs.send"
          submit="Send"
          fixed={{ id }}
          fields={{
            text: { label: 'Follow-up', help: 'It waits for the end of a turn, and never answers a card.' },
          }}
        />
      </Section>
    </Page>
  );
}
