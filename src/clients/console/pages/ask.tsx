import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { LIMITS } from '../../../protocol/limits.ts';
import { Empty, Page, Section } from '../components/layout.tsx';
import { Text } from '../components/text.tsx';
import { useCall, call } from '../lib/rpc.ts';
import { type Choice } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { Problem } from '../components/problem.tsx';
import { PastRequests, Reply } from './ask-reply.tsx';

type Exchange = Output<'ask.all'> & { question: string };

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
    ({ intent, request }) =>
      intent !== 'metadata.read' && intent !== 'file.read' && intent !== 'task.submit' && !shown.has(request),
  );
  const files = useCall('requests', { intent: 'file.read' }).data?.requests;

  return (
    <Page title="Ask" lead="A short answer with its sources, from your own vault or from friends.">
      <div class="panel stack asking">
        <Form
          submit="Ask"
          onSubmit={ask}
          isInline
          fields={{
            whom: { choices, initial: query.get('peer') ?? 'self' },
            question: { isRequired: true, maxLength: LIMITS.questionCharacters },
          }}
        />
        {peers && peers.length > 0 && (
          <p class="row bond-links">
            <span class="muted">Browse what is shared by</span>
            {peers.map(({ id, name }) => (
              <a key={id} href={`#/peers?browse=${id}`}>
                <Text>{name}</Text>
              </a>
            ))}
          </p>
        )}
      </div>
      <div class="stack exchanges" aria-live="polite">
        {exchanges
          .map(({ question, answers }, index) => (
            <Section key={index} title={question}>
              {answers.map((each) =>
                'error' in each ? (
                  <Problem
                    key={each.peer}
                    error={{
                      message: each.error.message.startsWith(`${each.peer}:`)
                        ? each.error.message
                        : `${each.peer}: ${each.error.message}`,
                    }}
                  />
                ) : (
                  <Reply key={each.peer} request={each.request} first={each} question={question} />
                ),
              )}
            </Section>
          ))
          .toReversed()}
      </div>
      {peers && past?.length === 0 && exchanges.length === 0 && <NextStep hasPeers={peers.length > 0} />}
      <PastRequests title="Files that you asked for" requests={files} />
      <PastRequests title="Asked lately" requests={past} />
    </Page>
  );
}
