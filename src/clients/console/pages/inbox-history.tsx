import type { JSX } from 'preact';
import type { CardView } from '../../../protocol/cards.ts';
import { Section, Table } from '../components/layout.tsx';
import { Badge, Text, When } from '../components/text.tsx';
import { useCall } from '../lib/rpc.ts';

const MOST_SHOWN = 10;
const OUTCOMES: Partial<Record<CardView['state'], string>> = {
  expired: 'expired, not run',
  changed: 'target changed, not run',
  unknown: 'outcome unknown',
  void: 'withdrawn',
};

const endOf = (card: CardView): number => card.decidedAt ?? card.created;

export function History(): JSX.Element | null {
  const answered = (useCall('inbox', { all: true }).data?.items ?? [])
    .filter((card) => card.state !== 'pending')
    .toSorted((one, other) => endOf(other) - endOf(one))
    .slice(0, MOST_SHOWN);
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
          Note: ({ note }) => note && <Text>{note}</Text>,
          When: (card) => <When time={endOf(card)} />,
        }}
      />
    </Section>
  );
}
