import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import { Action, useAction } from '../components/actions.tsx';
import { LabelledField } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Button, Empty, Page, Section } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { count, Text } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { isOpen, PastRequests, TheirDocument, Unanswered, useResult } from './ask-reply.tsx';

const SHOWN_AT_ONCE = 50;

/** A list that had to wait, as for its owner's word, is taken up again, so that a reload raises no second card. */
async function listFrom(peer: string, offset: number | undefined, isAfresh: boolean): Promise<string> {
  const { requests } = await call('requests', { peer, intent: 'metadata.read' });
  const kept = requests.find((each) => each.offset === offset);
  const isKept =
    kept && (isOpen(kept.outcome) || (!isAfresh && kept.outcome === 'answered' && kept.attempts > 1));
  return isKept ? kept.request : (await call('list', { peer, offset })).request;
}

function Listing({
  peer,
  isAfresh,
  onOpen,
}: {
  peer: string;
  isAfresh: boolean;
  onOpen: (path: string) => void;
}): JSX.Element {
  const [{ request, earlier }, setPage] = useState<{ request?: string; earlier: string[] }>({ earlier: [] });
  const [filter, setFilter] = useState('');
  const [most, setMost] = useState(SHOWN_AT_ONCE);
  const { data, error } = useResult(request);
  const asking = useAction();
  const paths = [...new Set([...earlier, ...(data?.documents ?? []).map(({ path }) => path)])];
  const load = async (offset?: number): Promise<void> =>
    setPage({ request: await listFrom(peer, offset, isAfresh), earlier: paths });
  useEffect(() => asking.run(load), []);
  const sought = filter.normalize('NFC').trim().toLowerCase();
  const found = paths.filter((path) => path.toLowerCase().includes(sought));
  return (
    <>
      <Problem error={asking.error ?? error} />
      {!data && !error && !asking.error && <p class="muted">Asking their node…</p>}
      {data && <Unanswered result={data} />}
      {data?.documents && paths.length === 0 && <Empty>They share no documents with you yet.</Empty>}
      {paths.length > 0 && (
        <>
          <LabelledField
            name="filter"
            initial=""
            help={`${found.length.toLocaleString('en')} of ${count(paths.length, 'document')}${data?.next ? ' listed so far' : ''}.`}
            text={filter}
            onText={setFilter}
            error={undefined}
          />
          <ul class="entries">
            {found.slice(0, most).map((path) => (
              <li key={path} class="row">
                <Text>{path}</Text>
                <Button aria-label={`Ask for ${path}`} onClick={() => onOpen(path)}>
                  Ask for…
                </Button>
              </li>
            ))}
          </ul>
        </>
      )}
      <div class="row">
        {found.length > most && <Button onClick={() => setMost(most * 2)}>Show more</Button>}
        {data?.next !== undefined && <Action onAct={() => load(data.next)}>Ask for more of the list</Action>}
      </div>
    </>
  );
}

export function Browse({ peer }: { peer: string }): JSX.Element {
  const name = useCall('peers.list', { all: true }).data?.peers.find(({ id }) => id === peer)?.name;
  const files = useCall('requests', { peer, intent: 'file.read' }).data?.requests;
  const passages = useCall('requests', { peer, intent: 'snippet.read' }).data?.requests;
  const [opened, setOpened] = useState<string>();
  const [refreshes, setRefreshes] = useState(0);
  const help = 'A file that is not read as text, such as a video or an archive, is not in the list.';
  return (
    <Page
      title={`What ${name ?? 'this peer'} shares`}
      lead="Ask for a passage of a document, or for the whole file."
      actions={<a href="#/peers">All peers</a>}
    >
      <PastRequests title="Files that you asked for" requests={files} />
      <PastRequests title="Passages that you asked for" requests={passages} />
      <Section
        title="Documents"
        actions={<Button onClick={() => setRefreshes(refreshes + 1)}>Refresh</Button>}
      >
        <Listing key={refreshes} peer={peer} isAfresh={refreshes > 0} onOpen={setOpened} />
      </Section>
      <Section title="Another file">
        <Form
          method="file.request"
          submit="Ask for it"
          fixed={{ peer }}
          fields={{ path: { label: 'Its path in their vault', type: 'text', help } }}
          onDone={() => scrollTo(0, 0)}
        />
      </Section>
      {opened && <TheirDocument peer={peer} path={opened} onClose={() => setOpened(undefined)} />}
    </Page>
  );
}
