import { describeRule, reachOf, kindInWords } from '../../../policy/explain.ts';
import type { Trace } from '../../../protocol/catalog/review.ts';
import type { RuleView } from '../../../protocol/catalog/rules.ts';
import type { Views } from '../define.ts';
import { localTime, say, styled, table } from '../terminal.ts';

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
      rule.reach ? `${rule.kind} (${rule.reach})` : kindInWords(rule.kind),
      rule.pattern,
      rule.subjectName,
      rule.workspace ?? '',
      rule.expires ? localTime(rule.expires) : '',
      rule.author,
      String(rule.hits),
    ]),
  );
}

function showTrace(trace: Trace): void {
  say(styled('bold', trace.title));
  for (const line of trace.answer) say(line);
  showDecision(trace);
  if (trace.machine) say(`  The ${trace.machine} machine: ${trace.states.join(' → ')}`);
  for (const path of trace.documents) say(styled('dim', `  ${path}`));
}

export const ruleViews: Views = {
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
      if (disclosures.length === 0)
        return say('No budget has been spent. "nuncio told PEER" shows all that left.');
      table(
        ['PEER', 'DOCUMENT', 'TOLD', 'OF', 'SHARE', 'ALLOWED'],
        disclosures.map(({ peer, path, isGone, told, characters, allowance }) => [
          peer,
          isGone ? `${path} (gone)` : path,
          String(told),
          String(characters),
          `${Math.round((100 * told) / Math.max(told, characters))}%`,
          String(allowance ?? 'all'),
        ]),
      );
      say('That is what answers have spent of the budgets. "nuncio told PEER" shows files and all else.');
    },
  },
  'review.record': { show: showTrace },
  'review.peer': {
    show({ title, answer, reasons }) {
      say(styled('bold', title));
      for (const line of answer) say(line);
      for (const reason of reasons) say(`  ${reason}`);
    },
  },
  'review.request': { show: showTrace },
  'review.matrix': {
    show({ askers, folders, leftOut, isPaused }) {
      const rows = folders.flatMap(({ path, documents, cells }) =>
        cells.map((reads, index) => [
          path,
          String(documents),
          askers[index]!,
          ...reads.map(
            ({ allowed, asked }) =>
              [allowed && `${allowed} allowed`, asked && `${asked} ask`].filter(Boolean).join(', ') || '-',
          ),
        ]),
      );
      table(['FOLDER', 'FILES', 'WHO', 'LIST', 'SUMMARY', 'QUOTE', 'FILE'], rows);
      if (isPaused)
        say(
          'The node is paused, so for now nobody gets anything. With --if-resumed, this shows what holds after that.',
        );
      if (leftOut.folders + leftOut.peers > 0)
        say(`${leftOut.folders} more folders and ${leftOut.peers} more peers are not shown.`);
    },
  },
};
