import { isWithin, WHOLE_VAULT } from '../protocol/paths.ts';
import type { Effect, Rule } from '../protocol/rules.ts';
import { type Level, type Operation, type Sensitivity, type Verdict, OPERATIONS } from '../protocol/terms.ts';
import { isStricter, sensitivityOf, type Labels } from './labels.ts';
import { rulesOver } from './places.ts';

export interface Asker {
  id: string;
  level: Level | 'agent' | 'owner';
  /** Set by the owner in place of the level's own ceiling. */
  ceiling?: Sensitivity | null;
  /** For an agent: `agent`, or the trigger that is behind it. */
  subject?: string;
}

interface Query {
  asker: Asker;
  operation: Operation;
  /** Absent when the request as a whole is decided, before any document is known. */
  document?: { path: string; sensitivity: Sensitivity } | undefined;
  now: number;
}

export interface Decision {
  verdict: Verdict;
  /** What decided: `limit:NAME`, `default:LEVEL`, or the ids of the rules. */
  rules: string[];
}

type Standing = Exclude<Asker['level'], 'owner' | 'blocked'>;

const CEILINGS: Record<Standing, Sensitivity | undefined> = {
  stranger: undefined,
  agent: 'public',
  friend: 'friends',
  trusted: 'trusted',
  device: 'trusted',
};

const ASK = 'approval-required';
const BONDED = {
  'metadata.read': 'allow',
  'summary.read': 'allow',
  'snippet.read': ASK,
  'task.submit': ASK,
  'file.read': ASK,
} as const;

const PEER = { ...BONDED, 'owner.ask': ASK } as const;

/** What is not listed is denied. */
const DEFAULTS: Record<Standing, Partial<Record<Operation, Verdict>>> = {
  stranger: { 'bond.request': 'challenge' },
  agent: BONDED,
  friend: PEER,
  trusted: PEER,
  device: { ...PEER, 'snippet.read': 'allow', 'task.submit': 'allow', 'state.sync': 'allow' },
};

const limit = (name: string, verdict: Verdict = 'deny'): Decision => ({ verdict, rules: [`limit:${name}`] });

function ceilingOf({ level, ceiling }: Asker): Sensitivity | undefined {
  if (level === 'owner') return 'private';
  return level === 'blocked' || level === 'stranger' ? undefined : (ceiling ?? CEILINGS[level]);
}

function fixedLimit({ asker, operation, document }: Query): Decision | undefined {
  if (asker.level === 'stranger' && operation !== 'bond.request') return limit('no-bond');
  if (operation === 'state.sync' && asker.level !== 'device') return limit('not-own-device');
  const ceiling = ceilingOf(asker);
  if (document && (!ceiling || isStricter(document.sensitivity, ceiling))) return limit('ceiling');
  return undefined;
}

export const strictestOf = (verdicts: Verdict[]): Verdict =>
  (['deny', 'challenge', ASK] as const).find((strict) => verdicts.includes(strict)) ?? 'allow';

export function isInForce(rule: Pick<Rule, 'expires'>, now: number): boolean {
  return rule.expires === null || rule.expires > now;
}

/** "Everyone" is every peer, and no agent. A trigger shares the agents' denies and asks, and none of their allows. */
export function isRuleFor(rule: Rule, { id, level, subject = 'agent' }: Asker): boolean {
  if (level !== 'agent') return rule.subject === id || rule.subject === null;
  return rule.subject === subject || (rule.subject === 'agent' && rule.effect !== 'allow');
}

function matches(rule: Rule, { asker, operation, now }: Query): boolean {
  return (
    isInForce(rule, now) &&
    isRuleFor(rule, asker) &&
    (rule.kind === operation || (rule.kind === 'read' && operation.endsWith('.read')))
  );
}

/** Deny beats ask beats allow, whatever their order, save that an allow from a card beats the asks that raised it. */
export function weighRules(matching: readonly Rule[]): Decision | undefined {
  const overridden = new Set(matching.flatMap((rule) => (rule.effect === 'allow' ? rule.overrides : [])));
  const by = (effect: Effect, verdict: Verdict): Decision | undefined => {
    const deciding = matching.filter(
      (rule) => rule.effect === effect && !(effect === 'ask' && overridden.has(rule.id)),
    );
    return deciding.length > 0 ? { verdict, rules: deciding.map((rule) => rule.id).toSorted() } : undefined;
  };
  return by('deny', 'deny') ?? by('ask', ASK) ?? by('allow', 'allow');
}

/** The one place where a request is decided: fixed limits, then the owner's rules, then the defaults. */
export function decide(query: Query, rules: readonly Rule[]): Decision {
  const { level } = query.asker;
  if (level === 'owner') return { verdict: 'allow', rules: ['default:owner'] };
  if (level === 'blocked') return limit('blocked');
  const decision = fixedLimit(query) ??
    weighRules(
      rulesOver(rules, query.document?.path ?? WHOLE_VAULT).filter((rule) => matches(rule, query)),
    ) ?? {
      verdict: DEFAULTS[level][query.operation] ?? 'deny',
      rules: [`default:${level}`],
    };
  if (decision.verdict === 'deny') return decision;
  if (level === 'stranger') return { verdict: 'challenge', rules: ['default:stranger'] };
  if (query.operation === 'file.read' && decision.verdict === 'allow') return limit('raw-file', ASK);
  if (query.operation === 'owner.ask') return { ...decision, verdict: ASK };
  return decision;
}

const READS = OPERATIONS.filter((operation) => operation.endsWith('.read'));

/**
 * A place at or beneath `path` where the asker could come to read something, now or once the rules that
 * expire are gone. A decision can change only where a label or a rule begins, so those places are enough.
 */
export function readablePlace(
  asker: Asker,
  path: string,
  labels: Labels,
  rules: readonly Rule[],
  now: number,
): string | undefined {
  const lasting = rules.filter((rule) => rule.effect !== 'deny' || rule.expires === null);
  const places = [path, ...labels.owner.keys(), ...rules.map((rule) => rule.pattern)].filter((place) =>
    isWithin(path, place),
  );
  return places.find((place) => {
    const document = { path: place, sensitivity: sensitivityOf(labels, place) };
    return READS.some((operation) => decide({ asker, operation, document, now }, lasting).verdict !== 'deny');
  });
}
