import type { JSX } from 'preact';
import type { AuditRecord } from '../../../protocol/audit.ts';
import { Facts } from '../components/facts.tsx';
import { Badge, Quote, Text, When } from '../components/text.tsx';

/** "Whole record" has the rest. */
const LONGEST_VALUE = 160;

function whoOf({ kind, actor, count }: AuditRecord, peer: string | null): string {
  return {
    served: `from ${peer ?? actor}`,
    received: `reply from ${peer}`,
    sent: `to ${peer}`,
    act: `by ${actor}`,
    flood: `×${count} from ${peer ?? 'strangers'}`,
  }[kind];
}

function Exactly({ title, value }: { title: string; value: unknown }): JSX.Element {
  return (
    <details>
      <summary>{title}</summary>
      <Quote isCode>{JSON.stringify(value, null, 2)}</Quote>
    </details>
  );
}

export function AuditEntry({
  record,
  names,
}: {
  record: AuditRecord;
  names: Record<string, string>;
}): JSX.Element {
  const { sequence, time, kind, peer, intent, decision, rule, responseType, error } = record;
  const { resources, sensitivity, asked, left, states } = record;
  const request = (kind === 'sent' ? left : asked) as Record<string, unknown> | undefined;
  const question = request?.['question'] ?? request?.['path'] ?? request?.['tool'];
  const answer = (left as { content?: { answer?: unknown } } | undefined)?.content?.answer;
  const outcome = error ?? responseType;
  return (
    <li class="stack audit-entry" data-record={sequence}>
      <div class="heading">
        <p>
          <strong>
            <Text>{intent}</Text>
          </strong>{' '}
          <Text>{whoOf(record, peer && (names[peer] ?? peer))}</Text> <Badge>{decision}</Badge>{' '}
          {outcome && <small>→ {outcome}</small>}
        </p>
        <small>
          #{sequence} · <When time={time} />
        </small>
      </div>
      <dl class="facts">
        {kind === 'act' && asked instanceof Object && <Facts of={asked} longest={LONGEST_VALUE} />}
        {kind !== 'act' && typeof question === 'string' && (
          <>
            <dt>Asked</dt>
            <dd>
              <Text>{question}</Text>
            </dd>
          </>
        )}
        {resources.length > 0 && (
          <>
            <dt>About</dt>
            <dd>
              <Text>{resources.join(', ')}</Text> {sensitivity && <Badge>{sensitivity}</Badge>}
            </dd>
          </>
        )}
        {typeof answer === 'string' && (
          <>
            <dt>Told</dt>
            <dd>
              <Quote>{answer}</Quote>
            </dd>
          </>
        )}
      </dl>
      <div class="row audit-more">
        {left !== undefined && <Exactly title="Exactly what left" value={left} />}
        <Exactly title="Whole record" value={record} />
        {kind === 'served' && states && <a href={`#/policy?record=${sequence}`}>Trace the decision</a>}
        {rule && (
          <small>
            by <Text>{rule}</Text>
          </small>
        )}
      </div>
    </li>
  );
}
