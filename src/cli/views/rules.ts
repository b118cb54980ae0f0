import { describeRule } from '../../policy/explain.ts';
import type { RULE_METHODS } from '../../protocol/catalog/rules.ts';
import { localTime, say, styled, table } from '../terminal.ts';
import type { Views } from './view.ts';

export function showDecision({ decision, reasons }: { decision: string; reasons: string[] }): void {
  say(styled(decision === 'allow' ? 'green' : decision === 'deny' ? 'red' : 'yellow', decision));
  for (const reason of reasons) say(`  ${reason}`);
}

export const ruleViews: Views<typeof RULE_METHODS> = {
  'rules.add': {
    show: ({ rule }) =>
      say(
        `Added rule ${rule.id}: ${describeRule(rule, rule.subjectName)}${rule.expires ? `, until ${localTime(rule.expires)}` : ''}`,
      ),
  },
  'rules.list': {
    show({ rules }) {
      if (rules.length === 0) return say('No rules: the defaults decide.');
      table(
        ['ID', 'EFFECT', 'KIND', 'PATTERN', 'FOR', 'UNTIL', 'AUTHOR', 'HITS'],
        rules.map((rule) => [
          rule.id,
          rule.effect,
          rule.kind,
          rule.pattern,
          rule.subjectName,
          rule.expires ? localTime(rule.expires) : '',
          rule.author,
          String(rule.hits),
        ]),
      );
    },
  },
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
