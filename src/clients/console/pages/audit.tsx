import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { kindInWords, partyOf } from '../../../policy/explain.ts';
import type { AuditRecord } from '../../../protocol/audit.ts';
import { Empty, Page, Button } from '../components/layout.tsx';
import { Facts, Badge, Quote, Text, When, count } from '../components/text.tsx';
import { useCall, useKept } from '../lib/rpc.ts';
import { type Field, type Choice } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

/** "Whole record" has the rest. */
const LONGEST_VALUE = 160;

function Exactly({ title, value }: { title: string; value: unknown }): JSX.Element {
  return (
    <details>
      <summary>{title}</summary>
      <Quote isCode>{JSON.stringify(value, null, 2)}</Quote>
    </details>
  );
}

function AuditEntry({ record, names }: { record: AuditRecord; names: Record<string, string> }): JSX.Element {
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
            <Text>{kindInWords(intent)}</Text>
          </strong>{' '}
          <Text>{partyOf(record, peer && (names[peer] ?? peer))}</Text> <Badge>{decision}</Badge>{' '}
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

const FILTERS = ['peer', 'document', 'since', 'until'] as const;
const RECORDS_AT_ONCE = 50;
const MOST_RECORDS = 10_000;

type Filter = Partial<Record<(typeof FILTERS)[number], string>>;

function filterFrom(read: (name: string) => string | null | undefined): Filter {
  return Object.fromEntries(FILTERS.flatMap((name) => (read(name) ? [[name, read(name)]] : [])));
}

/** Checking reads the whole chain, so it happens on arrival and on request, not at every event. */
function Chain(): JSX.Element {
  const { data, error, reload } = useCall('audit.verify', {}, { isLive: false });
  if (error) return <Problem error={error} />;
  return (
    <div class={`heading callout ${data ? 'good' : 'plain'}`}>
      <p role="status">
        {data
          ? `The chain verifies: ${count(data.records, 'record')}, ${data.signedThrough ? `signed through #${data.signedThrough}` : 'none signed yet'}.`
          : 'Checking the chain…'}
      </p>
      <Button onClick={reload}>Check again</Button>
    </div>
  );
}

/** A link may carry an age such as 7d, which a date field would drop. */
const momentField = (label: string, initial = ''): Field => ({
  label,
  initial,
  type: /^(\d{4}-\d\d-\d\d)?$/.test(initial) ? 'date' : 'text',
});

function Filters({ filter }: { filter: Filter }): JSX.Element {
  const peers = useCall('peers.list', { all: true }).data?.peers ?? [];
  const { peer = '' } = filter;
  const isListed = peer === '' || peers.some(({ id }) => id === peer);
  const choices = isListed ? peers : [{ id: peer, name: peer }, ...peers.filter(({ name }) => name !== peer)];
  const apply = async (values: Record<string, string>): Promise<void> => {
    location.hash = `#/audit?${new URLSearchParams(filterFrom((name) => values[name]?.trim())).toString()}`;
  };
  return (
    <Form
      submit="Filter"
      onSubmit={apply}
      isInline
      fields={{
        peer: {
          initial: peer,
          choices: [['', 'Anyone'], ...choices.map(({ id, name }): Choice => [id, name])],
        },
        document: { label: 'Document or folder', initial: filter.document ?? '' },
        since: momentField('From', filter.since),
        until: momentField('Through', filter.until),
      }}
    />
  );
}

function Records({ filter }: { filter: Filter }): JSX.Element {
  const [last, setLast] = useState(RECORDS_AT_ONCE);
  // Only the newest page follows the node, so that older records hold still while they are read.
  const { data, error } = useCall('audit.list', { ...filter, last }, { isLive: last === RECORDS_AT_ONCE });
  const shown = useKept(data);
  if (error || !shown) return <Problem error={error} />;
  if (shown.records.length === 0) {
    return Object.keys(filter).length > 0 ? (
      <Empty>
        No record matches. <a href="#/audit">Show all records</a>.
      </Empty>
    ) : (
      <Empty>
        Nothing has come or gone yet. <a href="#/peers">Invite a friend</a>, and each request shows here.
      </Empty>
    );
  }
  const hasOlder = !data || data.records.length === last;
  return (
    <>
      <ol class="panel audit-entries" aria-label="Records, newest first">
        {shown.records.toReversed().map((record) => (
          <AuditEntry key={record.sequence} record={record} names={shown.names} />
        ))}
      </ol>
      {hasOlder && last < MOST_RECORDS && (
        <Button onClick={() => setLast(Math.min(last * 2, MOST_RECORDS))}>Show older records</Button>
      )}
      {hasOlder && last === MOST_RECORDS && <Empty>For older records, set an earlier date.</Empty>}
    </>
  );
}

export function Audit({ query }: { query: URLSearchParams }): JSX.Element {
  const filter = filterFrom((name) => query.get(name));
  return (
    <Page title="Audit" lead="What came in, what was decided, and exactly what left.">
      <Chain />
      <div class="stack" key={JSON.stringify(filter)}>
        <Filters filter={filter} />
        <Records filter={filter} />
      </div>
    </Page>
  );
}
