import { basename } from 'node:path';
import { join, split } from 'shlex';
import { weighRules } from '../../../policy/bond-engine.ts';
import type { Rule } from '../../../protocol/rules.ts';
import { realPath } from '../../../system/real-path.ts';
import { placeOf, type Surroundings, ASK, type Finding, fitsRule, type Run, shortened } from '../parts.ts';
import { likenessOf } from './likeness.ts';
import { UNKNOWN } from './words.ts';

const NEVER_ALWAYS =
  /^(sudo|doas|su|rm|shred|dd|ln|chmod|chown|kill|pkill|killall|env|eval|exec|xargs|watch|ssh|scp|nc|curl|wget|[gm]?awk|nuncio|script|flock|strace|chroot|parallel)$/;
const INTERPRETER =
  /^((ba|da|z|k|fi)?sh|node(js)?|tsx|ts-node|python[\d.]*|ruby|perl|php|lua|pwsh|osascript|npx|bunx|uvx)$/;

type Grant = Required<Pick<Rule, 'pattern' | 'reach' | 'workspace'>>;

/** The words alone must say what it does. `/dev/null` also stands for `<(…)`. */
function isRepeatable({ words, hazards, hasUnseenInput }: Run): boolean {
  const [name, first = '-'] = [basename(words[0] ?? ''), words[1]];
  const runsAnything =
    (INTERPRETER.test(name) || name === 'git') && /^-(?!(m|-version|-help|-test)$)/.test(first);
  const isHidden = hasUnseenInput || words.some((word) => word.includes('/dev/null'));
  return !runsAnything && !isHidden && hazards.length === 0;
}

/** What "always" could grant: calls of the same effect where that is known, else these words in this folder. */
function grantsFor(run: Run, folder: string, place: string): Grant[] {
  if (run.isWrapper || NEVER_ALWAYS.test(basename(run.words[0] ?? ''))) return [];
  const likeness = likenessOf(run);
  const grants: Grant[] = [];
  if (likeness) grants.push({ pattern: join(likeness.words), reach: likeness.reach, workspace: place });
  if (isRepeatable(run)) grants.push({ pattern: join(run.words), reach: 'exact', workspace: folder });
  return grants.filter(({ pattern }) => fitsRule(pattern));
}

function allows(pattern: string[], { words, hazards }: Run): boolean {
  return (
    pattern.every((word, index) => word === words[index]) && hazards.every((word) => pattern.includes(word))
  );
}

function hasOption(option: string, given: string[]): boolean {
  if (option.startsWith('--')) return given.some((word) => word === option || word.startsWith(`${option}=`));
  const letters = given.filter((word) => /^-[^-]/.test(word)).join('');
  return option.split('').every((letter) => letters.includes(letter));
}

/** A refusal holds wherever the program is, and whatever options come between its words. */
function refuses([program = '', ...rest]: string[], { words: [name = '', ...given] }: Run): boolean {
  if (basename(program).toLowerCase() !== basename(name).toLowerCase()) return false;
  const wanted = rest.filter((word) => !word.startsWith('-'));
  for (const [index, word] of given.entries()) {
    if (word === wanted[0]) wanted.shift();
    else if (!/^[-+]/.test(word) && !given[index - 1]?.startsWith('-')) break;
  }
  return wanted.length === 0 && rest.every((word) => !word.startsWith('-') || hasOption(word, given));
}

const wordsOfRule = new WeakMap<Rule, string[]>();

function matches(rule: Rule, run: Run): boolean {
  const pattern = wordsOfRule.get(rule) ?? split(rule.pattern);
  wordsOfRule.set(rule, pattern);
  return rule.effect === 'allow' ? allows(pattern, run) : refuses(pattern, run);
}

export function judgeRun(run: Run, surroundings: Surroundings): Finding | undefined {
  const folder = realPath(run.cwd) ?? run.cwd;
  const place = placeOf(folder, surroundings);
  const grants = grantsFor(run, folder, place);
  const applies = (rule: Rule): boolean => {
    if (rule.kind !== 'command') return false;
    if (!rule.reach) return (rule.workspace ?? place) === place && matches(rule, run);
    return grants.some(
      ({ pattern, reach, workspace }) =>
        pattern === rule.pattern && reach === rule.reach && workspace === (rule.workspace ?? workspace),
    );
  };
  const ruled = weighRules(surroundings.rules.filter(applies));
  if (!ruled && run.isWrapper) return undefined;
  const decision = ruled ?? { verdict: ASK, rules: ['default:command'] };
  const shown = shortened(run.words.join(' ').replaceAll(UNKNOWN, '…').replaceAll(/\s+/g, ' '));
  return {
    ...decision,
    reason: `The command "${shown}" ${decision.verdict === 'deny' ? 'is denied by a rule' : 'needs approval'}.`,
    always: grants[0] && { kind: 'command', ...grants[0] },
  };
}
