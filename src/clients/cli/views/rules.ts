import { describeRule, reachOf } from '../../../policy/explain.ts';
import type { RULE_METHODS, RuleView } from '../../../protocol/catalog/rules.ts';
import { localTime, say, styled, table } from '../terminal.ts';
import type { Views } from './view.ts';

export function showDecision({ decision, reasons }: { decision: string; reasons: string[] }): void {
  say(styled(decision === 'allow' ? 'green' : decision === 'deny' ? 'red' : 'yellow', decision));
  for (const reason of reasons) say(`  ${reason}`);
}

const inWords = (rule: RuleView): string =>
  `${rule.id}: ${describeRule(rule, rule.subjectName)}${rule.expires ? `, until ${localTime(rule.expires)}` : ''}`;

function showRules(rules: RuleView[]): void {
  if (rules.length === 0) return say('No rules: the defaults decide.');
  table(
    ['ID', 'EFFECT', 'KIND', 'PATTERN', 'FOR', 'ONLY IN', 'UNTIL', 'AUTHOR', 'HITS'],
    rules.map((rule) => [
      rule.id,
      rule.effect,
      rule.reach ? `${rule.kind} (${rule.reach})` : rule.kind,
      rule.pattern,
      rule.subjectName,
      rule.workspace ?? '',
      rule.expires ? localTime(rule.expires) : '',
      rule.author,
      String(rule.hits),
    ]),
  );
}

export const ruleViews: Views<typeof RULE_METHODS> = {
  'rules.add': { show: ({ rule }) => say(`Added rule ${inWords(rule)}`) },
  'rules.list': {
    show({ rules, unconfirmed }) {
      showRules(rules);
      if (unconfirmed.length === 0) return;
      say();
      say(
        styled(
          'yellow',
          'These allows are from before the upgrade, and grant nothing until you confirm them:',
        ),
      );
      for (const rule of unconfirmed)
        say(`  ${inWords(rule)}, in every workspace: ${reachOf(rule) ?? 'as written'}`);
      say(styled('cyan', '  nuncio rules confirm ID    nuncio rules remove ID'));
    },
  },
  'rules.widen': { show: ({ rule }) => say(`Widened rule ${inWords(rule)}`) },
  'rules.confirm': { show: ({ rule }) => say(`Confirmed rule ${inWords(rule)}`) },
  'rules.remove': { show: () => say('The rule is removed.') },
  'check.peer': {
    show(checked) {
      showDecision(checked);
      if (checked.sensitivity) say(`  It is labelled ${checked.sensitivity}.`);
    },
  },
  'assertions.add': {
    show: ({ assertion }) =>
      say(`Assertion ${assertion.id}: ${assertion.peerName} never reads ${assertion.path}.`),
  },
  'assertions.list': {
    show({ assertions }) {
      if (assertions.length === 0) return say('No assertions.');
      table(
        ['ID', 'PEER', 'NEVER READS'],
        assertions.map(({ id, peerName, path }) => [id, peerName, path]),
      );
    },
  },
  'assertions.remove': { show: () => say('The assertion is removed.') },
  disclosures: {
    show({ disclosures }) {
      if (disclosures.length === 0) return say('No peer has been told anything.');
      table(
        ['PEER', 'DOCUMENT', 'TOLD', 'OF', 'SHARE', 'ALLOWED'],
        disclosures.map(({ peer, path, told, characters, allowance }) => [
          peer,
          path,
          String(told),
          String(characters),
          `${Math.round((100 * told) / Math.max(told, characters))}%`,
          String(allowance ?? 'all'),
        ]),
      );
    },
  },
};
