import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditRecord } from '../../../../protocol/audit.ts';
import type { Trace } from '../../../../protocol/catalog/review.ts';
import { LEVELS, OPERATIONS } from '../../../../protocol/terms.ts';
import { visible } from '../../../../protocol/visible.ts';
import { Form } from '../../components/actions.tsx';
import { call, useCall } from '../../lib/rpc.ts';

const LATEST_RECORDS = 200;
const COMMAND = 'command';

const isTraceable = ({ states, intent }: AuditRecord): boolean => Boolean(states) || intent === 'toolcall';

export function RecordPicker({ sequence }: { sequence: string | null }): JSX.Element {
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
              `${record.sequence}. ${data?.names[record.peer ?? ''] ?? record.actor}: ${record.intent}, ${record.responseType}`,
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

export function MadeUpRequest({ onTrace }: { onTrace: (trace: Trace) => void }): JSX.Element {
  const peers = useCall('peers.list', {}).data?.peers ?? [];
  const workspaces = useCall('workspaces.list', {}).data?.workspaces ?? [];
  const [operation, setOperation] = useState('summary.read');
  return (
    <Form submit="Trace" isInline onSubmit={(values) => traceOf(values).then(onTrace)}>
      <label class="field">
        Operation
        <select
          name="operation"
          value={operation}
          onChange={({ currentTarget }) => setOperation(currentTarget.value)}
        >
          {OPERATIONS.map((each) => (
            <option key={each}>{each}</option>
          ))}
          <option value={COMMAND}>an agent's command</option>
        </select>
      </label>
      {operation === COMMAND ? (
        <>
          <label class="field" key="text">
            Command
            <input name="text" required placeholder="git push" autocapitalize="off" />
          </label>
          <label class="field" key="cwd">
            In the folder
            <input name="cwd" required defaultValue={workspaces[0]?.path ?? ''} autocapitalize="off" />
          </label>
        </>
      ) : (
        <>
          <label class="field" key="who">
            Who asks
            <select name="who">
              {peers.map(({ id, name }) => (
                <option key={id} value={`peer ${id}`}>
                  {visible(name)}
                </option>
              ))}
              {['friend', ...LEVELS.filter((level) => level !== 'friend'), 'agent'].map((level) => (
                <option key={level} value={`level ${level}`}>
                  level: {level}
                </option>
              ))}
            </select>
          </label>
          <label class="field" key="path">
            {operation === 'task.submit' ? 'Tool' : 'Document'}
            <input name="path" placeholder="optional" autocapitalize="off" />
          </label>
          {['summary.read', 'snippet.read'].includes(operation) && (
            <label class="field" key="question">
              Question
              <input name="question" placeholder="optional" />
            </label>
          )}
        </>
      )}
    </Form>
  );
}
