import type { Touch } from '../parts.ts';
import { from, isFolder, isPresent, withHome } from '../real-path.ts';
import type { Scope } from './words.ts';

const NO_FILES = /^(echo|printf|true|false|:|pwd|tr|sleep|which|basename|dirname|exit|set|export|read)$/;
const READERS =
  /^(cd|ls|tree|cat|head|tail|wc|nl|[ef]?grep|rg|find|sed|sort|uniq|cut|diff|cmp|stat|file|du|jq|test|\[|realpath|git (status|diff|log|show|blame|grep|ls-files|rev-parse|add))$/;
const WALKERS = /^(rg|ag|ack|fd|find|tree|du)$/;
const MOVERS = /^(tar|zip|rsync|mv|diff|git (diff|grep|clean))$/;
const DEVICES = /^\/dev\/(null|zero|stdin|stdout|stderr)$/;

export const isDevice = (path: string): boolean => DEVICES.test(path);

/** Whether nothing is lost by not knowing a program's arguments. */
export const takesAnyText = (name: string): boolean =>
  /^(echo|true|false|:|basename|dirname|exit)$/.test(name);

/** Leaves out messages and search patterns, which may look like paths. */
function withoutText(name: string, given: string[]): string[] {
  const without = (option: RegExp): string[] =>
    given.filter((_, index) => !option.test(given[index - 1] ?? ''));
  if (name === 'git' && /^(commit|tag|stash|merge)$/.test(given[0] ?? ''))
    return without(/^(-[asq]*m|--message)$/);
  if (name === 'find') return without(/^-i?(name|path|regex)$/);
  if (
    !/^([ef]?grep|rg|sed|jq)$/.test(name) ||
    given.some((word) => /^-[^-]*[ef]|^--(reg|f|exp)/.test(word))
  ) {
    return given;
  }
  const pattern = given.findIndex((word) => !word.startsWith('-'));
  return given.slice(0, pattern).some((word) => /^--?$|file|from/.test(word))
    ? given
    : given.toSpliced(pattern, 1);
}

/** The word itself, and a path within it as in `--file=x`, `-fx`, `@x` or `HEAD:x`. */
function spellingsOf(word: string, home: string): string[] {
  if (/^https?:\/\/(?!.*\.\.)/.test(word) || /^--(exclude(-dir)?=|glob=!)/.test(word)) return [];
  const inner = [/=(.+)/s, /^-[a-zA-Z](.+)/s, /^-[a-zA-Z]+([./~].*)/s, /^[^@]*@(.+)/s, /^[^:]*:(.+)/s];
  const within = inner.flatMap((pattern) => pattern.exec(word)?.[1] ?? []);
  return [word, ...within.map((path) => withHome(path, home))];
}

/** Every path that a command's arguments may name. A program that is not known to only read is taken to write. */
export function touchesOf(
  [name = '', ...given]: string[],
  isHazardous: boolean,
  { cwd, home }: Scope,
): Touch[] {
  if (NO_FILES.test(name)) return [];
  const program = name === 'git' ? `git ${given[0]}` : name;
  const access = READERS.test(program) && !isHazardous ? 'read' : 'write';
  const flag =
    name === 'ls' ? /^(-[a-zA-Z]*R|--rec)/ : /^(-[a-zA-Z]*[rR]|--(rec|dereference-rec|directories)|recurse$)/;
  const isArchiving = name === 'cp' && given.some((word) => /^(-[a-zA-Z]*a|--ar)/.test(word));
  const walks =
    WALKERS.test(name) || (/^([ef]?grep|ls)$/.test(name) && given.some((word) => flag.test(word)));
  const recursive = walks || isArchiving || MOVERS.test(program) || given.some((word) => flag.test(word));
  const operands = withoutText(name, given);
  const paths = operands
    .flatMap((word) => spellingsOf(word, home))
    .filter(
      (path) => path !== '' && !isDevice(path) && !(path.startsWith('-') && !isPresent(from(cwd, path))),
    )
    .map((path) => from(cwd, path))
    // For a reader, `/api/users` is a search pattern where there is no `/api`.
    .filter((path) => access === 'write' || path.includes('..') || isPresent(path.split('/', 2).join('/')));
  const namesStart = operands.some(
    (word, index) => isPresent(from(cwd, word)) && !/^-[gtTABCmef]$|^--/.test(operands[index - 1] ?? ''),
  );
  if (walks && !namesStart) paths.push(cwd);
  return paths.map((path) => ({ type: 'touch', path, access, recursive: recursive && isFolder(path) }));
}
