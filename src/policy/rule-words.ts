import { WHOLE_VAULT } from '../protocol/paths.ts';
import type { Rule, RuleKind } from '../protocol/rules.ts';
import { TRIGGER_SUBJECT } from '../protocol/terms.ts';
import { type Group, GROUPS } from '../protocol/starter-rules.ts';
import { reachOf } from './explain.ts';

type Worded = Pick<Rule, 'effect' | 'kind' | 'pattern' | 'subject' | 'workspace' | 'reach'>;

const place = (pattern: string): string => (pattern === WHOLE_VAULT ? 'the whole vault' : `“${pattern}”`);

const DEEDS: Record<RuleKind, (pattern: string, nameOf: (id: string) => string) => string> = {
  read: (pattern) => `read ${pattern === WHOLE_VAULT ? 'anything in the vault' : place(pattern)}`,
  'metadata.read': (pattern) => `list the notes of ${place(pattern)}`,
  'summary.read': (pattern) => `get answers from ${place(pattern)}`,
  'snippet.read': (pattern) => `quote passages of ${place(pattern)}`,
  'file.read': (pattern) => `get whole files of ${place(pattern)}`,
  budget: (pattern) => `go past the disclosure budget for ${place(pattern)}`,
  'task.submit': (pattern) => (pattern === WHOLE_VAULT ? 'call your tools' : `call your tool “${pattern}”`),
  'bond.request': () => 'knock',
  'owner.ask': () => 'pass a question to you',
  'state.sync': () => 'sync as your device',
  command: (pattern) => `run “${pattern}”`,
  group: (pattern) => `do the everyday work of the group “${pattern}”`,
  path: (pattern) => `read or change “${pattern}”`,
  'read-path': (pattern) => `read “${pattern}”`,
  tool: (pattern) => `use the tool “${pattern}”`,
  fetch: (pattern) => `fetch pages from ${pattern}`,
  connect: (pattern) => `connect to ${pattern} from inside a run`,
  question: (pattern, nameOf) => `put questions to ${pattern === '*' ? 'your peers' : nameOf(pattern)}`,
};

function subjectInWords({ subject, effect }: Worded, nameOf: (id: string) => string): string {
  if (subject === null) return effect === 'allow' ? 'Every peer' : 'Peers';
  if (subject.startsWith(TRIGGER_SUBJECT))
    return `Runs of the trigger ${subject.slice(TRIGGER_SUBJECT.length)}`;
  return subject === 'agent' ? 'Agents' : nameOf(subject);
}

function detailOf(rule: Worded): string | undefined {
  const { effect, kind, pattern, reach } = rule;
  if (kind === 'group') return GROUPS[pattern as Group];
  if (kind === 'command' || kind === 'tool' || reach) return reachOf(rule);
  const stillAsks = effect === 'allow' && ['read', 'file.read'].includes(kind);
  return stillAsks ? 'a whole file still needs your word' : undefined;
}

/** A rule as one sentence. `describeRule` gives it in the words that one types. */
export function ruleInWords(rule: Worded, nameOf: (id: string) => string): string {
  const { effect, kind, pattern, workspace } = rule;
  const detail = detailOf(rule);
  return [
    subjectInWords(rule, nameOf),
    effect === 'deny' ? ' may not ' : ' may ',
    DEEDS[kind](pattern, nameOf),
    effect === 'ask' ? ' only with your word' : '',
    workspace ? `, only in ${workspace}` : '',
    detail ? ` (${detail}).` : '.',
  ].join('');
}
