import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { describeRule, kindInWords, reachOf } from '../../../policy/explain.ts';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import type { RuleView } from '../../../protocol/catalog/rules.ts';
import { Action } from '../components/actions.tsx';
import { ChangePreview } from '../components/change-preview.tsx';
import { Dialog, Empty, Page, Section, Table } from '../components/layout.tsx';
import { Badge, Quote, Text, When, Code } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';

function NewRule(): JSX.Element {
  const [input, setInput] = useState<Arguments<'rules.add'>>();
  const close = (): void => setInput(undefined);
  return (
    <Section title="Add a rule">
      <Form method="rules.add" submit="See what it changes" onSubmit={async (given) => setInput(given)} />
      {input && (
        <Dialog title="Before you save" onClose={close}>
          <Quote isCode>
            {describeRule(input, input.peer ?? input.trigger ?? 'everyone it can apply to')}
          </Quote>
          <ChangePreview change={{ method: 'rules.add', input }} />
          <div class="row">
            <Action tone="primary" onAct={() => call('rules.add', input).then(close)}>
              Save the rule
            </Action>
          </div>
        </Dialog>
      )}
    </Section>
  );
}

function Assertions(): JSX.Element {
  const assertions = useCall('assertions.list', {}).data?.assertions ?? [];
  return (
    <Section
      title="Assertions"
      lead="This peer never reads that path. A change that would break one is refused."
    >
      <Table
        rows={assertions}
        columns={{
          Peer: ({ peerName }) => <Text>{peerName}</Text>,
          'Never reads': ({ path }) => <Text>{path}</Text>,
          Action: ({ id }) => (
            <Action
              tone="danger"
              confirm="Changes that break it will no longer be refused."
              onAct={() => call('assertions.remove', { id })}
            >
              Remove
            </Action>
          ),
        }}
      />
      <Form method="assertions.add" submit="Assert" />
    </Section>
  );
}

function Pattern({ rule }: { rule: RuleView }): JSX.Element {
  return (
    <>
      {kindInWords(rule.kind)} <Code>{rule.pattern}</Code> {rule.effect === 'allow' && reachOf(rule)}
    </>
  );
}

function Unconfirmed({ rules }: { rules: RuleView[] }): JSX.Element {
  return (
    <Section
      title="To confirm"
      lead="These allows are from before the upgrade, and may be wider than the cards that you saw. They grant nothing until you confirm them."
    >
      <Table
        rows={rules}
        columns={{
          Rule: (rule) => <Pattern rule={rule} />,
          For: ({ subjectName }) => <Text>{subjectName}</Text>,
          Action: ({ id }) => (
            <div class="row">
              <Action confirm="It will hold in every workspace." onAct={() => call('rules.confirm', { id })}>
                Confirm
              </Action>
              <Action tone="danger" onAct={() => call('rules.remove', { id })}>
                Remove
              </Action>
            </div>
          ),
        }}
      />
    </Section>
  );
}

export function Rules(): JSX.Element {
  const { data, error } = useCall('rules.list', {});
  return (
    <Page title="Rules" lead="Deny beats ask beats allow, whatever their order." error={error}>
      {data && data.unconfirmed.length > 0 && <Unconfirmed rules={data.unconfirmed} />}
      {data?.rules.length === 0 && (
        <Empty>
          No rules yet, so the defaults decide. <a href="#/policy">See who may do what.</a>
        </Empty>
      )}
      {data && data.rules.length > 0 && (
        <Section title="In force">
          <Table
            rows={data.rules}
            columns={{
              Effect: ({ effect }) => <Badge>{effect}</Badge>,
              Rule: (rule) => <Pattern rule={rule} />,
              For: ({ id, subjectName, workspace }) => (
                <>
                  <Text>{workspace ? `${subjectName}, only in ${workspace}` : subjectName}</Text>{' '}
                  {workspace && (
                    <Action
                      confirm="It will hold in every workspace."
                      onAct={() => call('rules.widen', { id })}
                    >
                      Widen
                    </Action>
                  )}
                </>
              ),
              Expires: ({ expires }) => (expires ? <When time={expires} /> : 'never'),
              Author: ({ author }) => <Text>{author}</Text>,
              Hits: ({ hits }) => hits,
              Action: ({ id }) => (
                <Action
                  tone="danger"
                  confirm={<ChangePreview change={{ method: 'rules.remove', input: { id } }} />}
                  onAct={() => call('rules.remove', { id })}
                >
                  Remove
                </Action>
              ),
            }}
          />
        </Section>
      )}
      <NewRule />
      <Assertions />
    </Page>
  );
}
