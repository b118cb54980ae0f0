import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { RunEntry } from '../../../protocol/runs.ts';
import { Action } from '../components/actions.tsx';
import { Empty, Page, Section, Table } from '../components/layout.tsx';
import { Badge, count, Quote, Text, When, Code } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

const SPEAKERS: Record<RunEntry['kind'], string> = {
  prompt: 'It was told',
  text: 'It said',
  tool: 'It called',
  refusal: 'It was refused',
  card: 'It raised the card',
};

function Transcript({ id }: { id: string }): JSX.Element {
  const [entries, setEntries] = useState<RunEntry[]>([]);
  const { data, error } = useCall('runs.follow', { id, after: entries.at(-1)?.sequence ?? 0, timeout: 0 });
  useEffect(() => {
    if (data && data.entries.length > 0) setEntries([...entries, ...data.entries]);
  }, [data]);
  return (
    <Section title={`Run ${id}`} lead={data?.run.note && <Text>{data.run.note}</Text>}>
      <Problem error={error} />
      {entries.map(({ sequence, kind, text }) => (
        <div key={sequence}>
          <h3>{SPEAKERS[kind]}</h3>
          <Quote isCode={kind !== 'text' && kind !== 'prompt'}>{text}</Quote>
        </div>
      ))}
      <Form method="runs.send" submit="Send" fixed={{ id }} />
    </Section>
  );
}

function Workspaces(): JSX.Element {
  const workspaces = useCall('workspaces.list', {}).data?.workspaces ?? [];
  return (
    <Section title="Workspaces" lead="Folders in which agents may read and edit without asking.">
      {workspaces.map(({ path }) => (
        <div class="heading" key={path}>
          <Code>{path}</Code>
          <Action
            tone="danger"
            confirm="Its runs are stopped. Its files stay."
            onAct={() => call('workspaces.remove', { path })}
          >
            Remove
          </Action>
        </div>
      ))}
      <Form method="workspaces.add" submit="Register" />
    </Section>
  );
}

export function Runs({ query }: { query: URLSearchParams }): JSX.Element {
  const { data, error } = useCall('runs.list', {});
  const forges = useCall('forges.list', {}).data?.forges ?? [];
  const hasForge = (folder: string): boolean =>
    forges.some(({ workspace }) => `${folder}/`.startsWith(`${workspace}/`));
  const chosen = query.get('run');
  return (
    <Page title="Runs" lead="Coding agents that this node started, each in its own sandbox." error={error}>
      {chosen && <Transcript key={chosen} id={chosen} />}
      {data?.runs.length === 0 && (
        <Empty>No runs yet. Register a workspace, then start an agent in it.</Empty>
      )}
      {data && data.runs.length > 0 && (
        <Section title="Latest">
          <Table
            rows={data.runs}
            columns={{
              Run: ({ id, agent }) => (
                <a href={`#/runs?run=${id}`}>
                  <Text>{`${agent} ${id}`}</Text>
                </a>
              ),
              State: ({ state, cards }) => (
                <>
                  <Badge>{state}</Badge>{' '}
                  {cards.length > 0 && <a href="#/inbox">{count(cards.length, 'card')}</a>}
                </>
              ),
              Workspace: ({ workspace }) => <Code>{workspace}</Code>,
              Started: ({ created, author }) => (
                <>
                  <When time={created} />, by <Text>{author}</Text>
                </>
              ),
              Action: ({ id, state, changedFiles, workspace }) => (
                <div class="row">
                  {Boolean(changedFiles) && hasForge(workspace) && (
                    <Action onAct={() => call('runs.publish', { id }).then(() => location.assign('#/inbox'))}>
                      Publish
                    </Action>
                  )}
                  {['starting', 'working', 'idle'].includes(state) && (
                    <Action tone="danger" onAct={() => call('runs.stop', { id })}>
                      Stop
                    </Action>
                  )}
                </div>
              ),
            }}
          />
        </Section>
      )}
      <div class="columns">
        <Workspaces />
        <Section title="Start a run">
          <Form method="run" submit="Start" onDone={({ id }) => location.assign(`#/runs?run=${id}`)} />
        </Section>
      </div>
    </Page>
  );
}
