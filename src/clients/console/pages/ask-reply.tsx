import type { JSX } from 'preact';
import { useState } from 'preact/hooks';
import { FALLBACKS } from '../../../policy/explain.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { cite } from '../../../protocol/cite.ts';
import type { Source } from '../../../protocol/wire.ts';
import { Action } from '../components/actions.tsx';
import { Button, Dialog, Section } from '../components/layout.tsx';
import { Problem } from '../components/problem.tsx';
import { Badge, Quote, Text, When } from '../components/text.tsx';
import { call, useCall } from '../lib/rpc.ts';
import { Form } from '../components/form.tsx';
import { SaveFile } from './ask-file.tsx';
import { Note } from './ask-note.tsx';

export type Result = Output<'wait'>;
type Request = Output<'requests'>['requests'][number];

const OUTCOMES: Partial<Record<Result['outcome'], [badge: string, meaning: string]>> = {
  'not-found': ['not found', 'Nothing that you may see there answers this.'],
  denied: ['denied', 'The request was denied.'],
  expired: ['expired', 'Nobody answered in time.'],
  pending: ['pending', 'It waits for their word. You can leave: it is kept on the Ask page.'],
  queued: ['queued', 'They cannot answer just now, so your node keeps trying.'],
};

export const isOpen = (outcome: string): boolean => outcome === 'pending' || outcome === 'queued';

/** A request's result, kept current while it waits. `first` is what the call that made it returned. */
export function useResult(
  request: string | undefined,
  first?: Result,
): Pick<ReturnType<typeof useCall<'wait'>>, 'data' | 'error'> {
  const isSettled = !request || (first && !isOpen(first.outcome));
  const [kept] = useCall('requests', isSettled ? undefined : { request }).data?.requests ?? [];
  const hasEnded = !isSettled && kept && !isOpen(kept.outcome);
  const { data, error } = useCall('wait', hasEnded ? { request, timeout: 0 } : undefined, { isLive: false });
  if (data || error || !kept || hasEnded) return { data: data ?? (error ? undefined : first), error };
  const outcome = kept.outcome === 'pending' ? 'pending' : 'queued';
  return { data: { outcome, request: kept.request, peer: kept.peer, answer: null, sources: [] }, error };
}

/** A rule and an ended bond get the same denial, and only a greeting tells them apart. */
function WhyDenied({ peer }: { peer: string }): JSX.Element | null {
  const [checked] = useCall('peers.check', { peer }, { isLive: false }).data?.peers ?? [];
  if (!checked?.refusedSince) return null;
  return (
    <p class="callout warn">
      Their node no longer keeps your bond. <a href="#/peers">See the way back</a>.
    </p>
  );
}

/** Why a request has no answer. */
export function Unanswered({ result: { outcome, peer, note } }: { result: Result }): JSX.Element {
  return (
    <>
      {OUTCOMES[outcome] && <p class="muted">{OUTCOMES[outcome][1]}</p>}
      {note && <Quote>{note}</Quote>}
      {outcome === 'denied' && peer !== 'self' && <WhyDenied peer={peer} />}
    </>
  );
}

interface TheirsProps {
  peer: string;
  path: string;
  question?: string | undefined;
  onClose: () => void;
}

/** What can be asked of one of a friend's documents. */
export function TheirDocument({ peer, path, question, onClose }: TheirsProps): JSX.Element {
  const [passage, setPassage] = useState<Result>();
  const [file, setFile] = useState<Result>();
  const help = 'They may have to approve it. You get the passage that fits best.';
  return (
    <Dialog title={path} onClose={onClose}>
      <Form
        method="quote"
        submit="Ask for the passage"
        fixed={{ peer, path }}
        fields={{ question: { label: 'The passage about', initial: question, help } }}
        onDone={setPassage}
      />
      {passage && <Reply key={passage.request} request={passage.request} first={passage} path={path} />}
      <h3>The whole file</h3>
      {file ? (
        <Reply request={file.request} first={file} path={path} />
      ) : (
        <div class="row">
          <Action onAct={() => call('file.request', { peer, path }).then(setFile)}>Ask for the file</Action>
          <small>Once they approve, you can save it to this device.</small>
        </div>
      )}
    </Dialog>
  );
}

function Sources({ result, question }: { result: Result; question: string | undefined }): JSX.Element {
  const [opened, setOpened] = useState<Source>();
  const close = (): void => setOpened(undefined);
  const { peer, sources, answer } = result;
  return (
    <>
      <ul class="row sources" aria-label="Sources">
        {[...new Map(sources.map((source) => [cite(source), source]))].map(([cited, source]) => (
          <li key={cited}>
            <Button class="named" onClick={() => setOpened(source)}>
              <Text>{cited}</Text>
            </Button>
          </li>
        ))}
      </ul>
      {opened && peer === 'self' && <Note source={opened} answer={answer ?? ''} onClose={close} />}
      {opened && peer !== 'self' && (
        <TheirDocument peer={peer} path={opened.path} question={question} onClose={close} />
      )}
    </>
  );
}

/** A button that asks something more. Its reply then takes the button's place. */
function AskMore({
  ask,
  path,
  children,
}: {
  ask: () => Promise<Result>;
  path?: string;
  children: string;
}): JSX.Element {
  const [asked, setAsked] = useState<Result>();
  if (asked) return <Reply request={asked.request} first={asked} path={path} />;
  return (
    <div class="row">
      <Action onAct={() => ask().then(setAsked)}>{children}</Action>
    </div>
  );
}

interface ReplyProps {
  request: string;
  first?: Result;
  /** With it, a peer's "not found" offers to pass the question on. */
  question?: string | undefined;
  /** The document that was asked for by name. */
  path?: string | undefined;
}

export function Reply({ request, first, question, path }: ReplyProps): JSX.Element {
  const { data: result, error } = useResult(request, first);
  if (!result) return <Problem error={error} />;
  const { outcome, peer, answer, sources, foundBy, byModel, byOwner, fallback, size, sha256 } = result;
  return (
    <div class="stack answer" aria-live="polite">
      <div class="row">
        <strong>{peer === 'self' ? 'Your vault' : <Text>{peer}</Text>}</strong>
        <Badge>{sha256 ? 'approved' : (OUTCOMES[outcome]?.[0] ?? outcome)}</Badge>
      </div>
      {answer !== null && <Quote>{answer}</Quote>}
      <Unanswered result={result} />
      {sources.length > 0 && !path && <Sources result={result} question={question} />}
      {path &&
        sources.map((source) => (
          <small key={cite(source)}>
            <Text>{cite(source)}</Text>
          </small>
        ))}
      {path && sha256 && size !== undefined && (
        <SaveFile file={{ request, path, size, sha256 }}>
          <AskMore ask={() => call('file.request', { peer, path })} path={path}>
            Ask again
          </AskMore>
        </SaveFile>
      )}
      {foundBy && <small>Found by {foundBy}.</small>}
      {byModel && <small>A model found the answer in these words.</small>}
      {byOwner && <small>Typed by its owner.</small>}
      {fallback && <small>Picked sentences, as {FALLBACKS[fallback]}.</small>}
      {outcome === 'not-found' && peer !== 'self' && question && (
        <AskMore ask={() => call('pass', { peer, question })}>Pass to the owner</AskMore>
      )}
    </div>
  );
}

function PastRequest({ kept }: { kept: Request }): JSX.Element {
  const { request, intent, asked, outcome, peer, created } = kept;
  const [isShown, setShown] = useState(false);
  const isFile = intent === 'file.read';
  return (
    <details class="past" onToggle={(event) => setShown(event.currentTarget.open)}>
      <summary>
        <Text>{asked}</Text>{' '}
        <Badge>{isFile && outcome === 'answered' ? 'approved' : outcome.replace('-', ' ')}</Badge>{' '}
        <small>
          {intent === 'snippet.read' && 'a passage from '}
          <Text>{peer}</Text>
          {intent === 'owner.ask' && "'s owner"}, <When time={created} />
        </small>
      </summary>
      {isShown && (
        <Reply
          request={request}
          question={intent === 'summary.read' ? asked : undefined}
          path={isFile ? asked : undefined}
        />
      )}
    </details>
  );
}

export function PastRequests({
  title,
  requests,
}: {
  title: string;
  requests: Request[] | undefined;
}): JSX.Element | null {
  if (!requests?.length) return null;
  return (
    <Section title={title}>
      {requests
        .toSorted((one, other) => other.created - one.created)
        .map((kept) => (
          <PastRequest key={kept.request} kept={kept} />
        ))}
    </Section>
  );
}
