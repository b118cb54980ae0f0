import type { JSX } from 'preact';
import { useState, useEffect } from 'preact/hooks';
import type { AuditRecord } from '../../../../protocol/audit.ts';
import type { Output } from '../../../../protocol/catalog/catalog.ts';
import type { Trace, MachineName } from '../../../../protocol/catalog/review.ts';
import { kindInWords } from '../../../../policy/explain.ts';
import { LEVELS, OPERATIONS } from '../../../../protocol/terms.ts';
import { inWords } from '../../../../protocol/words.ts';
import { visible } from '../../../../protocol/visible.ts';
import { Page, Table } from '../../components/layout.tsx';
import { Badge, Text } from '../../components/text.tsx';
import { call, useCall } from '../../lib/rpc.ts';
import { Diagram } from './diagram.tsx';
import { Matrix } from './matrix.tsx';
import { type Field, type Choice } from '../../components/fields.tsx';
import { Form } from '../../components/form.tsx';
import { Problem } from '../../components/problem.tsx';

const LATEST_RECORDS = 200;
const COMMAND = 'command';
const ASKERS = ['friend', ...LEVELS.filter((level) => level !== 'friend'), 'agent'];

const isTraceable = ({ states, intent }: AuditRecord): boolean => Boolean(states) || intent === 'toolcall';

function RecordPicker({ sequence }: { sequence: string | null }): JSX.Element {
  const { data } = useCall('audit.list', { last: LATEST_RECORDS });
  const records =
    data?.records.filter((record) => isTraceable(record) || String(record.sequence) === sequence) ?? [];
  return (
    <label class="field">
      A past request
      <select
        value={sequence ?? ''}
        onChange={({ currentTarget: { value } }) =>
          (location.hash = value ? `#/policy?record=${value}` : '#/policy')
        }
      >
        <option value="">{records.length > 0 ? 'Choose one' : 'None yet'}</option>
        {records.toReversed().map((record) => (
          <option key={record.sequence} value={record.sequence}>
            {visible(
              `${record.sequence}. ${data?.names[record.peer ?? ''] ?? record.actor}: ${kindInWords(record.intent)}, ${record.responseType}`,
            )}
          </option>
        ))}
      </select>
    </label>
  );
}

function traceOf({ who, operation, text, cwd, path, question }: Record<string, string>): Promise<Trace> {
  if (operation === COMMAND) return call('review.command', { text: text!, cwd: cwd! });
  const [kind, value] = who!.split(' ');
  const given = {
    operation,
    [kind!]: value,
    path: path?.trim() || undefined,
    question: question?.trim() || undefined,
  };
  return call('review.request', given as never);
}

function MadeUpRequest({ onTrace }: { onTrace: (trace: Trace) => void }): JSX.Element {
  const peers = useCall('peers.list', {}).data?.peers ?? [];
  const workspaces = useCall('workspaces.list', {}).data?.workspaces ?? [];
  const askers: Choice[] = [
    ...peers.map(({ id, name }): Choice => [`peer ${id}`, name]),
    ...ASKERS.map((level): Choice => [`level ${level}`, `level: ${level}`]),
  ];
  const fields = ({ operation = 'summary.read' }): Record<string, Field> => ({
    operation: {
      initial: 'summary.read',
      choices: [...OPERATIONS.map((each): Choice => [each, inWords(each)]), [COMMAND, "an agent's command"]],
    },
    ...(operation === COMMAND
      ? {
          text: { label: 'Command', isRequired: true, placeholder: 'git push' },
          cwd: { label: 'In the folder', isRequired: true, initial: workspaces[0]?.path },
        }
      : {
          who: { label: 'Who asks', choices: askers, initial: askers[0]![0] },
          path: { label: operation === 'task.submit' ? 'Tool' : 'Document' },
          ...(['summary.read', 'snippet.read'].includes(operation) && { question: {} }),
        }),
  });
  return (
    <Form submit="Trace" isInline fields={fields} onSubmit={(values) => traceOf(values).then(onTrace)} />
  );
}

type Machine = Output<'review.machines'>['machines'][number];

const MOST_DOCUMENTS_NAMED = 5;

function Traced({ trace, machine }: { trace: Trace; machine: Machine | undefined }): JSX.Element {
  const { title, decision, reasons, documents, states } = trace;
  const named = [
    ...documents.slice(0, MOST_DOCUMENTS_NAMED),
    ...(documents.length > MOST_DOCUMENTS_NAMED ? ['…'] : []),
  ];
  return (
    <>
      <h2>
        <Text>{title}</Text>
      </h2>
      <div class="verdict">
        <Badge>{decision}</Badge>
        {reasons.map((reason) => (
          <p key={reason}>
            <Text>{reason}</Text>
          </p>
        ))}
        {named.length > 0 && (
          <small>
            <Text>{named.join(', ')}</Text>
          </small>
        )}
      </div>
      {machine ? (
        <ol class="steps">
          {states.map((name, index) => (
            <li key={index}>
              <b>{name}</b>
              <small>{machine.states.find((state) => state.name === name)?.description}</small>
            </li>
          ))}
        </ol>
      ) : (
        <p class="muted">It has no path through a machine.</p>
      )}
    </>
  );
}

function InWords({ machine }: { machine: Machine }): JSX.Element {
  const waysOut = (name: string, isFinal: boolean): string[] =>
    machine.transitions
      .filter(({ from }) => from === name || (from === null && !isFinal))
      .map(({ to, event, guard }) => `${[event || 'at once', guard].filter(Boolean).join(', ')}: to ${to}`);
  return (
    <details>
      <summary>This machine in words</summary>
      <Table
        rows={machine.states}
        columns={{
          State: ({ name }) => name,
          Count: ({ name }) => machine.counts[name] ?? 0,
          Meaning: ({ description }) => description,
          Next: ({ name, isFinal }) =>
            isFinal ? 'It ends here.' : waysOut(name, isFinal).map((way) => <p key={way}>{way}</p>),
        }}
      />
    </details>
  );
}

export function Policy({ query }: { query: URLSearchParams }): JSX.Element {
  const sequence = query.get('record');
  const { data, error } = useCall('review.machines', {});
  const recorded = useCall('review.record', sequence ? { sequence: Number(sequence) } : undefined);
  const [madeUp, setMadeUp] = useState<Trace>();
  const [shown, setShown] = useState<MachineName>('request');
  const trace = sequence ? recorded.data : madeUp;
  useEffect(() => setShown((before) => trace?.machine ?? before), [trace?.machine, sequence, madeUp]);

  const machineNamed = (name: MachineName | null): Machine | undefined =>
    data?.machines.find((each) => each.name === name);
  const machine = machineNamed(shown);
  const showMadeUp = (next: Trace): void => {
    setMadeUp(next);
    location.hash = '#/policy';
  };
  return (
    <Page title="Policy" lead="The machines that your node runs, and why a request goes the way it does.">
      <section class="panel pickers" aria-label="Trace a request">
        <RecordPicker sequence={sequence} />
        <MadeUpRequest onTrace={showMadeUp} />
      </section>
      <Problem error={error ?? recorded.error} />
      <section class="panel stack" aria-label="State machines">
        <div class="machine-names" role="group" aria-label="Machine">
          {data?.machines.map(({ name }) => (
            <button key={name} type="button" aria-pressed={name === shown} onClick={() => setShown(name)}>
              {name}
            </button>
          ))}
        </div>
        <div class="machine">
          {machine && (
            <Diagram key={machine.name} graph={machine} path={trace?.machine === shown ? trace.states : []} />
          )}
          <div class="trace stack" role="status">
            {trace ? (
              <Traced trace={trace} machine={machineNamed(trace.machine)} />
            ) : (
              <p class="muted">
                Choose a past request, or make one up, to see its path and the rule that decides. Nothing is
                sent or changed.
              </p>
            )}
          </div>
        </div>
        {machine && (
          <>
            <small>
              {machine.description} It starts at the dot and ends at a round state. The numbers count{' '}
              {machine.counted}.
            </small>
            <InWords machine={machine} />
          </>
        )}
      </section>
      <Matrix />
    </Page>
  );
}
