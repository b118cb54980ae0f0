import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { csvHeader, csvRows } from '../../../system/audit-csv.ts';
import { Action } from '../components/actions.tsx';
import type { Choice, Field } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Button, Empty, Page } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { count } from '../components/text.tsx';
import { call, useCall, useKept } from '../lib/rpc.ts';
import { saveFile } from '../lib/save-file.ts';
import { AuditEntry } from './audit-entry.tsx';

const FILTERS = ['peer', 'document', 'since', 'until'] as const;
const RECORDS_AT_ONCE = 50;
const DAY = /^\d{4}-\d\d-\d\d$/;
/** Without it, a spreadsheet reads the file in a local encoding. */
const BYTE_ORDER_MARK = '\uFEFF';

type Filter = Partial<Record<(typeof FILTERS)[number], string>>;
type Listed = Output<'audit.list'>;

function filterFrom(read: (name: string) => string | null | undefined): Filter {
  return Object.fromEntries(FILTERS.flatMap((name) => (read(name) ? [[name, read(name)]] : [])));
}

const addressOf = (filter: Filter): string => `#/audit?${new URLSearchParams(filter).toString()}`;

/** The node would read a bare date in its own time zone, which on a server is seldom the owner's. */
function inOwnZone(filter: Filter): Filter {
  const at = (day = '', time: string): string =>
    (DAY.test(day) && new Date(`${day}T${time}`).toJSON()) || day;
  const moments: Filter = { ...filter, since: at(filter.since, '00:00'), until: at(filter.until, '24:00') };
  return filterFrom((name) => moments[name as keyof Filter]);
}

async function everyPage<Part>(filter: Filter, partsOf: (page: Listed) => Part[]): Promise<Part[]> {
  const parts: Part[][] = [];
  for (let page = await call('audit.list', filter); page.records.length > 0;) {
    parts.push(partsOf(page));
    page = await call('audit.list', { ...filter, after: page.records.at(-1)!.sequence });
  }
  return parts.flat();
}

async function exportCsv(filter: Filter): Promise<void> {
  const rows = [BYTE_ORDER_MARK + csvHeader(), ...(await everyPage(filter, csvRows))];
  saveFile('nuncio-audit.csv', new Blob(rows.map((row) => `${row}\r\n`)));
}

async function exportJson(filter: Filter): Promise<void> {
  const records = await everyPage(filter, ({ records: page, names, told }) =>
    page.map((each) => JSON.stringify({ ...each, peerName: names[each.peer ?? ''], ...told[each.sequence] })),
  );
  saveFile(
    'nuncio-audit.json',
    new Blob(['[', ...records.map((each, at) => `${at ? ',' : ''}\n${each}`), '\n]\n']),
  );
}

/** Checking reads the whole chain, so it happens only on request. */
function Chain(): JSX.Element {
  const [verified, setVerified] = useState<Output<'audit.verify'>>();
  const verify = async (): Promise<void> => {
    setVerified(undefined);
    setVerified(await call('audit.verify', {}));
  };
  const saveCheckpoint = async (): Promise<void> => {
    const checkpoint = await call('audit.checkpoint', {});
    saveFile(`nuncio-checkpoint-${checkpoint.sequence}.json`, new Blob([JSON.stringify(checkpoint)]));
  };
  return (
    <div class={`heading callout ${verified ? 'good' : 'plain'}`}>
      <p role="status">
        {verified
          ? `The chain verifies: ${count(verified.records, 'record')}, signed through #${verified.signedThrough}.`
          : 'A check finds any record that was edited or removed. A checkpoint, kept elsewhere, also shows a cut end.'}
        {verified?.absentArchives[0] &&
          ` Not checked: ${count(verified.absentArchives.length, 'absent archive')}.`}
      </p>
      <div class="row">
        <Action onAct={verify}>Check the chain</Action>
        <Action onAct={saveCheckpoint}>Save a checkpoint</Action>
      </div>
    </div>
  );
}

/** A link may carry an age such as 7d, which a date field would drop. */
const momentField = (label: string, initial = ''): Field => ({
  label,
  initial,
  type: initial === '' || DAY.test(initial) ? 'date' : 'text',
});

function Filters({ filter }: { filter: Filter }): JSX.Element {
  const peers = useCall('peers.list', { all: true }).data?.peers ?? [];
  const { peer = '' } = filter;
  const idOfNamed = peers.find(({ name }) => name === peer)?.id;
  // A name in the address would not outlive a renaming.
  useEffect(() => {
    if (idOfNamed) location.replace(addressOf({ ...filter, peer: idOfNamed }));
  }, [idOfNamed]);
  const apply = async (values: Record<string, string>): Promise<void> => {
    location.hash = addressOf(filterFrom((name) => values[name]?.trim()));
  };
  return (
    <Form
      submit="Filter"
      onSubmit={apply}
      isInline
      fields={{
        peer: {
          initial: peer,
          choices: [['', 'Anyone'], ...peers.map(({ id, name }): Choice => [id, name])],
        },
        document: { label: 'Document or folder', initial: filter.document ?? '' },
        since: momentField('From', filter.since),
        until: momentField('Through', filter.until),
      }}
    />
  );
}

function Records({ filter }: { filter: Filter }): JSX.Element {
  const [pages, setPages] = useState<Listed[]>();
  // The list follows the node until older records are asked for, and then holds still while they are read.
  const { data, error } = useCall('audit.list', pages ? undefined : { ...filter, last: RECORDS_AT_ONCE });
  const newest = useKept(data);
  if (error || !newest) return <Problem error={error} />;
  if (newest.records.length === 0) {
    return (
      <Empty>
        No record matches. <a href="#/audit">Show all records</a>.
      </Empty>
    );
  }
  const shown = pages ?? [newest];
  const { records: oldest } = shown.at(-1)!;
  const showOlder = async (): Promise<void> =>
    setPages([
      ...shown,
      await call('audit.list', { ...filter, last: RECORDS_AT_ONCE, before: oldest[0]!.sequence }),
    ]);
  return (
    <>
      <div class="row">
        <Action onAct={() => exportCsv(filter)}>Export as CSV</Action>
        <Action onAct={() => exportJson(filter)}>Export as JSON</Action>
        {pages && <Button onClick={() => setPages(undefined)}>Back to the newest</Button>}
      </div>
      <ol class="panel audit-entries" aria-label="Records, newest first">
        {shown.flatMap(({ records, told }) =>
          records
            .toReversed()
            .map((record) => (
              <AuditEntry key={record.sequence} record={record} told={told[record.sequence]!} />
            )),
        )}
      </ol>
      {oldest.length === RECORDS_AT_ONCE && <Action onAct={showOlder}>Show older records</Action>}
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
        <Records filter={inOwnZone(filter)} />
      </div>
    </Page>
  );
}
