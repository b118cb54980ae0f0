import { basename, resolve } from 'node:path';
import { from, realPath } from '../../../system/real-path.ts';
import type { Part } from '../parts.ts';
import { isInBareRepository } from '../repositories.ts';
import { spend } from './effort.ts';
import { doubtAbout, hazardsOf, isHarmlessAssignment } from './hazards.ts';
import { filePartsOf, takesAnyText, touchOfFolder } from './operands.ts';
import { type Scope, UNKNOWN } from './words.ts';
import { unwrap } from './wrappers.ts';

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
