import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { STARTER_RULES_IN_WORDS } from '../../../protocol/starter-rules.ts';
import { Action } from '../components/actions.tsx';
import type { Field } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Empty, Opener, Page, Section } from '../components/layout.tsx';
import { Badge, Code, count, Quote, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Forges } from './workspaces-forges.tsx';

type Workspace = Output<'workspaces.add'>;

const GUARDS = {
  cards: 'Cards: a command asks you first',
  sandbox: 'The sandbox: commands in a run need no card',
};

const guardField = (initial: Workspace['guard']): Field => ({
  initial,
  choices: Object.entries(GUARDS),
  help: 'With either, your deny and ask rules hold, and a new host, a server and the diff need you.',
});

const VERDICTS = {
  allow: <Badge tone="good">allowed</Badge>,
  deny: <Badge tone="bad">refused</Badge>,
  'approval-required': <Badge tone="warn">asks you first</Badge>,
};

function Trial({ path: cwd, guard }: Workspace): JSX.Element {
  const [result, setResult] = useState<Output<'check.command'> & { text: string }>();
  const check = async ({ kind, text = '' }: Record<string, string>): Promise<void> => {
    setResult(undefined);
    const checked = await (kind === 'command'
      ? call('check.command', { text, cwd })
      : call(kind === 'read' ? 'check.read' : 'check.write', { file: text, cwd }));
    setResult({ ...checked, text });
  };
  const choices = Object.entries({ command: 'Run a command', read: 'Read a file', write: 'Write a file' });
  return (
    <>
      <p>
        What an agent in <Code>{cwd}</Code> would be told. Nothing runs.
        {guard === 'sandbox' && ' Inside a run, what would ask only by default is allowed.'}
      </p>
      <Form
        submit="Check"
        onSubmit={check}
        fields={({ kind = 'command' }) => ({
          kind: { label: 'It wants to', initial: 'command', choices },
          text: { label: kind === 'command' ? 'Command' : 'Path', isRequired: true, autofocus: true },
        })}
      />
      <div role="status" class="stack">
        {result && (
          <p>
            {VERDICTS[result.decision as keyof typeof VERDICTS]} <Code>{result.text}</Code>
          </p>
        )}
        {result?.reasons.map((reason) => (
          <p key={reason}>
            <Text>{reason}</Text>
          </p>
        ))}
      </div>
    </>
  );
}

function OneWorkspace({ path, guard }: Workspace): JSX.Element {
  const actions = (
    <>
      <Opener label="Try" title="Try the rules">
        {() => <Trial path={path} guard={guard} />}
      </Opener>
      <Opener label="Edit" title={path}>
        {(close) => (
          <Form
            method="workspaces.add"
            submit="Save"
            fixed={{ path }}
            fields={{ guard: guardField(guard) }}
            onDone={close}
          />
        )}
      </Opener>
      <Action
        tone="danger"
        confirm="Its runs are stopped. Its files stay."
        onAct={() => call('workspaces.remove', { path })}
      >
        Remove
      </Action>
    </>
  );
  return <Section title={path} lead={`${GUARDS[guard]}.`} actions={actions} />;
}

function StarterRules(): JSX.Element {
  const [added, setAdded] = useState<number>();
  const add = async (): Promise<void> => setAdded((await call('setup.rules', {})).added);
  return (
    <Section
      title="Starter rules"
      lead="With these, agents read, test and commit in any workspace without a card. A trigger's runs do not get them."
      actions={
        <Action confirm={<Quote>{STARTER_RULES_IN_WORDS}</Quote>} onAct={add}>
          Add the starter rules
        </Action>
      }
    >
      {added !== undefined && (
        <p role="status">
          {added ? `Added ${count(added, 'rule')}.` : 'You have them all already.'}{' '}
          <a href="#/rules">Open Rules</a>
        </p>
      )}
    </Section>
  );
}

export function Workspaces(): JSX.Element {
  const { data, error } = useCall('workspaces.list', {});
  const fields: Record<string, Field> = {
    path: {
      type: 'text',
      label: 'Folder',
      help: "One project's whole path on the node's machine.",
      autofocus: true,
    },
    guard: guardField('cards'),
  };
  return (
    <Page
      title="Workspaces"
      lead="Folders in which agents may read and edit without asking."
      error={error}
      actions={
        <Opener label="Add a workspace" isPrimary>
          {(close) => <Form method="workspaces.add" submit="Add" fields={fields} onDone={close} />}
        </Opener>
      }
    >
      {data?.workspaces.length === 0 && <Empty>No workspaces yet. Add a project's folder.</Empty>}
      {data?.workspaces.map((workspace) => (
        <OneWorkspace key={workspace.path} {...workspace} />
      ))}
      {data && <Forges workspaces={data.workspaces.map(({ path }) => path)} />}
      <StarterRules />
    </Page>
  );
}
