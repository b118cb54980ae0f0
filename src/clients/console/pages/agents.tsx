import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { join } from 'shlex';
import type { ListedAgent } from '../../../protocol/catalog/agents.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Empty, Opener, Page, Section } from '../components/layout.tsx';
import { Badge, Facts, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { choiceOf, useWorkspaceChoices } from './agents-choices.ts';
import { AgentForm } from './agents-form.tsx';
import { Failure } from './run.tsx';

function Trial({ name }: { name: string }): JSX.Element | null {
  const workspaces = useWorkspaceChoices();
  const [result, setResult] = useState<Output<'agents.try'>>();
  if (!workspaces) return null;
  if (workspaces.length === 0)
    return (
      <Empty>
        An agent starts in a copy of a workspace. <a href="#/workspaces">Add a workspace</a> first.
      </Empty>
    );
  return (
    <>
      <p>
        It is started as for a run, and stopped before any prompt. So this may not show whether its provider
        takes the key.
      </p>
      <Form
        method="agents.try"
        submit="Start it"
        fixed={{ name }}
        fields={{ workspace: choiceOf(workspaces) }}
        onSubmit={async (input) => {
          setResult(undefined);
          setResult(await call('agents.try', input));
        }}
      />
      {result?.works && (
        <p class="callout good" role="status">
          {result.note}
        </p>
      )}
      {result?.works === false && <Failure note={result.note} />}
    </>
  );
}

function whereKeyGoes({ credentialIn, credentialHost }: ListedAgent): string {
  if (credentialIn === 'sandbox') return 'The agent and its commands can read it.';
  return credentialHost
    ? `It goes only to ${credentialHost}. The agent sees a stand-in.`
    : 'No run starts with it until you edit the agent, and name the host that gets it.';
}

function Key({ agent, onDone }: { agent: ListedAgent; onDone: () => void }): JSX.Element {
  const { name, hasCredential } = agent;
  return (
    <>
      <p>
        <Text>{whereKeyGoes(agent)}</Text> It is never shown again.
      </p>
      <Form
        method="agents.credential"
        submit="Store it"
        fixed={{ name }}
        fields={{ credential: { label: hasCredential ? 'New key' : 'Key', autofocus: true } }}
        onDone={onDone}
      />
      {hasCredential && (
        <div class="row">
          <Action tone="danger" onAct={() => call('agents.forget', { name }).then(onDone)}>
            Delete the stored key
          </Action>
        </div>
      )}
    </>
  );
}

function Agent({ agent }: { agent: ListedAgent }): JSX.Element {
  const { name, isPreset, command, hosts, variables, mounts, credentialVariable, hasCredential } = agent;
  const actions = (
    <>
      {credentialVariable && (
        <Opener label={hasCredential ? 'Change its key' : 'Set its key'} title={`The key of ${name}`}>
          {(close) => <Key agent={agent} onDone={close} />}
        </Opener>
      )}
      <Opener label="Try" title={`Try ${name}`}>
        {() => <Trial name={name} />}
      </Opener>
      <Opener label="Edit" title={`Edit ${name}`}>
        {(close) => <AgentForm agent={agent} onDone={close} />}
      </Opener>
      <Action
        tone="danger"
        confirm={`Its key is deleted, and ${isPreset ? 'it goes back to how it was shipped' : 'so are its settings'}.`}
        onAct={() => call('agents.remove', { name })}
      >
        {isPreset ? 'Reset' : 'Remove'}
      </Action>
    </>
  );
  const key = credentialVariable && (
    <Badge tone={hasCredential ? 'good' : 'plain'}>{hasCredential ? 'key stored' : 'no key'}</Badge>
  );
  return (
    <Section title={name} lead={key} actions={actions}>
      <dl class="facts">
        <Facts
          of={{
            command: join(command),
            reaches: hosts,
            ...(variables.length > 0 && { variables }),
            ...(mounts.length > 0 && { reads: mounts }),
            ...(credentialVariable && hasCredential && { key: whereKeyGoes(agent) }),
          }}
        />
      </dl>
    </Section>
  );
}

export function Agents(): JSX.Element {
  const { data, error } = useCall('agents.list', {});
  const agents = data?.agents ?? [];
  return (
    <Page
      title="Agents"
      lead="The coding agents that this node can start. Install one on the node's machine, give it its key, and try it."
      error={error}
      actions={
        <Opener label="Add an agent" isPrimary>
          {(close) => <AgentForm others={agents} onDone={close} />}
        </Opener>
      }
    >
      {agents
        .toSorted((one, other) => Number(one.isPreset) - Number(other.isPreset))
        .map((agent) => (
          <Agent key={agent.name} agent={agent} />
        ))}
    </Page>
  );
}
