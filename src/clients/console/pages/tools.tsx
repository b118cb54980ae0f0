import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import type { ToolSummary } from '../../../protocol/catalog/tools.ts';
import { Action } from '../components/actions.tsx';
import { Dialog, Empty, Page, Section, Button } from '../components/layout.tsx';
import { Badge, Quote, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';

/** It does not reload, and enables by hash, so what is enabled is what was read. */
function Review({ name, onClose }: { name: string; onClose: () => void }): JSX.Element {
  const { data, error } = useCall('tools.show', { name }, { isLive: false });
  return (
    <Dialog title={name} onClose={onClose} error={error}>
      {data && <Quote isCode>{JSON.stringify(data.manifest, null, 2)}</Quote>}
      {data && <Quote isCode>{data.code}</Quote>}
      {data && !data.tool.isEnabled && (
        <div class="row">
          <Action
            tone="primary"
            onAct={() => call('tools.enable', { name, hash: data.tool.hash }).then(onClose)}
          >
            Enable this code
          </Action>
        </div>
      )}
    </Dialog>
  );
}

function Trial({ name }: { name: string }): JSX.Element {
  const [output, setOutput] = useState<string>();
  const show = (result: Output<'task'>): void =>
    setOutput(JSON.stringify(result.output ?? result.outcome, null, 2));
  return (
    <>
      <Form
        method="task"
        submit="Try it"
        fixed={{ peer: 'self', tool: name }}
        fields={{ input: { label: 'Input, as JSON', type: 'json', initial: {} } }}
        onDone={show}
      />
      {output && <Quote isCode>{output}</Quote>}
    </>
  );
}

function Tool({ tool: { name, description, isEnabled, author } }: { tool: ToolSummary }): JSX.Element {
  const [isReviewing, setReviewing] = useState(false);
  const actions = (
    <>
      <Badge>{isEnabled ? 'enabled' : 'disabled'}</Badge>
      <Button onClick={() => setReviewing(true)}>{isEnabled ? 'Read the code' : 'Review and enable'}</Button>
      {isEnabled && <Action onAct={() => call('tools.disable', { name })}>Disable</Action>}
      <Action
        tone="danger"
        confirm="Its code is removed from the node."
        onAct={() => call('tools.remove', { name })}
      >
        Remove
      </Action>
    </>
  );
  return (
    <Section title={name} lead={<Text>{`${description} Added by ${author}.`}</Text>} actions={actions}>
      {isEnabled && <Trial name={name} />}
      {isReviewing && <Review name={name} onClose={() => setReviewing(false)} />}
    </Section>
  );
}

export function Tools(): JSX.Element {
  const { data, error } = useCall('tools.list', {});
  return (
    <Page
      title="Tools"
      lead="Small programs that peers and agents can call. Any change to one disables it."
      error={error}
    >
      {data?.tools.length === 0 && (
        <Empty>
          No tools yet. Draft one with <code>nuncio tools add FILE</code>, then review it here.
        </Empty>
      )}
      {data?.tools.map((tool) => (
        <Tool key={tool.name} tool={tool} />
      ))}
    </Page>
  );
}
