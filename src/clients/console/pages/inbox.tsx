import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import { answeredQuestion } from '../../../protocol/answered-question.ts';
import type { CardView } from '../../../protocol/cards.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action, Copy } from '../components/actions.tsx';
import { type Approved, CardAnswers } from '../components/card-answers.tsx';
import { Diff } from '../components/diff.tsx';
import { Dialog, Empty, Page, Section, Table } from '../components/layout.tsx';
import { Quote, Text, visibleLines, When, Facts, Badge } from '../components/text.tsx';
import { canAskToNotify } from '../lib/notifications.ts';
import { useCall } from '../lib/rpc.ts';
import { PairingLink } from './devices.tsx';
import { MadeInvite } from './peers-adding.tsx';
import { Problem } from '../components/problem.tsx';

/** All of the command, with the parts that need approval marked. */
function Command({ text, marks }: { text: string; marks: string[] }): JSX.Element {
  const shown = (part: string): string => visibleLines(part).join('\n');
  const longestFirst = marks.filter(Boolean).toSorted((one, other) => other.length - one.length);
  const pattern = longestFirst.map((mark) => mark.replaceAll(/[$()*+.?[\\\]^{|}]/g, '\\$&')).join('|');
  const parts = pattern ? text.split(new RegExp(`(${pattern})`)) : [text];
  return (
    <pre class="code">
      {parts.map((part, index) => (index % 2 ? <mark key={index}>{shown(part)}</mark> : shown(part)))}
    </pre>
  );
}

function Shown({ card, title, text }: { card: CardView; title: string; text: string }): JSX.Element {
  if (card.kind === 'changes' && title.startsWith('Diff')) return <Diff text={text} />;
  if (card.kind !== 'tool-call') return <Quote isCode={card.kind === 'call'}>{text}</Quote>;
  return title === 'Command' ? <Command text={text} marks={card.marks ?? []} /> : <Diff text={text} />;
}

/** Who asks, the exact call, what would leave or change, why, and until when. */
function CardContent({ card }: { card: CardView }): JSX.Element {
  return (
    <>
      <h2>
        <Text>{card.summary}</Text>
      </h2>
      {card.shows.map(({ title, text }, index) => (
        <div class={title === 'Warnings' ? 'shown warnings' : 'shown'} key={index}>
          <h3>
            <Text>{title}</Text>
          </h3>
          <Shown card={card} title={title} text={text} />
        </div>
      ))}
      <dl class="facts">
        <dt>Who</dt>
        <dd>
          <Text>{card.askerName}</Text>
        </dd>
        <dt>Why</dt>
        <dd>
          <Text>{card.reason}</Text>
        </dd>
        <dt>Expires</dt>
        <dd>
          <When time={card.deadline} />
        </dd>
      </dl>
      {card.kind !== 'notice' && (
        <details open={card.kind === 'call'}>
          <summary>The exact call</summary>
          <Quote isCode>{`${card.call.method} ${JSON.stringify(card.call.input, null, 2)}`}</Quote>
        </details>
      )}
    </>
  );
}

function Result({ method, result }: { method: string; result: object }): JSX.Element {
  if (method === 'invite') return <MadeInvite made={result as Output<'invite'>} />;
  if (method === 'pair') return <PairingLink pairing={result as Output<'pair'>} />;
  return (
    <>
      <dl class="facts">
        <Facts of={result} />
      </dl>
      {method === 'tokens.add' && <p class="callout warn">Copy the token now. It is not shown again.</p>}
    </>
  );
}

function Answered({ card, typed }: { card: CardView; typed: string }): JSX.Element {
  const { sent, note } = answeredQuestion(card, typed);
  return (
    <>
      <p>
        <Text>{card.askerName}</Text> will be sent:
      </p>
      <Quote>{sent}</Quote>
      <p>So that your notes answer it next time, paste this into one that you share:</p>
      <Quote isCode>{note}</Quote>
      <div class="row">
        <Copy text={`${note}\n`}>Copy for a note</Copy>
      </div>
    </>
  );
}

/** What an agent's call yielded once the owner has let it run, or what a typed answer came to. */
function ApprovedResult({
  approved: { card, result, typed },
  onClose,
}: {
  approved: Approved;
  onClose: () => void;
}): JSX.Element | null {
  if (typed)
    return (
      <Dialog title="Answered" onClose={onClose}>
        <Answered card={card} typed={typed} />
      </Dialog>
    );
  if (card.kind === 'port') {
    const { address } = card.call.input as { address: string };
    return (
      <Dialog title="The server is open" onClose={onClose}>
        <p>
          A browser on the node's machine reaches it at{' '}
          <a href={address} target="_blank" rel="noreferrer">
            {address}
          </a>
        </p>
      </Dialog>
    );
  }
  if (!(result instanceof Object) || Object.keys(result).length === 0) return null;
  return (
    <Dialog title="Approved, with this result" onClose={onClose}>
      <Result method={card.call.method} result={result} />
    </Dialog>
  );
}

/** After the list has shifted, a click that was meant for what was there before must not land. */
const STEADY_MS = 700;
const OUTCOMES: Partial<Record<CardView['state'], string>> = {
  expired: 'expired, not run',
  changed: 'target changed, not run',
  unknown: 'outcome unknown',
};

/** New cards go to the end and move nothing. When one leaves, the rest ignore presses for a moment. */
function useSteadiness(ids: string[]): (event: Event) => void {
  const seen = useRef({ ids, shiftedAt: 0 });
  if (seen.current.ids.some((id) => !ids.includes(id))) seen.current.shiftedAt = Date.now();
  seen.current.ids = ids;
  return (event) => {
    if (Date.now() - seen.current.shiftedAt < STEADY_MS && !(event.target as Element).closest('dialog'))
      event.stopPropagation();
  };
}

function History(): JSX.Element | null {
  const answered =
    useCall('inbox', { all: true })
      .data?.items.filter((card) => card.state !== 'pending')
      .toReversed()
      .slice(0, 10) ?? [];
  if (answered.length === 0) return null;
  return (
    <Section title="Answered lately">
      <Table
        rows={answered}
        columns={{
          Card: (card) => <Text>{card.summary}</Text>,
          Outcome: (card) => (
            <Badge>
              {card.kind === 'notice' && card.decidedAt ? 'dismissed' : (OUTCOMES[card.state] ?? card.state)}
            </Badge>
          ),
          When: (card) => <When time={card.decidedAt ?? card.created} />,
        }}
      />
    </Section>
  );
}

export function Inbox(): JSX.Element {
  const { data, error } = useCall('inbox', {});
  const [approved, setApproved] = useState<Approved>();
  const [canNotify, setCanNotify] = useState(false);
  useEffect(() => setCanNotify(canAskToNotify()), []);
  const holdIfShifted = useSteadiness(data?.items.map((card) => card.id) ?? []);
  return (
    <Page
      title="Inbox"
      lead="Whatever goes beyond your rules waits here. Silence never approves."
      actions={
        canNotify && (
          <Action onAct={() => Notification.requestPermission().then(() => setCanNotify(false))}>
            Notify me
          </Action>
        )
      }
    >
      {data?.items.map((card) => (
        <article key={card.id} class="panel stack card" data-card={card.id}>
          <CardContent card={card} />
          <div class="row answers" onClickCapture={holdIfShifted}>
            <CardAnswers card={card} onApproved={setApproved} />
          </div>
        </article>
      ))}
      {data?.items.length === 0 && <Empty>Nothing waits for you.</Empty>}
      <Problem error={error} />
      <History />
      {approved && <ApprovedResult approved={approved} onClose={() => setApproved(undefined)} />}
    </Page>
  );
}
