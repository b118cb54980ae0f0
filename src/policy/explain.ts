import type { Rule } from '../protocol/rules.ts';
import type { Fallback } from '../protocol/model.ts';

const LIMIT_REASONS: Record<string, string> = {
  'limit:blocked': 'The peer is blocked.',
  'limit:no-bond': 'There is no bond.',
  'limit:not-own-device': "Only the owner's own devices may sync.",
  'limit:ceiling': "The document is above the asker's ceiling.",
  'limit:raw-file': 'A raw file always needs your word.',
  'limit:budget': 'The disclosure budget is spent.',
};

export function describeRule(rule: Pick<Rule, 'effect' | 'kind' | 'pattern'>, subjectName: string): string {
  return `${rule.effect} ${rule.kind} ${JSON.stringify(rule.pattern)} for ${subjectName}`;
}

/** What decided, in plain words. */
export function explain(
  decidedBy: string,
  rules: readonly Rule[],
  nameOf: (subject: string | null) => string,
): string {
  const rule = rules.find((each) => each.id === decidedBy);
  if (rule) return `Rule ${rule.id}: ${describeRule(rule, nameOf(rule.subject))}.`;
  if (decidedBy.startsWith('default:'))
    return `No rule matches, so the default for the level ${decidedBy.slice('default:'.length)} applies.`;
  return LIMIT_REASONS[decidedBy] ?? decidedBy;
}

/** Why an answer is made of picked sentences although the node has a model. */
export const FALLBACKS: Record<Fallback, string> = {
  slow: 'the model was too slow',
  down: 'the model is down',
  malformed: "the model's output was malformed",
  uncited: 'the model cited no passage',
  'over-quota': 'the quota of model time is spent',
};
