import { basename, resolve } from 'node:path';
import { from, realPath } from '../../../system/real-path.ts';
import type { Part } from '../parts.ts';
import { isInBareRepository } from '../workspaces.ts';
import { filePartsOf, takesAnyText, touchOfFolder } from './operands.ts';
import { isPlainSed } from './sed.ts';
import { spend, type Scope, UNKNOWN } from './words.ts';
import { unwrap } from './wrappers.ts';

/** Options that make a reading command write or run something. Long ones may be abbreviated. */
const HAZARDS = new Map<string, RegExp>([
  ['find', /^-(delete|fprint|fls|files0|L$|follow)/],
  ['sed', /^(-[a-zA-Z]*[iI]|--i)/],
  ['sort', /^(-[a-zA-Z]*[oT]|--(o|co|fil|t))/],
  ['rg', /^(--(pre(=|$)|hostname-bin|search-zip|follow)|-[a-zA-Z]*[zL])/],
  ['grep', /^(-[a-zA-Z]*R|--der)/],
  ['tree', /^-[a-zA-Z]*[oRl]/],
  ['file', /^(-[a-zA-Z]*[Cf]|--(co|f))/],
  ['tar', /^(-[a-zA-Z]*[hIT]|--(files-from|deref|to-command|use-comp|checkpoint-a))/],
  ['wc', /^--f/],
  ['du', /^--f/],
  ['date', /^(-[a-zA-Z]?s|--s|\d)/],
  ['git', /^--(out(p(ut?)?)?(=|$)|ext(-|$)|op|upload-p|receive-p|exec)/],
  ['git status', /^(-[a-zA-Z]*v|--v)/],
  ['git stash', /^(-[a-zA-Z]*[pU]|--(patch|unified|cc|binary|word-diff|color-words))/],
  ['git grep', /^-[a-zA-Z]*O/],
  ['git rebase', /^-[a-zA-Z]*x/],
  ['git push', /^(-[a-zA-Z]*[fd]|--(for|de|mi|pru)|[+:])/],
  ['git reset', /^--h/],
  ['git branch', /^(-[a-zA-Z]*[dDmMcCfut]|--(d|mov|cop|forc|set|unset|edit))/],
  ['npm', /^--(script-shell|node-options|userconfig|globalconfig)/],
]);

const operandsOf = (given: string[]): string[] => given.filter((word) => !/^-./.test(word));

function hazardsOf([name = '', ...given]: string[]): string[] {
  const patterns = [HAZARDS.get(name), HAZARDS.get(`${name} ${given[0]}`)];
  const hazards = given.filter((word) => patterns.some((pattern) => pattern?.test(word)));
  // The second file of uniq is its output, and a name given to git branch makes a branch.
  if (name === 'uniq') hazards.push(...operandsOf(given).slice(1));
  const isListing = given.some((word) => /^--(list|contains|merged|no-merged)$/.test(word));
  if (name === 'git' && given[0] === 'branch' && !isListing && hazards.length === 0)
    return operandsOf(given).slice(1);
  return hazards;
}

/** Why a command cannot be judged from its words, whatever the rules allow. */
function doubtAbout([name = '', ...given]: string[]): string | undefined {
  if (name === 'sed' && !isPlainSed(given)) return 'This sed script may write files or run commands.';
  if (
    /^[gm]?awk$/.test(name) &&
    given.some((word) => /system|getline|ARGV|ENVIRON|SYMTAB|\/inet|\\\n|[|>@]|^-[^Fv]/.test(word))
  ) {
    return 'This awk script may write files or run commands.';
  }
  // Like a test, this runs what the workspace's files say, so a rule may allow it.
  if (/^(source|\.)$/.test(name) && /^[\w./-]+\/bin\/activate$/.test(given.join(' '))) return undefined;
  const isAboutVariable = /^(test|\[|printf)$/.test(name) && given.some((word) => /^-(v|R$)/.test(word));
  if (
    isAboutVariable ||
    /^(alias|hash|shopt|enable|source|\.|let|pushd|popd|unset|mapfile|readarray)$/.test(name)
  ) {
    return `${name} can change what the commands after it do.`;
  }
  const isUsualSetting = (word: string): boolean => /^([-+][euxo]+|pipefail|errexit|nounset)$/.test(word);
  return name === 'set' && !given.every(isUsualSetting) ? 'set can change how commands are read.' : undefined;
}

const HARMLESS =
  /^(CI|NODE_ENV|DEBUG|(NO|FORCE)_COLOR|TERM|TZ|LANG|LC_[A-Z]+|COLUMNS|PORT|LOG_LEVEL|VERBOSE|RUST_(LOG|BACKTRACE)|PYTHON(UNBUFFERED|DONTWRITEBYTECODE)|CGO_ENABLED|GOOS|GOARCH|NODE_NO_WARNINGS)=|^(GIT_)?PAGER=(cat)?$/;

/** Too many variables change what runs to list them, so the harmless ones are listed instead. */
function isHarmlessAssignment(assignment: string, isExported: boolean): boolean {
  if (HARMLESS.test(assignment)) return true;
  return !isExported && /^(?!npm_|\w*_proxy=|(cd|f|module_)?path=)[a-z_][a-z\d_]*=/.test(assignment);
}

export interface Call extends Scope {
  hasUnseenInput: boolean;
  add(part: Part): void;
  /** Judges a script that this command runs, and says whether it changes folder. */
  runScript(text: string): boolean;
}

const SYSTEM_FOLDER = /^(\/usr)?\/bin\/(?=[^/]+$)/;
const GIT_QUIET = /^(-P|--no-pager|--no-optional-locks|--literal-pathspecs)$/;

export function assign(assignment: string, isExported: boolean, call: Pick<Call, 'add' | 'variables'>): void {
  const [name = ''] = assignment.split('=', 1);
  if (!isHarmlessAssignment(assignment, isExported) || call.variables.has(name)) {
    call.add({ type: 'unclear', why: `Setting ${name} can change what runs.` });
  }
}

/** Takes away the options before git's subcommand, and follows `-C`. */
function plainGit(given: string[], call: Call): { words: string[]; cwd: string } {
  let { cwd } = call;
  let index = 0;
  for (let option = given[0]; option?.startsWith('-') && option !== '--version'; option = given[index]) {
    const value = given[index + 1] ?? '';
    if (option === '-C') cwd = from(cwd, value).slice(0, 10_000);
    else if (!GIT_QUIET.test(option))
      call.add({ type: 'unclear', why: 'An option of git can change what it runs.' });
    index += /^(-[cC]|--(git-dir|work-tree|namespace|config-env))$/.test(option) ? 2 : 1;
  }
  if (isInBareRepository(cwd))
    call.add({
      type: 'unclear',
      why: 'git may take this folder for a bare repository, whose config can run a program.',
    });
  return { words: ['git', ...given.slice(index)], cwd };
}

function destinations(given: string[], call: Call): string[] {
  const [target = call.home, ...others] = given.filter((word) => !/^(-[LP]|--)$/.test(word));
  if (target.startsWith('-') || target.includes(UNKNOWN) || others.length > 0) {
    call.add({ type: 'unclear', why: 'Where cd leads is only known once it runs.' });
    return [call.cwd];
  }
  // The shell reads `..` by name first, and falls back on the kernel's reading.
  const path = from(call.cwd, target);
  return target.includes('..') ? [resolve(path), realPath(path) ?? path] : [resolve(path)];
}

/** Adds the parts of one command, and returns the folders that the shell may be in if it succeeds. */
export function invoke([program = '', ...given]: string[], call: Call): string[] {
  spend(call.effort, 5 + given.length);
  const name = program.replace(SYSTEM_FOLDER, '');
  const unclear = (why: string | undefined): void => (why ? call.add({ type: 'unclear', why }) : undefined);
  const { words, cwd } =
    basename(name) === 'git' ? plainGit(given, call) : { words: [name, ...given], cwd: call.cwd };
  words[0] = name;
  const wrapped = unwrap(basename(name), given);
  const hazards = hazardsOf(words);
  call.add({
    type: 'run',
    words,
    cwd,
    hazards,
    hasUnseenInput: call.hasUnseenInput,
    isWrapper: wrapped !== undefined && !name.includes('/'),
  });
  call.add({ type: 'text', text: given.join(' ') });
  if (name.includes('/'))
    call.add({ type: 'touch', path: from(cwd, name), access: 'read', recursive: false });

  if (!wrapped || name === 'find') {
    const known = words.filter((word, index) => index === 0 || !word.includes(UNKNOWN));
    if (name.includes(UNKNOWN) || (known.length < words.length && !takesAnyText(name))) {
      unclear('Part of the command is only known once it runs.');
    }
    unclear(doubtAbout(words));
    known[0] = basename(name);
    for (const part of filePartsOf(known, hazards.length > 0, { ...call, cwd })) call.add(part);
    if (name !== 'cd') call.add(touchOfFolder(known, hazards.length > 0, cwd));
  }
  if (/^(export|declare|typeset|local|readonly|read)$/.test(name)) {
    for (const word of given.filter((each) => each !== '-r')) {
      assign(word.includes('=') ? word : `${word}=${UNKNOWN}`, name !== 'read', call);
    }
  }
  if (name === 'cd') return destinations(given, call);

  unclear(wrapped?.doubt);
  for (const assignment of wrapped?.assignments ?? []) assign(assignment, true, call);
  if (wrapped?.script !== undefined) {
    if (wrapped.script.includes(UNKNOWN)) unclear('The script is only known once it runs.');
    const moves = call.runScript(wrapped.script.replaceAll(UNKNOWN, '${unknown}'));
    if (name === 'eval' && (moves || call.variables.size > 0)) unclear('eval can change what follows it.');
  }
  return [call.cwd, ...(wrapped?.commands ?? []).flatMap((command) => invoke(command, call))];
}
