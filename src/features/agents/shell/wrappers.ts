import { UNKNOWN } from './words.ts';

export interface Wrapped {
  commands?: string[][];
  script?: string;
  assignments?: string[];
  /** Why the wrapper itself cannot be waved through. */
  doubt?: string | undefined;
}

export const SHELL = /^(ba|da|z|k)?sh$/;

/** For each wrapper, its options that stand alone and those that take the next word. */
const OPTIONS = new Map<string, [RegExp, RegExp?]>([
  ['env', [/^(-i|--ignore-environment)$/, /^(-u|--unset)$/]],
  [
    'timeout',
    [/^(-v|--foreground|--preserve-status|--(signal|kill-after)=\w+)$/, /^(-[sk]|--signal|--kill-after)$/],
  ],
  ['nice', [/^(-n?\d+|--adjustment=\d+)$/, /^-n$/]],
  ['stdbuf', [/^-[ioe]\w+$/, /^-[ioe]$/]],
  ['command', [/^-p$/]],
  ['time', [/^-[pv]$/]],
  ['nohup', [/^--$/]],
  ['setsid', [/^-[fw]$/]],
  ['builtin', [/^--$/]],
  ['busybox', [/^--$/]],
  ['exec', [/^-[cl]$/, /^-a$/]],
  ['xargs', [/^-([0rtx]+|[nPLI].+)$/, /^-[nPLId]$/]],
  ['sudo', [/^-[EHnis]+$/, /^(-[ug]|--user|--group)$/]],
  ['doas', [/^-n$/, /^-u$/]],
]);

function afterOptions(
  name: string,
  given: string[],
  [alone, valued]: [RegExp, RegExp?],
): Wrapped | undefined {
  let doubt = name === 'sudo' || name === 'doas' ? `${name} runs a command as another user.` : undefined;
  let index = 0;
  for (let option = given[0]; option?.startsWith('-'); option = given[index]) {
    index += valued?.test(option) ? 2 : 1;
    if (option === '--') break;
    if (!alone.test(option) && !valued?.test(option)) doubt = `An option of ${name} is not understood.`;
  }
  if (name === 'timeout') index += 1;
  const first = index;
  while (/^\w+=/.test(given[index] ?? '')) index += 1;
  if (given.slice(0, index).some((word) => word.includes(UNKNOWN)))
    doubt = `What ${name} runs is not known yet.`;
  const command = given.slice(index);
  if (command.length === 0) return doubt ? { doubt } : undefined;
  if (name === 'xargs') doubt = 'The arguments that xargs adds are only known once it runs.';
  return { commands: [command], assignments: given.slice(first, index), doubt };
}

function shellScript(given: string[]): Wrapped | undefined {
  const flag = given.findIndex((word) => /^-[a-z]*c[a-z]*$/.test(word));
  const script = given.slice(flag + 1).find((word) => !/^[-+]/.test(word));
  if (flag < 0 || script === undefined) return undefined;
  const isPlain = (word: string): boolean => /^(-[celuxo]+|pipefail|--(login|noprofile|norc)?)$/.test(word);
  const options = given.slice(0, given.indexOf(script, flag));
  const isUsual = options.every(isPlain) && !given[flag]?.includes('o');
  return { script, doubt: isUsual ? undefined : 'An option of the shell is not understood.' };
}

function findActions(given: string[]): Wrapped | undefined {
  const commands: string[][] = [];
  let current: string[] | undefined;
  for (const word of given) {
    if (word === ';' || word === '+') current = undefined;
    else if (current) current.push(word.replaceAll('{}', UNKNOWN));
    else if (/^-(exec|ok)(dir)?$/.test(word)) commands.push((current = []));
  }
  return commands.length > 0
    ? { commands, doubt: 'find runs a command on files that are not known yet.' }
    : undefined;
}

/** What a program would run in its turn, if it is one that runs others. */
export function unwrap(name: string, given: string[]): Wrapped | undefined {
  if (SHELL.test(name)) return shellScript(given);
  if (name === 'eval') return { script: given.join(' ') };
  if (name === 'trap') return { script: given[0] ?? '', doubt: 'trap runs a command later.' };
  if (name === 'find') return findActions(given);
  if (name === 'command' && /^-[vV]$/.test(given[0] ?? ''))
    return { commands: [['which', ...given.slice(1)]] };
  const options = OPTIONS.get(name);
  return options && afterOptions(name, given, options);
}
