import type { JSX } from 'preact';
import { useEffect, useRef } from 'preact/hooks';
import type { RuleView } from '../../../protocol/catalog/rules.ts';
import { Action } from '../components/actions.tsx';
import { ChangePreview } from '../components/change-preview.tsx';
import { Form } from '../components/form.tsx';
import { Empty, Page, Section, Table } from '../components/layout.tsx';
import { count, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { NewRule } from './rules-new.tsx';

/** The one that a link names is marked, and takes the focus. */
function Sentence({ isSought, children }: { isSought: boolean; children: string }): JSX.Element {
  const mark = useRef<HTMLElement>(null);
  useEffect(() => {
    mark.current?.focus({ preventScroll: true });
    mark.current?.scrollIntoView({ block: 'center' });
  }, [isSought]);
  const text = <Text>{children}</Text>;
  return isSought ? (
    <mark ref={mark} tabIndex={-1}>
      {text}
    </mark>
  ) : (
    text
  );
}

function Assertions({ sought }: { sought: string | null }): JSX.Element {
  const assertions = useCall('assertions.list', {}).data?.assertions ?? [];
  return (
    <Section
      title="Assertions"
      lead="Say that a peer never reads something. A change that would break that is refused."
    >
      <Table
        rows={assertions}
        columns={{
          Assertion: ({ id, peerName, path }) => (
            <Sentence
              isSought={sought === `assertion:${id}`}
            >{`${peerName} never reads “${path}”.`}</Sentence>
          ),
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
      <Form
        method="assertions.add"
        submit="Assert"
        fields={{ peer: { help: '' }, path: { label: 'Never reads', help: 'A document or folder.' } }}
      />
    </Section>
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
          Rule: ({ sentence }) => <Text>{sentence}</Text>,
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

const AUTHORS: Record<string, string> = { owner: 'you', node: 'the node, after a copy or a move' };

function History({ author, hits, expires }: RuleView): JSX.Element {
  return (
    <small>
      Added by {AUTHORS[author] ?? (/^(agent|trigger)\b/.test(author) ? 'an agent' : 'another device')}.{' '}
      {hits > 0 ? `Decided ${count(hits, 'time')}.` : 'Not used yet.'}
      {expires && (
        <>
          {' '}
          Ends <When time={expires} />.
        </>
      )}
    </small>
  );
}

function InForce({
  title,
  rules,
  sought,
}: {
  title: string;
  rules: RuleView[];
  sought: string | null;
}): JSX.Element {
  return (
    <Section title={title}>
      <Table
        rows={rules}
        columns={{
          Rule: (rule) => (
            <>
              <p>
                <Sentence isSought={rule.id === sought}>{rule.sentence}</Sentence>
              </p>
              <History {...rule} />
            </>
          ),
          Action: ({ id, workspace }) => (
            <div class="row">
              {workspace && (
                <Action confirm="It will hold in every workspace." onAct={() => call('rules.widen', { id })}>
                  Widen
                </Action>
              )}
              <Action
                tone="danger"
                confirm={<ChangePreview change={{ method: 'rules.remove', input: { id } }} />}
                onAct={() => call('rules.remove', { id })}
              >
                Remove
              </Action>
            </div>
          ),
        }}
      />
    </Section>
  );
}

const partyOf = ({ subject }: RuleView) =>
  /^(agent$|trigger:)/.test(subject ?? '') ? 'ofAgents' : 'ofPeers';

export function Rules({ query }: { query: URLSearchParams }): JSX.Element {
  const { data, error } = useCall('rules.list', {});
  const sought = query.get('rule');
  const { ofPeers, ofAgents } = Object.groupBy(data?.rules ?? [], partyOf);
  return (
    <Page
      title="Rules"
      lead="Where rules disagree, the strictest counts. No rule gives a peer what its labels keep back."
      error={error}
    >
      {data && data.unconfirmed.length > 0 && <Unconfirmed rules={data.unconfirmed} />}
      {data?.rules.length === 0 && (
        <Empty>
          No rules yet, so the defaults decide. <a href="#/policy">See who may do what.</a>
        </Empty>
      )}
      <NewRule />
      {ofPeers && <InForce title="For peers" rules={ofPeers} sought={sought} />}
      {data && <Assertions sought={sought} />}
      {ofAgents && <InForce title="For agents" rules={ofAgents} sought={sought} />}
    </Page>
  );
}
