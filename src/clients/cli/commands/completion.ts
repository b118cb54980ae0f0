import { type Command, Argument } from 'commander';
import type { Define } from '../define.ts';

const SHELLS = ['bash', 'zsh', 'fish'] as const;
type Shell = (typeof SHELLS)[number];

/** Each script walks the typed words from place to place, and offers the words of the place where it ends. */
interface Place {
  /** The words that lead here: a command, or a command and an option that awaits its value. */
  path: string;
  words: string[];
}

function placesUnder(command: Command, path: string): Place[] {
  const help = command.createHelp();
  help.showGlobalOptions = true;
  const options = [...help.visibleOptions(command), ...help.visibleGlobalOptions(command)];
  const words = [
    ...command.commands.map((child) => child.name()),
    ...command.registeredArguments.flatMap((argument) => argument.argChoices ?? []),
    ...options.flatMap((option) => option.long ?? []),
  ];
  return [
    { path, words: [...new Set(words)] },
    ...options
      .filter((option) => option.required)
      .map((option) => ({ path: `${path} ${option.long}`, words: option.argChoices ?? [] })),
    ...command.commands.flatMap((child) => placesUnder(child, `${path} ${child.name()}`)),
  ];
}

/** Bash and zsh both run this. Given the words before the cursor, it sets `offered`. */
function walker(places: Place[]): string {
  return `_nuncio_place() {
  case "$1" in
${places.map(({ path, words }) => `    '${path}') offered=(${words.join(' ')}) ;;`).join('\n')}
    *) return 1 ;;
  esac
}

_nuncio_walk() {
  local place=nuncio word
  for word in "$@"; do
    case "$place" in
      *' --'*) [ "$word" = '=' ] || place="\${place% --*}" ;;
      *) _nuncio_place "$place $word" && place="$place $word" ;;
    esac
  done
  _nuncio_place "$place"
}
`;
}

const bash = (places: Place[]): string => `${walker(places)}
_nuncio() {
  local offered word typed="\${COMP_WORDS[COMP_CWORD]}"
  _nuncio_walk "\${COMP_WORDS[@]:1:COMP_CWORD-1}"
  COMPREPLY=()
  for word in "\${offered[@]}"; do
    [[ $word == "$typed"* && ($word != -* || $typed == -*) ]] && COMPREPLY+=("$word")
  done
  return 0
}

complete -o default -F _nuncio nuncio
`;

const zsh = (places: Place[]): string => `${walker(places)}
_nuncio() {
  local -a offered
  _nuncio_walk "\${(@)words[2,CURRENT-1]}"
  [[ $PREFIX == -* ]] || offered=(\${offered:#-*})
  compadd -a offered || _files
}

compdef _nuncio nuncio
`;

const fish = (places: Place[]): string => `function _nuncio_place
  switch $argv[1]
${places.map(({ path, words }) => `    case '${path}'\n      string join \\n -- ${words.join(' ')}`).join('\n')}
    case '*'
      return 1
  end
  return 0
end

function _nuncio
  set -l place nuncio
  for word in (commandline -opc)[2..-1]
    if string match -q -- '* --*' $place
      set place (string replace -r -- ' --.*' '' $place)
    else if _nuncio_place "$place $word" >/dev/null
      set place "$place $word"
    end
  end
  set -l typed (commandline -ct)
  set -l offered (_nuncio_place $place)
  string match -q -- '-*' "$typed"; or set offered (string match -v -- '-*' $offered)
  string join \\n -- $offered
  set -q offered[1]; or __fish_complete_path "$typed"
end

complete -c nuncio -f -a '(_nuncio)'
`;

export function addCompletion(define: Define, program: Command): void {
  const about = {
    words: 'completion',
    description: 'Print the script that completes commands and options in a shell. It needs no node.',
    example: 'completion bash > ~/.local/share/bash-completion/completions/nuncio',
  };
  define<{ shell: Shell }>(about, async (invocation, { shell }) => {
    const script = { bash, zsh, fish }[shell](placesUnder(program, program.name()));
    invocation.report({ script }, () => process.stdout.write(script));
  }).addArgument(new Argument('<shell>', 'The shell to complete in.').choices(SHELLS));
}
