import type { JSX } from 'preact';
import type { Arguments, Output } from '../../../protocol/catalog/catalog.ts';
import type { Verdict } from '../../../protocol/terms.ts';
import { inWords } from '../../../protocol/words.ts';
import { useCall } from '../lib/rpc.ts';
import { Table } from './layout.tsx';
import { Badge, count, Text, When } from './text.tsx';
import { Problem } from './problem.tsx';

type Preview = Output<'review.change'>;

const MOST_PAST_SHOWN = 20;

const TONES = { allow: 'good', deny: 'bad', challenge: 'warn', 'approval-required': 'warn' } as const;

function Shift({
  before,
  after,
  documents = 0,
}: {
  before: Verdict;
  after: Verdict;
  documents?: number;
}): JSX.Element {
  if (before === after)
    return <>Its reply would name {count(Math.abs(documents), documents > 0 ? 'more note' : 'fewer note')}</>;
  return (
    <>
      <Badge tone={TONES[before]}>{inWords(before)}</Badge> becomes{' '}
      <Badge tone={TONES[after]}>{inWords(after)}</Badge>
    </>
  );
}

/** One row for each shift, however many askers share it. */
function Access({ access }: Pick<Preview, 'access'>): JSX.Element {
  if (access.length === 0)
    return (
      <p class="muted">
        Nobody gains or loses a document in the vault, or one of your tools. Budgets, and what agents may do
        outside the vault, are not compared here.
      </p>
    );
  const rows = [...Map.groupBy(access, ({ who: _who, ...shift }) => JSON.stringify(shift)).values()].map(
    (same) => ({ ...same[0]!, who: same.map(({ who }) => who).join(', ') }),
  );
  return (
    <Table
      rows={rows}
      columns={{
        Who: ({ who }) => <Text>{who}</Text>,
        What: ({ operation }) => inWords(operation),
        Change: (row) => <Shift {...row} />,
        Of: (row) => (
          <details>
            <summary>{count(row.count, row.operation === 'task.submit' ? 'tool' : 'document')}</summary>
            <Text>{[...row.examples, ...(row.count > row.examples.length ? ['…'] : [])].join(', ')}</Text>
          </details>
        ),
      }}
    />
  );
}

function Past({ past, replayed, unanswered }: Preview): JSX.Element {
  return (
    <>
      <p>
        {replayed === 0
          ? 'There are no past requests to compare.'
          : `${past.length} of the last ${count(replayed, 'request')} would have gone differently.`}
        {unanswered > 0 && ` ${count(unanswered, 'question')} that found nothing might now be answered.`}
      </p>
      <Table
        rows={past.slice(0, MOST_PAST_SHOWN)}
        columns={{
          When: ({ sequence, time }) => (
            <a href={`#/policy?record=${sequence}`}>
              <When time={time} />
            </a>
          ),
          Request: ({ who, what }) => <Text>{`${who}: ${what}`}</Text>,
          Change: (row) => <Shift {...row} />,
        }}
      />
      {past.length > MOST_PAST_SHOWN && <p class="muted">And {past.length - MOST_PAST_SHOWN} more.</p>}
    </>
  );
}

/** What a label or a rule would change, shown before it is saved. */
export function ChangePreview({ change }: Arguments<'review.change'>): JSX.Element {
  const { data, error } = useCall('review.change', { change }, { isLive: false });
  if (error) return <Problem error={error} />;
  if (!data) return <p class="muted">Working out what would change…</p>;
  return (
    <div class="stack">
      {data.rule && (
        <p class="callout plain">
          <Text>{data.rule}</Text>
        </p>
      )}
      {data.broken.map(({ id, who, path, place }) => (
        <p key={id} class="callout bad">
          <Text>{`It will be refused: ${who} could read ${place}, and you asserted that ${who} never reads ${path}.`}</Text>
        </p>
      ))}
      <h3>What would change</h3>
      <Access access={data.access} />
      {data.opened > 0 && <p class="callout warn">{count(data.opened, 'document')} would be opened.</p>}
      {data.closed > 0 && <p>{count(data.closed, 'document')} would no longer be open.</p>}
      <h3>Past requests</h3>
      <Past {...data} />
    </div>
  );
}
