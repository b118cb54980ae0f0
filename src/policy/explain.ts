import type { AuditRecord } from '../protocol/audit.ts';
import type { Fallback } from '../protocol/model.ts';
import type { Rule } from '../protocol/rules.ts';
import { type Group, GROUPS } from '../protocol/starter-rules.ts';

/** Whom an audit record is about, given the peer's name. */
export function partyOf({ kind, actor, count }: AuditRecord, peer: string | null): string {
  return {
    served: `from ${peer ?? actor}`,
    received: `reply from ${peer}`,
    sent: `to ${peer}`,
    act: `by ${actor}`,
    flood: `×${count} from ${peer ?? 'strangers'}`,
  }[kind];
}

/** An operation or a rule's kind, with plain words where its name could mislead. */
export const kindInWords = (kind: string): string =>
  kind === 'owner.ask' ? `${kind} (a question passed to the owner)` : kind;

type Described = Pick<Rule, 'effect' | 'kind' | 'pattern' | 'workspace' | 'reach'>;

/** How far a rule for agents reaches, in plain words. */
export function reachOf({ kind, pattern, reach }: Described): string | undefined {
  if (kind === 'group') return GROUPS[pattern as Group];
  if (kind === 'fetch') return 'any page of that host';
  if (kind === 'connect') return 'send anything to that host from inside a run';
  if (kind === 'tool') return reach ? 'only with that input' : 'with any input';
  if (kind === 'command') {
    if (reach === 'pages') return 'get any page of that port, with no body and no redirect';
    if (reach === 'options') return 'these words, also with options known to be harmless';
    if (reach === 'like')
      return 'also with other files, names or messages and with options known to be harmless';
    return reach ? 'exactly these words' : 'with any further words';
  }
  if (kind !== 'path' && kind !== 'read-path') return undefined;
  if (reach === 'names') return 'list the names beneath it, and read no file';
  return `${kind === 'path' ? 'read and change' : 'read'} it${reach ? ' alone' : ' and all beneath it'}`;
}

export function describeRule(rule: Described, subjectName: string): string {
  const whole = `${rule.effect} ${kindInWords(rule.kind)} ${JSON.stringify(rule.pattern)} for ${subjectName}`;
  if (rule.workspace === undefined && !rule.reach) return whole;
  return `${whole}, ${rule.workspace ? `only in ${rule.workspace}` : 'in every workspace'}: ${reachOf(rule)}`;
}

/** Why an answer is made of picked sentences although the node has a model. */
export const FALLBACKS: Record<Fallback, string> = {
  slow: 'the model was too slow',
  down: 'the model is down',
  malformed: "the model's output was malformed",
  uncited: "the model's answer was not in the note's words",
  negation: "the model's answer left out a yes, a no or a negation",
  'no-room': "the reply had no room for the model's answer",
  'over-quota': 'the quota of model time is spent',
};
