import { basename } from 'node:path';
import { split } from 'shlex';
import { weighRules } from '../../policy/bond-engine.ts';
import type { Rule } from '../../protocol/rules.ts';
import { ASK, type Finding, type Run, shortened } from '../parts.ts';
import { UNKNOWN } from './words.ts';

const NEVER_ALWAYS =
  /^(sudo|doas|su|rm|shred|dd|ln|chmod|chown|kill|pkill|killall|env|eval|exec|xargs|watch|ssh|scp|nc|curl|wget|[gm]?awk|nuncio|script|flock|strace|chroot|parallel)$/;
const INTERPRETER =
  /^((ba|da|z|k|fi)?sh|node(js)?|tsx|ts-node|python[\d.]*|ruby|perl|php|lua|pwsh|osascript|npx|bunx|uvx)$/;
const HAS_SUBCOMMANDS =
  /^(git|npm|pnpm|yarn|bun|deno|cargo|go|make|just|docker|podman|kubectl|gh|pip3?|uv|poetry|bundle|dotnet|mvn|gradlew?|brew|apt(-get)?|systemctl|terraform|aws|gcloud)$/;
const TAKES_ANOTHER =
  /^(\S+ (run|run-script|exec|x|dlx|compose|tool)|(gh|aws|gcloud) \S+|python[\d.]* -m|git (stash|remote|submodule|bisect))$/;
const RUNS_ANYTHING = /^(git (config|archive|cat-file)|(deno|bun) eval|git (submodule foreach|bisect run))$/;

/** The fewest leading words that say what a command does, if those are safe to allow for good. */
function leadingWords({ words, hazards }: Run): string | undefined {
  const name = basename(words[0] ?? '');
  const needsMore = INTERPRETER.test(name) || HAS_SUBCOMMANDS.test(name);
  const length = needsMore ? (TAKES_ANOTHER.test(`${name} ${words[1]}`) ? 3 : 2) : 1;
  const leading = words.slice(0, length);
  const last = leading.at(-1) ?? '';
  if (NEVER_ALWAYS.test(name) || RUNS_ANYTHING.test(leading.join(' ')) || leading.length < length)
    return undefined;
  if (
    length > 1 &&
    (NEVER_ALWAYS.test(last) || INTERPRETER.test(last) || /^-(?!-(version|test)$)/.test(last))
  ) {
    return undefined;
  }
  if (name === 'sed' && words[1] === '-i') leading.push('-i');
  const isPlain = leading.every((word) => /^[\w@%+:,./-]+$/.test(word));
  return isPlain && hazards.every((hazard) => leading.includes(hazard)) ? leading.join(' ') : undefined;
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
  if (rule.kind !== 'command') return false;
  const pattern = wordsOfRule.get(rule) ?? split(rule.pattern);
  wordsOfRule.set(rule, pattern);
  return rule.effect === 'allow' ? allows(pattern, run) : refuses(pattern, run);
}

export function judgeRun(run: Run, rules: readonly Rule[]): Finding | undefined {
  const ruled = weighRules(rules.filter((rule) => matches(rule, run)));
  if (!ruled && run.isWrapper) return undefined;
  const decision = ruled ?? { verdict: ASK, rules: ['default:command'] };
  const pattern = run.isWrapper ? undefined : leadingWords(run);
  const shown = shortened(run.words.join(' ').replaceAll(UNKNOWN, '…').replaceAll(/\s+/g, ' '));
  return {
    ...decision,
    reason: `The command "${shown}" ${decision.verdict === 'deny' ? 'is denied by a rule' : 'needs approval'}.`,
    always: pattern === undefined ? undefined : { kind: 'command', pattern },
  };
}
