import { principalOf } from '../../gate/principal.ts';
import { subjectOf } from '../../gate/standing.ts';
import type { Rule } from '../../protocol/rules.ts';
import { READING_COMMANDS } from '../../protocol/starter-rules.ts';
import { SECOND } from '../../protocol/time.ts';
import type { ToolCall } from '../../protocol/tool-calls.ts';
import type { Card } from '../../store/cards.ts';
import type { StoredRule } from '../../store/rules.ts';
import { judge } from './judge.ts';
import { type AgentNeeds, surroundingsOf } from './surroundings.ts';

const SAME_ACT_MS = 5 * SECOND;

/** The last audited act before the rule was stored is the one that made it. */
function originOf(
  { store }: AgentNeeds,
  { kind, pattern, created }: StoredRule,
): Card | 'by-hand' | undefined {
  const [since, until] = [created - SAME_ACT_MS, created + 1].map((time) => new Date(time).toISOString());
  const act = store.audit.find({ since, until }).findLast(({ intent, decision, asked }) => {
    const input = (asked ?? {}) as Record<string, unknown>;
    if (decision !== 'allow') return false;
    if (intent === 'rules.add') return input['kind'] === kind && input['effect'] === 'allow';
    return intent === 'setup.rules' || (intent === 'approve' && Boolean(input['always'] ?? input['for']));
  });
  if (act?.intent === 'approve') return store.cards.get((act.asked as { id: string }).id);
  const isStarter = kind === 'command' && READING_COMMANDS.includes(pattern);
  return act || isStarter ? 'by-hand' : undefined;
}

/** What "always" on that card would grant today, in place of this rule. */
function narrowed(core: AgentNeeds, old: StoredRule, card: Card): Partial<Rule>[] {
  if (!card.always.some(({ kind, pattern }) => kind === old.kind && pattern === old.pattern)) return [];
  if (card.kind !== 'tool-call') {
    const isRunForgotten = card.asker.startsWith('agent:') && !core.store.runs.of(card.asker);
    return isRunForgotten ? [] : [{ subject: subjectOf(core.store, principalOf(card.asker)) }];
  }
  const { actions, cwd } = card.held as ToolCall;
  const surroundings = surroundingsOf(core, principalOf(card.asker), cwd);
  const rules = surroundings.rules.filter((rule) => rule.workspace === undefined);
  return judge(actions, { ...surroundings, rules })
    .always.filter(({ kind, pattern }) =>
      kind === 'fetch'
        ? old.kind === 'tool'
        : kind === old.kind && `${pattern} `.startsWith(`${old.pattern} `),
    )
    .map((offer) => ({ ...offer, overrides: old.overrides }));
}

/** Settles the allows of a store of format 1: those written by hand stay, and those from cards narrow or wait. */
export function examineOldGrants(core: AgentNeeds): void {
  const { rules, database } = core.store;
  const unexamined = rules.withHits('unexamined');
  if (unexamined.length === 0) return;
  database.transaction(() => {
    const origins = new Map(unexamined.map((rule) => [rule, originOf(core, rule)]));
    for (const [rule, origin] of origins) if (origin === 'by-hand') rules.save(rule);
    for (const [rule, origin] of origins) {
      if (origin === 'by-hand') continue;
      const [first, ...others] = origin ? narrowed(core, rule, origin) : [];
      rules.save({ ...rule, ...first }, first ? 'in-force' : 'unconfirmed');
      for (const other of others) rules.add({ ...rule, ...other }, rule.author);
    }
    if (rules.withHits('unconfirmed').length > 0) {
      core.approvals.notify(
        'Some allows from before the upgrade grant nothing until you confirm them.',
        'They may be wider than the cards that you saw. See "nuncio rules list", or Rules in the console.',
      );
    }
  });
}
