import { escape } from 'minimatch';
import { quote, split } from 'shlex';
import { invalidInput } from '../../protocol/errors.ts';
import type { Rule, RuleKind } from '../../protocol/rules.ts';
import { GROUPS } from '../../protocol/starter-rules.ts';
import { globMatcher, hasFewStars } from '../../system/globs.ts';
import { from, realPath } from '../../system/real-path.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import type { Surroundings } from './parts.ts';
import { checkedConnectPattern } from './sandbox/hosts.ts';

const LONGEST_PATTERN = 4096;

export const literalGlob = (path: string): string => escape(path, { magicalBraces: true });

function checkedCommand(pattern: string): string {
  const hint = 'Give the first words of one command, such as "git log".';
  const words = unlessFailing(() => split(pattern.replace(/[ :]\*$/, '')));
  if (!words) throw invalidInput('The command has an unclosed quote.', hint);
  if (words.length === 0 || words.some((word) => /[;&|<>`$*]/.test(word)) || words[0]?.includes('=')) {
    throw invalidInput('A command rule holds plain words, without operators, variables or wildcards.', hint);
  }
  return words.map((word) => quote(word)).join(' ');
}

function checkedGlob(pattern: string): string {
  if (pattern.split('/').includes('..') || /^(!|~[^/]|\$)/.test(pattern)) {
    throw invalidInput(
      'A path rule cannot hold "..", or start with "!", "$" or "~name".',
      'Start it with / or ~/ instead.',
    );
  }
  return pattern.replaceAll(/\/+/g, '/').replace(/(?<=.)\/$/, '');
}

/** The one spelling in which a rule's pattern is stored. */
export function checkedPattern(kind: RuleKind, pattern: string): string {
  const trimmed = pattern.trim().normalize('NFC');
  if (trimmed === '' || trimmed.length > LONGEST_PATTERN || /\p{Cc}/u.test(trimmed)) {
    throw invalidInput(
      `A pattern is one line of 1 to ${LONGEST_PATTERN} characters.`,
      'For example "git log" or "docs/**".',
    );
  }
  if (kind === 'command') return checkedCommand(trimmed);
  if (kind === 'connect') return checkedConnectPattern(trimmed);
  if (kind === 'group' && !Object.hasOwn(GROUPS, trimmed))
    throw invalidInput('There is no such group.', `There are: ${Object.keys(GROUPS).join(', ')}.`);
  if (!hasFewStars(trimmed))
    throw invalidInput('A name in a pattern has at most three stars.', 'Split it into several rules.');
  if (kind === 'fetch' && !/^[\w.:*[\]-]+$/.test(trimmed))
    throw invalidInput('A fetch rule names a host.', 'For example "docs.python.org" or "*.github.com".');
  if (kind === 'fetch') return trimmed.toLowerCase();
  return kind === 'path' || kind === 'read-path' ? checkedGlob(trimmed) : trimmed;
}

export function matchesTool(pattern: string, name: string): boolean {
  const pieces = pattern.split('*').map((piece) => piece.replaceAll(/\W/g, String.raw`\$&`));
  return new RegExp(`^${pieces.join('.*')}$`, 's').test(name);
}

function anchored({ pattern, effect }: Rule, { workspace, userHome }: Surroundings): string | undefined {
  if (pattern.startsWith('/')) return pattern;
  if (/^~(\/|$)/.test(pattern)) return literalGlob(userHome) + pattern.slice(1);
  const isBareName = pattern !== '.' && !pattern.includes('/');
  if (isBareName && effect !== 'allow') return `/**/${pattern}`;
  if (workspace === undefined) return undefined;
  return `${literalGlob(workspace)}/${isBareName ? `**/${pattern}` : pattern.replace(/^\.(\/|$)/, '')}`;
}

function throughLinks(glob: string): string {
  const names = glob.split('/');
  const firstMagic = names.findIndex((name) => /[*?[{\\]/.test(name));
  const plain = names.splice(0, firstMagic < 0 ? names.length : firstMagic).join('/');
  return [literalGlob(realPath(from('/', plain)) ?? plain), ...names].join('/');
}

/** A refusal also follows links in its own pattern and ignores case. An allow does neither, so it cannot be moved. */
export function globsOf(rule: Rule, surroundings: Surroundings): string[] {
  const glob = anchored(rule, surroundings);
  if (glob === undefined) return [];
  return [...new Set(rule.effect === 'allow' ? [glob] : [glob, throughLinks(glob)])];
}

type Matcher = (path: string) => boolean;

/** Surroundings last for one judgement, so a rule's links are followed once for all the paths of a call. */
const matchers = new WeakMap<Surroundings, Map<Rule, Matcher>>();

export function pathMatcher(rule: Rule, surroundings: Surroundings): Matcher {
  const known = matchers.get(surroundings) ?? new Map<Rule, Matcher>();
  matchers.set(surroundings, known);
  if (!known.has(rule)) known.set(rule, globMatcher(globsOf(rule, surroundings), rule.effect !== 'allow'));
  return known.get(rule)!;
}
