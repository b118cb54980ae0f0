import { describeRule } from '../../../policy/explain.ts';
import type { CardView } from '../../../protocol/cards.ts';

/** A rule that a card offers, in words. */
export const ruleLine = (card: CardView, rule: CardView['always'][number]): string =>
  describeRule(
    rule,
    rule.subject === card.asker && card.askerName !== 'agent'
      ? card.askerName
      : rule.subject === 'agent'
        ? 'agents'
        : (rule.subject ?? 'every peer'),
  );
