import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { AuditRecord, Told } from '../../../protocol/audit.ts';
import { Badge, Quote, Text } from '../components/text.tsx';

const MOST_DOCUMENTS_NAMED = 5;

export const someOf = (paths: string[]): string =>
  paths.slice(0, MOST_DOCUMENTS_NAMED).join(', ') +
  (paths.length > MOST_DOCUMENTS_NAMED ? ` and ${paths.length - MOST_DOCUMENTS_NAMED} more` : '');

function Exactly({ title, value }: { title: string; value: unknown }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details onToggle={({ currentTarget }) => setOpen(currentTarget.open)}>
      <summary>{title}</summary>
      {isOpen && <Quote isCode>{JSON.stringify(value, null, 2)}</Quote>}
    </details>
  );
}

export function AuditEntry({ record, told }: { record: AuditRecord; told: Told }): JSX.Element {
  const { sequence, time, kind, actor, resources, sensitivity, left, states } = record;
  const answer = (left as { content?: { answer?: unknown } } | undefined)?.content?.answer;
  return (
    <li class="stack audit-entry" data-record={sequence}>
      <p>
        <Text>{told.sentence}</Text>
      </p>
      {typeof answer === 'string' && <Quote>{answer}</Quote>}
      {kind === 'served' && resources.length > 0 && (
        <small>
          From <Text>{someOf(resources)}</Text>, labelled {sensitivity}
          {resources.length > 1 && ' at most'}
        </small>
      )}
      <div class="row audit-more">
        <Badge>{told.outcome}</Badge>
        <small>
          <time dateTime={time}>{new Date(time).toLocaleString()}</time> · #{sequence}
        </small>
        {states && actor !== 'owner' && <a href={`#/policy?record=${sequence}`}>Why?</a>}
        {left !== undefined && <Exactly title="Exactly what left" value={left} />}
        <Exactly title="Whole record" value={record} />
      </div>
    </li>
  );
}
