import { readdirSync } from 'node:fs';
import { braceExpand, Minimatch, unescape } from 'minimatch';
import type { Word, WordPart } from 'unbash';
import { hasFewStars } from '../../../system/globs.ts';
import { from, isPresent, onDisk } from '../../../system/real-path.ts';
import { isNamedAsSecret } from '../../../system/sensitive-paths.ts';
import { unlessFailing } from '../../../system/unless-failing.ts';
import { literalGlob } from '../patterns.ts';

/** What is left of the work that one tool call may cause. */
export interface Effort {
  left: number;
}

export const DEEPEST_NESTING = 64;

function depthOf(text: string): number {
  let [depth, deepest] = [0, 0];
  for (const [bracket] of text.matchAll(/[()[\]{}]/g)) {
    depth = '([{'.includes(bracket) ? depth + 1 : Math.max(0, depth - 1);
    deepest = Math.max(deepest, depth);
  }
  return deepest;
}

/** The parser reads the rest of the text again at each level, so this comes first. A quoted bracket may or may not count. */
export const isTooDeep = (text: string): boolean =>
  [text, text.replaceAll(/\\.|'[^']*'|"[^"]*"/gs, '')].some((each) => depthOf(each) > DEEPEST_NESTING);

export const freshEffort = (): Effort => ({ left: 30_000 });

/** Throws the same error as nesting that overflows the stack: both mean that the command is too large. */
export function spend(effort: Effort, steps: number): void {
  effort.left -= steps;
  if (effort.left < 0) throw new RangeError('The command is too large to judge.');
}

/** Stands for text that is only known once the command runs. No real argument can hold it. */
export const UNKNOWN = '\0';

const MOST_ALTERNATIVES = 64;

export interface Scope {
  cwd: string;
  home: string;
  variables: ReadonlyMap<string, string>;
  effort: Effort;
}

/** The text of `$(cat <<'EOF' … EOF)`, the usual way to pass a long message. */
export function heredocText(part: WordPart): string | undefined {
  if (part.type !== 'CommandExpansion' || part.script?.commands.length !== 1 || part.script.errors?.length)
    return;
  const command = part.script.commands[0]?.command;
  if (command?.type !== 'Command' || command.name?.text !== 'cat' || command.prefix.length > 0) return;
  const [heredoc, ...others] = command.suffix;
  if (heredoc?.type !== 'HereDoc' || others.length > 0 || heredoc.descriptor) return;
  const isPlain = heredoc.delimiter?.quoted || !/[$`\\]/.test(heredoc.body.text);
  return isPlain && heredoc.operator === '<<' ? heredoc.body.text.trimEnd() : undefined;
}

function variable(name: string, isQuoted: boolean, { variables, home, cwd }: Scope): string {
  const fixed = new Map([
    ['HOME', home],
    ['PWD', cwd],
    ['?', '0'],
  ]);
  const value = variables.get(name) ?? fixed.get(name);
  return value === undefined || (!isQuoted && /^$|[\s*?[]/.test(value)) ? UNKNOWN : literalGlob(value);
}

function globOf(part: WordPart, isQuoted: boolean, scope: Scope): string {
  switch (part.type) {
    case 'Literal':
    case 'SingleQuoted':
    case 'AnsiCQuoted':
      return literalGlob(part.value);
    case 'DoubleQuoted':
      return part.parts.map((child) => globOf(child, true, scope)).join('');
    case 'Glob':
    case 'BraceExpansion':
      return /["'$`\\~]/.test(part.text) ? UNKNOWN : part.text;
    case 'SimpleExpansion':
      return variable(part.text.slice(1), isQuoted, scope);
    case 'ParameterExpansion':
      return variable(part.text.slice(2, -1), isQuoted, scope);
    case 'ProcessSubstitution':
      // A pipe to a command that is judged by itself.
      return '/dev/null';
    default:
      return literalGlob((isQuoted ? heredocText(part) : undefined) ?? UNKNOWN);
  }
}

function namesIn(folder: string): string[] {
  return unlessFailing(() => readdirSync(onDisk(folder))) ?? [];
}

const plain = (glob: string): string => glob.replaceAll(/\\(.)/gs, '$1');

function matchesOf(glob: string, { cwd, effort }: Scope): string[] {
  if (!hasFewStars(glob) || glob.length > 1024) return [UNKNOWN];
  // zsh takes `**` to any depth, so what it brings in is only known by its ending.
  if (glob.includes('**/') && (!/\.\w+$/.test(glob) || isNamedAsSecret(glob))) return [UNKNOWN];
  let found = [''];
  for (const name of glob.split('/')) {
    const matcher = new Minimatch(name, { nonegate: true, nocomment: true, noext: true, nobrace: true });
    found = found.flatMap((start) => {
      if (!matcher.hasMagic()) return [`${start}${unescape(name)}/`];
      const names = [...namesIn(from(cwd, start)), ...(name.startsWith('.') ? ['..'] : [])];
      spend(effort, 1 + names.length / 4);
      return names.filter((each) => matcher.match(each)).map((each) => `${start}${each}/`);
    });
  }
  const present = found.map((path) => path.slice(0, -1)).filter((path) => isPresent(from(cwd, path)));
  return present.length > 0 ? present : [plain(glob)];
}

/** The arguments that the shell would make of one word. */
export function expand(word: Word, scope: Scope): string[] {
  spend(scope.effort, 1 + word.text.length / 50);
  let glob = word.parts?.map((part) => globOf(part, false, scope)).join('') ?? literalGlob(word.value);
  if (/^~(\/|$)/.test(word.text)) glob = literalGlob(scope.home) + glob.slice(1);
  else if (word.text.startsWith('~')) return [UNKNOWN];
  const has = (type: WordPart['type']): boolean => word.parts?.some((part) => part.type === type) ?? false;
  let alternatives = [glob];
  if (has('BraceExpansion')) {
    if (glob.length > 512 || /[\\$]/.test(glob)) return [UNKNOWN];
    alternatives = braceExpand(glob, { braceExpandMax: MOST_ALTERNATIVES });
    if (alternatives.length >= MOST_ALTERNATIVES) alternatives.push(UNKNOWN);
  }
  const isGlob = has('Glob') || has('BraceExpansion');
  const values = alternatives.flatMap((each) => (isGlob ? matchesOf(each, scope) : [plain(each)]));
  spend(scope.effort, values.length);
  return values;
}
