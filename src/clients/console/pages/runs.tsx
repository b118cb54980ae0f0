import type { JSX } from 'preact';
import { Form } from '../components/form.tsx';
import { Empty, Opener, Page, Section, Table } from '../components/layout.tsx';
import { Code, count, Text, When } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';
import { choiceOf, useAgentChoices, useWorkspaceChoices } from './agents-choices.ts';
import { Run, RunState, starterOf } from './run.tsx';

function Start(): JSX.Element {
  const [agents, workspaces] = [useAgentChoices(), useWorkspaceChoices()];
  return (
    <>
      {workspaces?.length === 0 && (
        <Empty>
          A run works on a copy of a workspace. <a href="#/workspaces">Add a workspace</a> first.
        </Empty>
      )}
      {agents && workspaces && workspaces.length > 0 && (
        <Form
          method="run"
          submit="Start"
          fields={{ agent: choiceOf(agents), workspace: choiceOf(workspaces), prompt: {} }}
          onDone={({ id }) => location.assign(`#/runs?run=${id}`)}
        />
      )}
    </>
  );
}

function Latest(): JSX.Element {
  const { data, error } = useCall('runs.list', {});
  return (
    <Page
      title="Runs"
      lead="Coding agents that this node started, each in a sandbox on its own copy of your files."
      error={error}
      actions={
        <Opener label="Start a run" isPrimary>
          {() => <Start />}
        </Opener>
      }
    >
      {data?.runs.length === 0 && (
        <Empty>
          No runs yet. Add a <a href="#/workspaces">workspace</a>, give an <a href="#/agents">agent</a> its
          key, then start one.
        </Empty>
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
              State: (run) => <RunState run={run} />,
              Waiting: ({ changedFiles, cards }) =>
                [
                  changedFiles && count(changedFiles, 'changed file'),
                  cards.length && count(cards.length, 'card'),
                ]
                  .filter(Boolean)
                  .join(', '),
              Workspace: ({ workspace }) => <Code>{workspace}</Code>,
              Started: (run) => (
                <>
                  <When time={run.created} />, by <Text>{starterOf(run)}</Text>
                </>
              ),
            }}
          />
        </Section>
      )}
    </Page>
  );
}

export function Runs({ query }: { query: URLSearchParams }): JSX.Element {
  const id = query.get('run');
  return id ? <Run key={id} id={id} /> : <Latest />;
}
