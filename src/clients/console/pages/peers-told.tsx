import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { ToldDocument, ToldMessage } from '../../../protocol/catalog/told.ts';
import { howMuchOf, isOnlyNamed, WAYS } from '../../../protocol/told.ts';
import { Button, Empty, Page, Section, Table } from '../components/layout.tsx';
import { Badge, count, Quote, sentenceCase, Text, When } from '../components/text.tsx';
import { useCall, useKept } from '../lib/rpc.ts';

const SHOWN_AT_ONCE = 20;

function budgetOf({ isGone, told, allowance }: ToldDocument): string | null {
  if (isGone || told === 0) return null;
  return allowance === null ? 'lifted' : `${Math.max(0, allowance - told).toLocaleString('en')} left`;
}

function Documents({ rows, onPick }: { rows: ToldDocument[]; onPick: (path: string) => void }): JSX.Element {
  const [most, setMost] = useState(SHOWN_AT_ONCE);
  return (
    <>
      <Table
        rows={rows.slice(0, most)}
        columns={{
          Document: ({ path, formerly, isGone }) => (
            <>
              <Button class="named" onClick={() => onPick(path)}>
                <Text>{path}</Text>
              </Button>{' '}
              {isGone && <Badge>no longer there</Badge>}
              {formerly.length > 0 && (
                <small>
                  was <Text>{formerly.join(', ')}</Text>
                </small>
              )}
            </>
          ),
          Told: howMuchOf,
          How: ({ ways }) => ways.map((way) => WAYS[way]).join(', ') || 'counted in its budget',
          Budget: budgetOf,
        }}
      />
      {rows.length > most && (
        <div class="row">
          <Button onClick={() => setMost(most * 5)}>Show more ({rows.length - most} left)</Button>
        </div>
      )}
    </>
  );
}

function Message({ message }: { message: ToldMessage }): JSX.Element {
  const { time, way, asked, text, paths, size, fetched = 0 } = message;
  return (
    <li class="stack">
      <p>
        <strong>{sentenceCase(WAYS[way])}</strong>
        {asked && (
          <>
            : <Text>{asked}</Text>
          </>
        )}{' '}
        <small>
          <When time={time} />
        </small>
      </p>
      {way === 'listing' ? (
        <details>
          <summary>{count(paths.length, 'name')}</summary>
          <Quote>{text}</Quote>
        </details>
      ) : (
        <>
          {text && <Quote>{text}</Quote>}
          {paths.length > 0 && (
            <small>
              From <Text>{paths.join(', ')}</Text>
            </small>
          )}
        </>
      )}
      {size !== undefined && (
        <small>
          They have fetched {fetched.toLocaleString('en')} of {count(size, 'byte')}.
        </small>
      )}
    </li>
  );
}

/** It reads the whole audit, so it loads only when asked. */
export function Told({ peer }: { peer: string }): JSX.Element {
  const [filter, setFilter] = useState<{ document?: string; before?: number }>({});
  const loaded = useCall('told', { peer, ...filter }, { isLive: false });
  const data = useKept(loaded.data);
  const { documents = [], messages = [], unreadArchives = [] } = data ?? {};
  const [named, drawnOn] = [documents.filter(isOnlyNamed), documents.filter((each) => !isOnlyNamed(each))];
  const weight = ({ ways, told }: ToldDocument): number =>
    ways.includes('file') ? Number.MAX_SAFE_INTEGER : told;
  const show = (next: typeof filter): void => {
    setFilter(next);
    document.querySelector('#messages')?.scrollIntoView();
  };
  const pick = (path: string): void => show({ document: path });
  return (
    <Page
      title={`What ${data?.peer ?? 'this peer'} has been told`}
      lead="All that has left your node for them. Nothing takes it back."
      error={loaded.error}
      actions={
        <>
          <a href="#/peers">All peers</a>
          <Button onClick={loaded.reload}>Refresh</Button>
        </>
      }
    >
      {unreadArchives.length > 0 && (
        <p class="callout warn">
          This is not all: {count(unreadArchives.length, 'archive')} of the audit cannot be read. To see the
          rest, put back <Text>{unreadArchives.join(', ')}</Text>.
        </p>
      )}
      {data && documents.length + messages.length + unreadArchives.length === 0 && (
        <Empty>Nothing yet.</Empty>
      )}
      {drawnOn.length > 0 && (
        <Section title="Documents" lead="Choose one to see what left from it.">
          <Documents rows={drawnOn.toSorted((one, other) => weight(other) - weight(one))} onPick={pick} />
        </Section>
      )}
      {named.length > 0 && (
        <details class="panel">
          <summary>They know only the name of {count(named.length, 'document')}</summary>
          <Documents rows={named} onPick={pick} />
        </details>
      )}
      {documents.length + messages.length > 0 && (
        <div id="messages">
          <Section
            title={filter.document ? `What left from ${filter.document}` : 'What left, newest first'}
            actions={
              (filter.document ?? filter.before) && (
                <Button onClick={() => show({})}>Show all, from the newest</Button>
              )
            }
          >
            {messages.length === 0 && (
              <p class="muted">No record that can be read names it. A copy counts what its original told.</p>
            )}
            <ul class="entries">
              {messages.map((message) => (
                <Message key={message.sequence} message={message} />
              ))}
            </ul>
            {data?.hasOlder && (
              <div class="row">
                <Button onClick={() => show({ ...filter, before: messages.at(-1)!.sequence })}>Older</Button>
              </div>
            )}
          </Section>
        </div>
      )}
    </Page>
  );
}
