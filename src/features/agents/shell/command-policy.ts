import { basename } from 'node:path';
import { join, split } from 'shlex';
import { weighRules } from '../../../policy/bond-engine.ts';
import type { Rule } from '../../../protocol/rules.ts';
import type { Group } from '../../../protocol/starter-rules.ts';
import { isBeneath, realPath } from '../../../system/real-path.ts';
import { removesOwnFiles } from '../own-files.ts';
import { type Run, placeOf, type Surroundings, ASK, type Finding, fitsRule, shortened } from '../parts.ts';
import {
  ABOUT_KNOWN_TOOL,
  FAMILIES,
  type Family,
  FETCHES_STRANGER,
  LAUNCHER,
  PROJECT_PROGRAMS,
} from './families.ts';
import { localRequestOf } from './local-requests.ts';
import { UNKNOWN } from './words.ts';

const LONGEST_HEAD = 5;
const ABOUT_ITSELF = /^(--help|--version)$/;
const ADDRESS = /^\S*(:\/\/|@[\w.-]+:)\S*$/;

/** The words that a call shares with all calls of the same effect, and whether those may have other operands. */
interface Likeness {
  words: string[];
  reach: 'like' | 'options';
  group?: Group | undefined;
}

const listed = (options = ''): Set<string> => new Set(options.split(/\s+/));

/** The modes and operands that a grant must name. Nothing, if any word is not known to be harmless. */
function tellingWords(given: string[], family: Family): string[] | undefined {
  if (family.options === undefined) return [];
  const [options, modes] = [listed(family.options), listed(family.modes)];
  const [chosen, named] = [new Set<string>(), [] as string[]];
  const ahead = given.toReversed();
  for (let word = ahead.pop(); word !== undefined; word = ahead.pop()) {
    const [, option = word, attached] = /^(-[\w-]+)=(.*)$/s.exec(word) ?? [];
    if (!/^-./.test(word)) {
      if (!family.operands?.test(word)) named.push(word);
    } else if (modes.has(word)) chosen.add(word);
    else if (options.has(word)) continue;
    else if (options.has(`${option}=`)) {
      // Should this program's option take no value, the next word would be an option of its own.
      if (attached === undefined && /^-\S+$/.test(ahead.pop() ?? '')) return undefined;
    } else if (/^-[^-]./s.test(word)) {
      const [letter, rest] = [word.slice(0, 2), word.slice(2)];
      if (options.has(`${letter}=`) || (options.has(letter) && /^\d+$/.test(rest))) continue;
      if (rest.startsWith('-') || !(options.has(letter) || modes.has(letter))) return undefined;
      ahead.push(`-${rest}`, letter);
    } else return undefined;
  }
  return [...[...chosen].toSorted(), ...named];
}

function inFamily([program = '', ...rest]: string[]): Likeness | undefined {
  const words = [program.replace(PROJECT_PROGRAMS, ''), ...rest];
  for (let length = Math.min(LONGEST_HEAD, words.length); length > 0; length -= 1) {
    const head = words.slice(0, length);
    if (head.some((word) => word.includes(' '))) continue;
    for (const family of FAMILIES.filter((each) => each.head.test(head.join(' ')))) {
      const telling = tellingWords(words.slice(length), family);
      if (!telling) continue;
      // A check's modes only edit the workspace's files, and only a check may be a program from there.
      const isUsual =
        family.group === 'checks'
          ? telling.every((word) => word.startsWith('-'))
          : telling.length === 0 && program === words[0];
      return {
        words: [program, ...head.slice(1), ...telling],
        reach: family.operands ? 'like' : 'options',
        group: isUsual ? family.group : undefined,
      };
    }
  }
  return undefined;
}

/** Nothing, where the call's effect is not known. */
function likenessOf({ words, hazards }: Run): Likeness | undefined {
  // A script that does more than edit text is never allowed, and the hazard is -i however it is spelt.
  if (words[0] === 'sed') return { words: hazards.length > 0 ? ['sed', '-i'] : ['sed'], reach: 'like' };
  if (words.some((word) => ABOUT_ITSELF.test(word) || ADDRESS.test(word))) return undefined;
  const start = [4, 3, 2, 1].find((length) => LAUNCHER.test(words.slice(0, length).join(' '))) ?? 0;
  const launched = start > 0 ? inFamily(words.slice(start)) : undefined;
  const group =
    launched?.group === 'checks' && !FETCHES_STRANGER.test(words.join(' ')) ? launched.group : undefined;
  const likeness =
    inFamily(words) ??
    (launched && { ...launched, group, words: [...words.slice(0, start), ...launched.words] });
  return hazards.every((hazard) => likeness?.words.includes(hazard)) ? likeness : undefined;
}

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

function groupOf(run: Run, folder: string, surroundings: Surroundings): Group | undefined {
  const { workspace } = surroundings;
  if (removesOwnFiles(run.words, folder, surroundings)) return 'own-files';
  if (ABOUT_KNOWN_TOOL.test(run.words.join(' ')) && !run.words.some((word) => word.includes(' ')))
    return 'lookups';
  const group = likenessOf(run)?.group;
  // Such as NODE_ENV=production, which points a test at real data.
  if (group === 'checks' && run.hasUnseenInput) return undefined;
  // Elsewhere, another project's files would say what runs.
  return group === 'own-files' || (workspace !== undefined && isBeneath(workspace, folder))
    ? group
    : undefined;
}

/** Any page of that one port may be read. A request that sends something is granted word for word. */
function grantsForRequest({ words }: Run, folder: string, surroundings: Surroundings): Grant[] {
  const request = localRequestOf(words);
  if (!request || surroundings.ownPorts?.includes(request.port)) return [];
  return request.onlyGets
    ? [{ pattern: join(['curl', request.origin]), reach: 'pages', workspace: placeOf(folder, surroundings) }]
    : [{ pattern: join(words), reach: 'exact', workspace: folder }];
}

/** What "always" could grant: calls of the same effect where that is known, else these words in this folder. */
function grantsFor(run: Run, folder: string, surroundings: Surroundings): Grant[] {
  if (run.isWrapper || NEVER_ALWAYS.test(basename(run.words[0] ?? '')))
    return grantsForRequest(run, folder, surroundings);
  const place = placeOf(folder, surroundings);
  const likeness = likenessOf(run);
  const grants: Grant[] = [];
  if (likeness) grants.push({ pattern: join(likeness.words), reach: likeness.reach, workspace: place });
  if (isRepeatable(run)) grants.push({ pattern: join(run.words), reach: 'exact', workspace: folder });
  return grants;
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
  const grants = grantsFor(run, folder, surroundings).filter(({ pattern }) => fitsRule(pattern));
  const group = groupOf(run, folder, surroundings);
  const applies = (rule: Rule): boolean => {
    if (rule.kind === 'group') return rule.pattern === group;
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
