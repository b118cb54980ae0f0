import type { JSX } from 'preact';
import { useEffect, useRef, useState } from 'preact/hooks';
import type { CardView } from '../../../protocol/cards.ts';
import type { Output } from '../../../protocol/catalog/catalog.ts';
import { Action } from '../components/actions.tsx';
import { CardAnswers } from '../components/card-answers.tsx';
import { CardContent } from '../components/card-content.tsx';
import { Empty, Page, Problem, Section, Table } from '../components/layout.tsx';
import { Badge, Text, When } from '../components/text.tsx';
import { canAskToNotify } from '../lib/notifications.ts';
import { useCall } from '../lib/rpc.ts';
import { ApprovedResult } from './inbox-result.tsx';
import './inbox.css';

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
  const [approved, setApproved] = useState<Output<'approve'>>();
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
