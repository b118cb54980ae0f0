import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Arguments, Output } from '../../../protocol/catalog/catalog.ts';
import type { TreeRow } from '../../../protocol/catalog/vault.ts';
import { cite } from '../../../protocol/cite.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { WHOLE_VAULT } from '../../../protocol/paths.ts';
import type { Sensitivity } from '../../../protocol/terms.ts';
import { ChangePreview } from '../components/change-preview.tsx';
import { Button, Table, Dialog } from '../components/layout.tsx';
import { count, Text } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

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
function Removed({ path, ifOpen }: { path: string; ifOpen?: Sensitivity }): JSX.Element {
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

const MEANINGS: Record<Sensitivity, string> = {
  private: 'private: not for friends or trusted peers',
  trusted: 'trusted: for trusted peers',
  friends: 'friends: for friends and trusted peers',
  public: 'public: the least guarded',
};

export const placeName = (path: string): string => (path === WHOLE_VAULT ? 'the whole vault' : path);

function Labelled({ path, sensitivity, open, exposure }: Output<'label'>): JSX.Element {
  const { documents, friend, trusted, unread, looserBeneath, floorsAbove, followed } = exposure!;
  return (
    <div class="stack" role="status">
      <p class="callout good">
        Now <Text>{placeName(path)}</Text> is {sensitivity}. Of its {count(documents, 'document')}, friends
        see {friend} and trusted peers {trusted}.{open && ` Open: ${count(exposure!.open, 'document')}.`}
        {unread > 0 && ` ${count(unread, 'more file')} will take this label once indexed.`}
      </p>
      {looserBeneath.map((label) => (
        <p key={label.path} class="callout warn">
          Still {label.sensitivity}, by a label of its own: <Text>{label.path}</Text>
        </p>
      ))}
      {followed.map((reason) => (
        <p key={reason} class="callout warn">
          <Text>{reason}</Text>
        </p>
      ))}
      {floorsAbove.map((floor) => (
        <p key={floor.path} class="callout warn">
          An agent labelled <Text>{placeName(floor.path)}</Text> {floor.sensitivity}, which holds until you
          label that path.
        </p>
      ))}
      {sensitivity !== 'private' && <Removed path={path} />}
    </div>
  );
}

export function LabelDialog({ row, onClose }: { row: TreeRow; onClose: () => void }): JSX.Element {
  const [result, setResult] = useState<Output<'label'>>();
  const [isRemoving, setRemoving] = useState(false);
  const open = {
    label: 'Open: readers also get contacts and door and wifi codes, with no budget',
    help: '',
    initial: row.open,
  };
  const fields = ({ sensitivity = row.sensitivity }) => ({
    sensitivity: { choices: Object.entries(MEANINGS), initial: row.sensitivity, help: '' },
    ...(sensitivity !== 'private' && { open }),
  });
  return (
    <Dialog title={`Label ${placeName(row.path)}`} onClose={onClose}>
      {result && <Labelled {...result} />}
      {!result && row.hasLabel && (
        <div class="row">
          <Button onClick={() => setRemoving(!isRemoving)}>
            {isRemoving ? 'Choose a label instead' : 'Remove its label…'}
          </Button>
        </div>
      )}
      {!result && isRemoving && (
        <Form method="unlabel" submit="Remove the label" fixed={{ path: row.path }} onDone={setResult}>
          <p>It takes the label of the folder above it, and is private if there is none.</p>
          <ChangePreview change={{ method: 'unlabel', input: { path: row.path } }} />
        </Form>
      )}
      {!result && !isRemoving && (
        <Form
          method="label"
          submit="Save the label"
          fixed={{ path: row.path }}
          fields={fields}
          onDone={setResult}
        >
          {(input: Arguments<'label'>) => (
            <>
              <ChangePreview change={{ method: 'label', input }} />
              {input.open && <Removed path={row.path} ifOpen={input.sensitivity} />}
            </>
          )}
        </Form>
      )}
    </Dialog>
  );
}
