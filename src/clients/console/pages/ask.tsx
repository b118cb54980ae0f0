import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { FALLBACKS } from '../../../policy/explain.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { cite } from '../../../protocol/cite.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { Action } from '../components/actions.tsx';
import { Empty, Page, Section } from '../components/layout.tsx';
import { Badge, Quote, Text, When } from '../components/text.tsx';
import { useCall, call } from '../lib/rpc.ts';
import { type Choice } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';

type Result = Output<'wait'>;

const OUTCOMES: Partial<Record<Result['outcome'], string>> = {
  'not-found': 'Nothing that you may see there answers this.',
  denied: 'The request was denied.',
  expired: 'Nobody answered in time.',
  pending: 'It waits for their word. The answer will appear here.',
  queued: 'They cannot answer just now, so your node keeps trying. The answer will appear here.',
};

const isOpen = (outcome: string): boolean => outcome === 'pending' || outcome === 'queued';

/** With its `question`, a peer's "not found" offers to pass that on. */
function Answer({ result, question }: { result: Result; question: string | undefined }): JSX.Element {
  const { outcome, peer, answer, sources, foundBy, byModel, byOwner, fallback, note } = result;
  return (
    <div class="stack answer">
      <div class="row">
        <strong>{peer === 'self' ? 'Your vault' : <Text>{peer}</Text>}</strong>
        <Badge>{outcome}</Badge>
      </div>
      {answer !== null && <Quote>{answer}</Quote>}
      {OUTCOMES[outcome] && <p class="muted">{OUTCOMES[outcome]}</p>}
      {note && <Quote>{note}</Quote>}
      {sources.length > 0 && (
        <ul class="row sources" aria-label="Sources">
          {[...new Set(sources.map(cite))].map((source) => (
            <li key={source} class="plain">
              <Text>{source}</Text>
            </li>
          ))}
        </ul>
      )}
      {foundBy && <small>Found by {foundBy}.</small>}
      {byModel && <small>A model found the answer in these words.</small>}
      {byOwner && <small>Typed by its owner.</small>}
      {fallback && <small>Picked sentences, as {FALLBACKS[fallback]}.</small>}
      {outcome === 'not-found' && peer !== 'self' && question && <PassOn peer={peer} question={question} />}
    </div>
  );
}

/** `latest` is the request's outcome in the live list. Once that is final, the whole reply is fetched. */
function LiveAnswer({
  first,
  latest,
  question,
}: {
  first: Result;
  latest: string | undefined;
  question?: string;
}): JSX.Element {
  const hasEnded = isOpen(first.outcome) && latest !== undefined && !isOpen(latest);
  const input = hasEnded ? { request: first.request, timeout: 0 } : undefined;
  const { data, error } = useCall('wait', input, { isLive: false });
  if (error) return <Problem error={error} />;
  const outcome = isOpen(first.outcome) && latest === 'pending' ? latest : first.outcome;
  return <Answer result={data ?? { ...first, outcome }} question={question} />;
}

/** After a peer's "not found". The passed question then takes the button's place. */
function PassOn({ peer, question }: { peer: string; question: string }): JSX.Element {
  const [passed, setPassed] = useState<Result>();
  const requests = useCall('requests', passed && {}).data?.requests;
  if (passed)
    return (
      <LiveAnswer
        first={passed}
        latest={requests?.find(({ request }) => request === passed.request)?.outcome}
      />
    );
  return (
    <div class="row">
      <Action onAct={() => call('pass', { peer, question }).then(setPassed)}>Pass to the owner</Action>
    </div>
  );
}

function PastAnswer({ request, question }: { request: string; question: string | undefined }): JSX.Element {
  const { data, error } = useCall('wait', { request, timeout: 0 }, { isLive: false });
  return data ? <Answer result={data} question={question} /> : <Problem error={error} />;
}

type Exchange = Output<'ask.all'> & { question: string };
type Request = Output<'requests'>['requests'][number];

function PastRequest({ request }: { request: Request }): JSX.Element {
  const [isOpen, setOpen] = useState(false);
  return (
    <details class="past" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>
        <Text>{request.asked}</Text> <Badge>{request.outcome}</Badge>{' '}
        <small>
          <Text>{request.peer}</Text>
          {request.intent === 'owner.ask' && "'s owner"}, <When time={request.created} />
        </small>
      </summary>
      {isOpen && (
        <PastAnswer
          key={request.outcome}
          request={request.request}
          question={request.intent === 'summary.read' ? request.asked : undefined}
        />
      )}
    </details>
  );
}

function NextStep({ hasPeers }: { hasPeers: boolean }): JSX.Element {
  const isVaultEmpty = useCall('vault.progress', {}).data?.total === 0;
  return (
    <Empty>
      {isVaultEmpty ? (
        <p>
          Your <a href="#/vault">vault</a> has no documents yet. Add a few, then ask about them.
        </p>
      ) : (
        <p>Ask about anything in your notes, in your own words.</p>
      )}
      {!hasPeers && (
        <p>
          To ask someone else, <a href="#/peers">invite a friend</a>.
        </p>
      )}
    </Empty>
  );
}

export function Ask({ query }: { query: URLSearchParams }): JSX.Element {
  const peers = useCall('peers.list', {}).data?.peers.filter(
    ({ level, isGuest }) => level !== 'blocked' && !isGuest,
  );
  const requests = useCall('requests', {}).data?.requests;
  const [exchanges, setExchanges] = useState<Exchange[]>([]);

  const ask = async ({ whom = 'self', question = '' }: Record<string, string>): Promise<void> => {
    const { answers } =
      whom === 'all'
        ? await call('ask.all', { question })
        : { answers: [await call('ask', { peer: whom, question })] };
    setExchanges((before) => [...before, { question, answers }]);
  };
  const choices: Choice[] = [
    ['self', 'My vault'],
    ...(peers ?? []).map(({ id, name }): Choice => [id, name]),
  ];
  if (peers?.length) choices.push(['all', 'All my peers']);
  const shown = new Set(
    exchanges.flatMap(({ answers }) => answers.flatMap((each) => ('request' in each ? each.request : []))),
  );
  const past = requests?.filter(
    (each) => ['summary.read', 'owner.ask'].includes(each.intent) && !shown.has(each.request),
  );

  return (
    <Page title="Ask" lead="A short answer with its sources, from your own vault or from friends.">
      <div class="panel asking">
        <Form
          submit="Ask"
          onSubmit={ask}
          isInline
          fields={{
            whom: { choices, initial: query.get('peer') ?? 'self' },
            question: { isRequired: true, maxLength: LIMITS.questionCharacters },
          }}
        />
      </div>
      <div class="stack exchanges" aria-live="polite">
        {exchanges
          .map(({ question, answers }, index) => (
            <Section key={index} title={question}>
              {answers.map((each) =>
                'error' in each ? (
                  <p key={each.peer} class="callout bad">
                    <Text>{each.peer}</Text>: <Text>{each.error.message}</Text>
                  </p>
                ) : (
                  <LiveAnswer
                    key={each.peer}
                    first={each}
                    question={question}
                    latest={requests?.find(({ request }) => request === each.request)?.outcome}
                  />
                ),
              )}
            </Section>
          ))
          .toReversed()}
      </div>
      {peers && past?.length === 0 && exchanges.length === 0 && <NextStep hasPeers={peers.length > 0} />}
      {past && past.length > 0 && (
        <Section title="Asked lately">
          {past.map((request) => (
            <PastRequest key={request.request} request={request} />
          ))}
        </Section>
      )}
    </Page>
  );
}
