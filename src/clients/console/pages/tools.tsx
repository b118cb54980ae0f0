import type { JSX } from 'preact';
import type { ToolSummary } from '../../../protocol/catalog/tools.ts';
import { Action } from '../components/actions.tsx';
import { Empty, Opener, Page, Section } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Quote, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { type Source, ToolForm } from './tools-form.tsx';
import { Trial } from './tools-trial.tsx';

/** It does not reload, so what is enabled or edited is what was read. */
function Read({ name, children }: { name: string; children: (source: Source) => JSX.Element }): JSX.Element {
  const { data, error } = useCall('tools.show', { name }, { isLive: false });
  return data ? children(data) : <Problem error={error} />;
}

function Review({
  source: { tool, manifest, code },
  onDone,
}: {
  source: Source;
  onDone: () => void;
}): JSX.Element {
  const { name, hash, isEnabled } = tool;
  return (
    <>
      <Quote isCode>{JSON.stringify(manifest, null, 2)}</Quote>
      <Quote isCode>{code}</Quote>
      {!isEnabled && (
        <div class="row">
          <Action tone="primary" onAct={() => call('tools.enable', { name, hash }).then(onDone)}>
            Enable this code
          </Action>
        </div>
      )}
    </>
  );
}

function Tool({ tool: { name, description, isEnabled, author } }: { tool: ToolSummary }): JSX.Element {
  const opener = (label: string, show: (source: Source, close: () => void) => JSX.Element): JSX.Element => (
    <Opener label={label} title={name}>
      {(close) => <Read name={name}>{(source) => show(source, close)}</Read>}
    </Opener>
  );
  const actions = (
    <>
      <Badge>{isEnabled ? 'enabled' : 'disabled'}</Badge>
      {isEnabled && opener('Try', ({ manifest }) => <Trial manifest={manifest} />)}
      {opener(isEnabled ? 'Read the code' : 'Review and enable', (source, close) => (
        <Review source={source} onDone={close} />
      ))}
      {opener('Edit', (source, close) => (
        <ToolForm source={source} onDone={close} />
      ))}
      {isEnabled && <Action onAct={() => call('tools.disable', { name })}>Disable</Action>}
      <Action
        tone="danger"
        confirm="Its code is removed from the node, and so are the rules that allow it."
        onAct={() => call('tools.remove', { name })}
      >
        Remove
      </Action>
    </>
  );
  const lead = `${description} Added by ${author === 'owner' ? 'you' : 'an agent'}.`;
  return <Section title={name} lead={<Text>{lead}</Text>} actions={actions} />;
}

export function Tools(): JSX.Element {
  const { data, error } = useCall('tools.list', {});
  return (
    <Page
      title="Tools"
      lead="Small programs that peers and agents can call. One runs only once you have enabled it, and any change disables it."
      error={error}
      actions={
        <Opener label="Add a tool" isPrimary>
          {(close) => <ToolForm others={data?.tools ?? []} onDone={close} />}
        </Opener>
      }
    >
      {data?.tools.length === 0 && <Empty>No tools yet. Add one: the form starts from an example.</Empty>}
      {data?.tools.map((tool) => (
        <Tool key={tool.name} tool={tool} />
      ))}
    </Page>
  );
}
