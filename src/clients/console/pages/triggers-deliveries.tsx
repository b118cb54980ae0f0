import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { TriggerTrial, TriggerView } from '../../../protocol/catalog/triggers.ts';
import type { DeliveryOutcome } from '../../../protocol/triggers.ts';
import { Action } from '../components/actions.tsx';
import { Form } from '../components/form.tsx';
import { Opener, Section, Table } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Quote, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';

const Outcome = ({ outcome }: { outcome: DeliveryOutcome }): JSX.Element => (
  <Badge>{outcome.replace('-', ' ')}</Badge>
);

function Tried({ outcome, reason, work }: TriggerTrial): JSX.Element {
  return (
    <div role="status" class="stack">
      <p>
        {outcome === 'waiting' ? <Badge tone="good">would run</Badge> : <Outcome outcome={outcome} />}{' '}
        <Text>
          {outcome === 'inactive'
            ? 'It matches, and would run once the trigger is enabled and has a secret.'
            : reason}
        </Text>
      </p>
      {work && <Quote isCode>{work}</Quote>}
    </div>
  );
}

export function PastedDelivery({ trigger: { name, definition } }: { trigger: TriggerView }): JSX.Element {
  const [trial, setTrial] = useState<TriggerTrial>();
  const header = definition.source === 'github' ? 'X-GitHub-Event' : 'X-Event-Key';
  return (
    <>
      <p>Paste a delivery's body, to see what it would come to. Nothing runs.</p>
      <Form
        method="triggers.try"
        submit="Try it"
        fixed={{ name }}
        fields={{
          ...(definition.source !== 'standard' && {
            event: {
              isRequired: true,
              initial: definition.event?.[0]?.split(/[.,]/)[0],
              help: `As in its ${header} header.`,
            },
          }),
          payload: { help: '' },
        }}
        onDone={setTrial}
      />
      {trial && <Tried {...trial} />}
    </>
  );
}

function PastDelivery({ delivery, onDone }: { delivery: string; onDone: () => void }): JSX.Element {
  const { data, error } = useCall('triggers.test', { delivery }, { isLive: false });
  return (
    <>
      <Problem error={error} />
      {data && <Tried {...data} />}
      {data?.outcome === 'waiting' && (
        <div class="row">
          <Action tone="primary" onAct={() => call('triggers.replay', { delivery }).then(onDone)}>
            Replay it
          </Action>
        </div>
      )}
    </>
  );
}

/** Of one trigger, or of all. */
export function Deliveries({ name }: { name?: string }): JSX.Element {
  const { data, error } = useCall('triggers.deliveries', { name, last: 50 });
  return (
    <Section title="Deliveries" lead={data?.deliveries.length === 0 && 'None has come yet.'} error={error}>
      <Table
        rows={
          data?.deliveries.toReversed().map((delivery) => ({ ...delivery, id: String(delivery.number) })) ??
          []
        }
        columns={{
          When: ({ time }) => <When time={time} />,
          About: ({ trigger, event, subject }) => (
            <Text>{[!name && trigger, event, subject].filter(Boolean).join(', ')}</Text>
          ),
          Outcome: ({ outcome }) => <Outcome outcome={outcome} />,
          Why: ({ reason, run }) => (
            <>
              <Text>{reason}</Text> {run && <a href={`#/runs?run=${run}`}>Open its run</a>}
            </>
          ),
          Action: ({ id, outcome }) =>
            outcome !== 'rejected' &&
            outcome !== 'duplicate' && (
              <Opener label="Try" title={`Delivery ${id}, if it came now`}>
                {(close) => <PastDelivery delivery={id} onDone={close} />}
              </Opener>
            ),
        }}
      />
    </Section>
  );
}
