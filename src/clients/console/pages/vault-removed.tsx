import type { JSX } from 'preact';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { cite } from '../../../protocol/cite.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import type { Sensitivity } from '../../../protocol/terms.ts';
import { Problem, Table } from '../components/layout.tsx';
import { count, Text } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';

const MOST_SHOWN = 200;

function Lines({ title, lines }: { title: string; lines: Output<'vault.removed'>['removed'] }): JSX.Element {
  if (lines.length === 0) return <></>;
  return (
    <>
      <h3>{title}</h3>
      <Table
        rows={lines.slice(0, MOST_SHOWN)}
        columns={{ Line: ({ text }) => <Text>{text}</Text>, In: (line) => <Text>{cite(line)}</Text> }}
      />
      {lines.length > MOST_SHOWN && <p class="muted">And {lines.length - MOST_SHOWN} more.</p>}
    </>
  );
}

/** What redaction does to the shared documents at a path, or would if it were labelled `ifOpen` and open. */
export function Removed({ path, ifOpen }: { path: string; ifOpen?: Sensitivity }): JSX.Element {
  const input = { path, ifOpen, first: LIMITS.documentsPreviewed };
  const { data, error } = useCall('vault.removed', input, { isLive: false });
  if (error) return <Problem error={error} />;
  if (!data) return <p class="muted">Looking for secrets…</p>;
  const { added, removed, doubtful, unexamined } = data;
  return (
    <>
      <Lines title="What opening adds" lines={added} />
      <Lines title="These lines can leave, and might be secrets" lines={doubtful} />
      <Lines title="Removed" lines={removed} />
      {unexamined > 0 && <p class="callout warn">{count(unexamined, 'more document')} not looked at.</p>}
      {removed.length + doubtful.length + unexamined === 0 && (
        <p class="muted">Nothing is removed, and no line looks like a secret.</p>
      )}
    </>
  );
}
