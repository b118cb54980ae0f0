import type { JSX } from 'preact';
import type { TriggerView } from '../../../protocol/catalog/triggers.ts';
import { termsOf } from '../../../protocol/trigger-terms.ts';
import type { TriggerDefinition } from '../../../protocol/triggers.ts';
import { Action } from '../components/actions.tsx';
import { Empty, Opener, Page, Section, Table } from '../components/layout.tsx';
import { Badge, Quote, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Deliveries, PastedDelivery } from './triggers-deliveries.tsx';
import { FILTERS, SOURCES, TriggerForm } from './triggers-form.tsx';
import { Sender } from './triggers-sender.tsx';

const State = ({ state }: Pick<TriggerView, 'state'>): JSX.Element =>
  state === 'needs-secret' ? <Badge tone="warn">needs a secret</Badge> : <Badge>{state}</Badge>;

function workOf({ tool, agent, workspace }: TriggerDefinition): string {
  if (agent) return `Starts ${agent} in ${workspace}`;
  return tool ? `Calls the tool ${tool}` : 'Leaves you a note';
}

function Definition({ definition }: Pick<TriggerView, 'definition'>): JSX.Element {
  const { note, input, prompt, local, perDay, perSubject } = definition;
  const filters = Object.entries(FILTERS).flatMap(([name, { label }]) => {
    const values = definition[name as keyof typeof FILTERS];
    return values ? `${label}: ${values.join(', ')}.` : [];
  });
  const terms = [
    ...(filters.length > 0 ? filters : ['It has no filter.']),
    ...termsOf(definition),
    ...(local ? ['Its runs start from your checkout.'] : []),
    ...(note
      ? []
      : [`At most ${perDay} times a day, and ${perSubject} for one pull request, issue or branch.`]),
  ];
  const template = note ?? prompt ?? input;
  return (
    <Section title={workOf(definition)}>
      {template && <Quote isCode>{template}</Quote>}
      <ul>
        {terms.map((term) => (
          <li key={term}>
            <Text>{term}</Text>
          </li>
        ))}
      </ul>
    </Section>
  );
}

function Trigger({ trigger }: { trigger: TriggerView }): JSX.Element {
  const { name, state, definition } = trigger;
  const actions = (
    <>
      {state === 'draft' || state === 'paused' ? (
        <Action tone="primary" onAct={() => call('triggers.enable', { name })}>
          Enable
        </Action>
      ) : (
        <Action onAct={() => call('triggers.pause', { name })}>Pause</Action>
      )}
      <Opener label="Try" title="Try a pasted delivery">
        {() => <PastedDelivery trigger={trigger} />}
      </Opener>
      <Opener label="Edit" title={`Edit ${name}`}>
        {(close) => <TriggerForm trigger={trigger} onDone={close} />}
      </Opener>
      <Action
        tone="danger"
        confirm="Its secret and its rules go too."
        onAct={() => call('triggers.remove', { name }).then(() => location.assign('#/triggers'))}
      >
        Remove
      </Action>
    </>
  );
  const lead = (
    <>
      <State state={state} /> <a href="#/triggers">All triggers</a>
    </>
  );
  return (
    <Page title={name} lead={lead} actions={actions}>
      <Definition definition={definition} />
      <Sender trigger={trigger} />
      <Deliveries name={name} />
    </Page>
  );
}

export function Triggers({ query }: { query: URLSearchParams }): JSX.Element {
  const { data, error } = useCall('triggers.list', {});
  const triggers = data?.triggers ?? [];
  const chosen = triggers.find(({ name }) => name === query.get('trigger'));
  if (chosen) return <Trigger key={chosen.name} trigger={chosen} />;
  return (
    <Page
      title="Triggers"
      lead="A signed webhook becomes a note, a tool call or a supervised run."
      error={error}
      actions={
        <Opener label="Draft a trigger" isPrimary>
          {() => (
            <TriggerForm others={triggers} onDone={(name) => location.assign(`#/triggers?trigger=${name}`)} />
          )}
        </Opener>
      }
    >
      {data?.triggers.length === 0 && (
        <Empty>No triggers yet. Draft one, and its page gives what to paste into GitHub.</Empty>
      )}
      {triggers.length > 0 && (
        <div class="panel">
          <Table
            rows={triggers}
            columns={{
              Trigger: ({ name }) => <a href={`#/triggers?trigger=${name}`}>{name}</a>,
              State: ({ state }) => <State state={state} />,
              From: ({ definition }) => SOURCES[definition.source],
              Work: ({ definition }) => <Text>{workOf(definition)}</Text>,
            }}
          />
        </div>
      )}
      {triggers.length > 0 && <Deliveries />}
    </Page>
  );
}
