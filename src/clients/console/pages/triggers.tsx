import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TriggerView } from '../../../protocol/catalog/triggers.ts';
import { Action } from '../components/actions.tsx';
import { Dialog, Empty, Page, Section, Table, Button } from '../components/layout.tsx';
import { Facts, Badge, Quote, Text, When, Code } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

function Trigger({ name, state, definition, url, steps, hasSecret }: TriggerView): JSX.Element {
  const [isSettingSecret, setSettingSecret] = useState(false);
  const close = (): void => setSettingSecret(false);
  const actions = (
    <>
      <Badge>{state}</Badge>
      {state === 'draft' || state === 'paused' ? (
        <Action tone="primary" onAct={() => call('triggers.enable', { name })}>
          Enable
        </Action>
      ) : (
        <Action onAct={() => call('triggers.pause', { name })}>Pause</Action>
      )}
      <Button onClick={() => setSettingSecret(true)}>
        {hasSecret ? 'Change the secret' : 'Set the secret'}
      </Button>
      <Action
        tone="danger"
        confirm="Its secret and its rules go too."
        onAct={() => call('triggers.remove', { name })}
      >
        Remove
      </Action>
    </>
  );
  return (
    <Section title={name} lead={url && <Code>{url}</Code>} actions={actions}>
      <dl class="facts">
        <Facts of={definition} />
      </dl>
      {steps.length > 0 && (
        <ol class="muted">
          {steps.map((step) => (
            <li key={step}>{step}</li>
          ))}
        </ol>
      )}
      {isSettingSecret && (
        <Dialog title={`The secret of ${name}`} onClose={close}>
          <Form method="triggers.secret" submit="Save" fixed={{ name }} onDone={close} />
        </Dialog>
      )}
    </Section>
  );
}

function DryRun({ delivery, onClose }: { delivery: string; onClose: () => void }): JSX.Element {
  const { data, error } = useCall('triggers.test', { delivery }, { isLive: false });
  return (
    <Dialog title={`Delivery ${delivery}, if it came now`} onClose={onClose} error={error}>
      {data && (
        <p>
          <Badge>{data.outcome === 'waiting' ? 'would run' : data.outcome}</Badge> <Text>{data.reason}</Text>
        </p>
      )}
      {data?.work && <Quote isCode>{data.work}</Quote>}
      {data?.outcome === 'waiting' && (
        <div class="row">
          <Action tone="primary" onAct={() => call('triggers.replay', { delivery }).then(onClose)}>
            Replay it
          </Action>
        </div>
      )}
    </Dialog>
  );
}

function Deliveries(): JSX.Element | null {
  const deliveries = useCall('triggers.deliveries', { last: 50 }).data?.deliveries.toReversed() ?? [];
  const [explained, setExplained] = useState<string>();
  if (deliveries.length === 0) return null;
  return (
    <Section title="Deliveries">
      <Table
        rows={deliveries.map((delivery) => ({ ...delivery, id: String(delivery.number) }))}
        columns={{
          When: ({ time }) => <When time={time} />,
          Trigger: ({ trigger, event }) => <Text>{[trigger, event].filter(Boolean).join(': ')}</Text>,
          Outcome: ({ outcome }) => <Badge>{outcome}</Badge>,
          Why: ({ reason }) => <Text>{reason}</Text>,
          Action: ({ id, outcome }) =>
            outcome !== 'rejected' &&
            outcome !== 'duplicate' && <Button onClick={() => setExplained(id)}>Dry run</Button>,
        }}
      />
      {explained && <DryRun delivery={explained} onClose={() => setExplained(undefined)} />}
    </Section>
  );
}

export function Triggers(): JSX.Element {
  const { data, error } = useCall('triggers.list', {});
  const [isDrafting, setDrafting] = useState(false);
  const close = (): void => setDrafting(false);
  return (
    <Page
      title="Triggers"
      lead="A signed webhook becomes a note, a tool call or a supervised run."
      actions={
        <Button class="primary" onClick={() => setDrafting(true)}>
          Draft a trigger
        </Button>
      }
    >
      <Problem error={error} />
      {data?.triggers.length === 0 && (
        <Empty>No triggers yet. Draft one, and this page lists the steps that remain.</Empty>
      )}
      {data?.triggers.map((trigger) => (
        <Trigger key={trigger.name} {...trigger} />
      ))}
      <Deliveries />
      {isDrafting && (
        <Dialog title="Draft a trigger" onClose={close}>
          <Form method="triggers.add" submit="Save the draft" onDone={close} />
        </Dialog>
      )}
    </Page>
  );
}
