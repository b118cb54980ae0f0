import { EVERY_FILE, type Selection } from '../../../protocol/sweeps.ts';
import { from, isFolder, isPresent, withHome } from '../../../system/real-path.ts';
import { isSensitive } from '../../../system/sensitive-paths.ts';
import type { Part, Touch } from '../parts.ts';
import { repositoryHolding } from '../workspaces.ts';
import { gitSweepOf, type Search, searchOf } from './searches.ts';
import { scriptPlaces } from './sed.ts';
import type { Scope } from './words.ts';

const NO_FILES =
  /^(echo|printf|true|false|:|pwd|tr|sleep|which|uname|whoami|seq|basename|dirname|exit|set|export|read)$/;
const READERS =
  /^(cd|ls|tree|cat|head|tail|wc|nl|[ef]?grep|rg|find|sed|awk|sort|uniq|cut|diff|cmp|comm|column|paste|tac|od|stat|file|du|jq|sha(256)?sum|test|\[|realpath|readlink|git (status|diff|log|show|blame|grep|ls-files|ls-tree|rev-parse|rev-list|check-ignore|add))$/;
/** Like the readers, these never run a file that they are given. */
const WRITERS = /^(mkdir|touch|tee|cp|rm|rmdir|curl)$/;
const LISTERS = /^(cd|ls|tree|find|stat|du|test|\[|realpath)$/;
const WALKERS = /^(rg|rgrep|ag|ack|fd|find|tree|du|git (grep|clean))$/;
const MOVERS = /^(tar|zip|7z|rsync|mv|diff|git diff)$/;
/** These read, copy or delete every file beneath a folder, where the others that go through one list names. */
const TAKES_CONTENTS = /^([efr]?grep|rg|ag|ack|tar|zip|7z|rsync|scp|cp|mv|rm|diff)$/;
const DEVICES = /^\/dev\/(null|zero|stdin|stdout|stderr)$/;

export const isDevice = (path: string): boolean => DEVICES.test(path);

/** Whether nothing is lost by not knowing a program's arguments. */
export const takesAnyText = (name: string): boolean =>
  /^(echo|true|false|:|basename|dirname|exit)$/.test(name);

/** What a program does to its working folder, besides what its arguments name. */
export function touchOfFolder([name = '', command]: string[], isHazardous: boolean, path: string): Touch {
  const touch = { type: 'touch', path, access: 'read', recursive: false } as const;
  const isData = NO_FILES.test(name) || READERS.test(name) || WRITERS.test(name);
  if (name !== 'git') return { ...touch, onlyNames: isData, isData };
  if (isHazardous || !(READERS.test(`git ${command}`) || command === 'branch'))
    return { ...touch, access: 'write' };
  const onlyNames = /^(status|branch|ls-files|rev-parse)$/.test(command ?? '');
  return { ...touch, onlyNames, isWhole: command !== 'add' };
}

const isBareWord = (word: string, cwd: string): boolean =>
  /^\w[\w/~^-]*$/.test(word) && !isSensitive(word, 'write') && !isPresent(from(cwd, word.split('/')[0]!));

/** Leaves out messages and search patterns, which may look like paths. */
function withoutText(name: string, given: string[], cwd: string): string[] {
  const without = (option: RegExp): string[] =>
    given.filter((_, index) => !option.test(given[index - 1] ?? ''));
  if (name === 'git' && /^(commit|tag|stash|merge)$/.test(given[0] ?? ''))
    return without(/^(-[asq]*m|--message)$/);
  if (name === 'find') return without(/^-i?(name|path|regex)$/);
  if (name === 'sed') {
    // GNU sed takes the script after `-i ''` for a file.
    const scripts = new Set(scriptPlaces(given));
    return given.filter((word, index) => !scripts.has(index) || isPresent(from(cwd, word)));
  }
  if (!/^([ef]?grep|rg|jq)$/.test(name) || given.some((word) => /^-[^-]*[ef]|^--(reg|f|exp)/.test(word))) {
    return given;
  }
  const pattern = given.findIndex((word) => !word.startsWith('-'));
  return given.slice(0, pattern).some((word) => /^--?$|file|from/.test(word))
    ? given
    : given.toSpliced(pattern, 1);
}

/** The word itself, and a path within it as in `--file=x`, `-fx`, `@x` or `HEAD:x`. */
function spellingsOf(word: string, home: string): string[] {
  if (
    /^https?:\/\/(?!.*\.\.)/.test(word) ||
    /^(--(exclude(-dir)?=|glob=!)|:([!^]|\(exclude\)))(?!.*\.\.\/)/.test(word)
  )
    return [];
  const inner = [/=(.+)/s, /^-[a-zA-Z](.+)/s, /^-[a-zA-Z]+([./~].*)/s, /^[^@]*@(.+)/s, /^[^:]*:(.+)/s];
  const within = inner.flatMap((pattern) => pattern.exec(word)?.[1] ?? []);
  // A script given as an argument may climb out of the folder anywhere in its text.
  within.push(...(word.match(/(?<=[\s'"(,])\.\.\/[^\s'"),]*/g) ?? []));
  return [word, ...within.map((path) => withHome(path, home))];
}

/** Whether a search surely has a place to start other than the working folder. A word after an option may be its value. */
function namesStart(program: string, given: string[], cwd: string): boolean {
  const mayTakeValue = /^-[a-zA-Z]*[ABCDEIMPTdefgjmt]$|^--[^=]+$/;
  const operands = given.filter(
    (word, index) => !word.startsWith('-') && !mayTakeValue.test(given[index - 1] ?? ''),
  );
  const before = program.split(' ').length - (/^(find|tree|du|ls|git clean)$/.test(program) ? 1 : 0);
  const starts = program === 'find' ? given.slice(0, 1) : operands.slice(before);
  return starts.some((word) => !word.startsWith('-') && isPresent(from(cwd, word)));
}

/** Every path that a command's arguments may name. A program that is not known to only read is taken to write. */
function touchesOf([name = '', ...given]: string[], isHazardous: boolean, { cwd, home }: Scope): Touch[] {
  if (NO_FILES.test(name)) return [];
  const program = name === 'git' ? `git ${given[0]}` : name;
  const access = READERS.test(program) && !isHazardous ? 'read' : 'write';
  const flag =
    name === 'ls'
      ? /^(-[a-zA-Z]*R|--rec)/
      : /^(-[a-zA-Z\d]*[rR]|--(rec|dereference-rec|di)|(-[a-zA-Z]*d)?rec(u|ur|urs|urse)?$)/;
  const isArchiving = name === 'cp' && given.some((word) => /^(-[a-zA-Z]*a|--ar)/.test(word));
  const walks =
    WALKERS.test(program) || (/^([ef]?grep|ls)$/.test(name) && given.some((word) => flag.test(word)));
  const recursive = walks || isArchiving || MOVERS.test(program) || given.some((word) => flag.test(word));
  const operands = withoutText(name, given, cwd);
  const paths = operands
    .flatMap((word) => spellingsOf(word, home))
    .filter(
      (path) => path !== '' && !isDevice(path) && !(path.startsWith('-') && !isPresent(from(cwd, path))),
    )
    .map((path) => from(cwd, path))
    // For a reader, `/api/users` is a search pattern where there is no `/api`.
    .filter((path) => access === 'write' || path.includes('..') || isPresent(path.split('/', 2).join('/')));
  if (walks && !namesStart(program, given, cwd)) paths.push(cwd);
  const bare = new Set(
    name === 'git' ? operands.filter((word) => isBareWord(word, cwd)).map((word) => from(cwd, word)) : [],
  );
  const onlyNames =
    access === 'read' &&
    LISTERS.test(name) &&
    !(name === 'tree' && given.some((word) => /^--.*(file|tro)/.test(word)));
  return paths.map((path) => ({
    type: 'touch',
    path,
    access,
    recursive: recursive && isFolder(path),
    onlyNames,
    isBareWord: bare.has(path),
    isData: READERS.test(name) || WRITERS.test(name),
  }));
}

function touchesOfSearch({ selection, starts, otherFiles }: Search, { cwd }: Scope): Touch[] {
  const touch = (word: string, recursive: boolean): Touch => {
    const path = from(cwd, word);
    return { type: 'touch', path, access: 'read', recursive: recursive && isFolder(path), isData: true };
  };
  const places = starts.length === 0 && selection ? ['.'] : starts.filter((word) => !isDevice(word));
  return [
    ...places.map((word) => touch(word, selection !== undefined)),
    ...otherFiles.map((word) => touch(word, false)),
  ];
}

/** How a command whose options are not all known chooses files beneath the folders that it names. */
function widestSelection([name = '', ...given]: string[], cwd: string): Selection | undefined {
  if (name === 'rg' && given[0] === '--files') return undefined;
  if (name !== 'git') return TAKES_CONTENTS.test(name) ? EVERY_FILE : undefined;
  const [command, ...rest] = given;
  const comparesFolders = command === 'diff' && (rest.includes('--no-index') || !repositoryHolding(cwd));
  return comparesFolders ? EVERY_FILE : undefined;
}

/** What `git add` stages, a later `git diff` or `git push` carries on. */
function stagingOf(given: string[], cwd: string): Part[] {
  const paths = given.filter((word) => !word.startsWith('-')).map((word) => from(cwd, word));
  const isExact = paths.length > 0 && paths.every((path) => isPresent(path) || !/[*?[:]/.test(path));
  const skipsIgnored = !given.some((word) => /^(-[a-zA-Z]*f|--f)/.test(word));
  return (isExact ? paths.filter(isFolder) : [repositoryHolding(cwd) ?? cwd]).map((folder) => ({
    type: 'sweep',
    sweep: { ...EVERY_FILE, style: 'git-add', skipsIgnored, folder, cwd, access: 'read' },
  }));
}

/** The files that a command names, and those that it would get at without naming them. */
export function filePartsOf(words: string[], isHazardous: boolean, scope: Scope): Part[] {
  const [name = '', ...given] = words;
  const { cwd } = scope;
  const search = searchOf(name, given);
  const touches = search ? touchesOfSearch(search, scope) : touchesOf(words, isHazardous, scope);
  if (name === 'git' && given[0] === 'add') return [...touches, ...stagingOf(given.slice(1), cwd)];
  const selection = search ? search.selection : widestSelection(words, cwd);
  const sweep = name === 'git' && !selection ? gitSweepOf(given, cwd) : undefined;
  if (sweep) return [...touches, { type: 'sweep', sweep }];
  const sweeps = touches.flatMap(({ path: folder, recursive, access }): Part[] =>
    selection && recursive ? [{ type: 'sweep', sweep: { ...selection, folder, cwd, access } }] : [],
  );
  return [...touches, ...sweeps];
}
