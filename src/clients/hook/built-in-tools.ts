import type { HostName } from '../../protocol/hook-hosts.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { geminiCommands } from '../../system/path-spellings.ts';
import {
  edit,
  editNotebook,
  pathIn,
  text,
  Unjudgeable,
  type Fields,
  lonePatchIn,
  writesIn,
} from './tool-input.ts';

/** What a tool would do. No actions: it is harmless. Nothing: it is judged as an unknown tool. */
type Reader = (input: Fields, cwd: string) => ToolAction[] | undefined;

const PATH_KEYS = ['file_path', 'filePath', 'local_path', 'scriptPath'];

const NO_TYPING = 'What is typed into a running program cannot be checked. Run each command by itself.';

/** A shell or an interpreter that is given nothing to run. */
const AWAITS_TYPING =
  /^\s*(exec\s+|env\s+)?(\S*\/)?((ba|da|z|k|c|tc|fi)?sh|pwsh|i?python[\d.]*|node|deno|irb|ruby|perl|lua)(\s+-(-login|-interactive|-norc|-noprofile|[ilqsu]+))*\s*$/;

const read = (path: unknown): ToolAction => ({ type: 'read', path: pathIn(path) });

/** A pattern can name a sensitive file, or lead out of the folder, so it is judged as a path too. */
function list(folder: unknown, pattern?: unknown): ToolAction[] | undefined {
  const root = pathIn(folder || '.');
  if (!pattern) return [read(root)];
  const named = pathIn(pattern);
  if (/[*?{[].*\.\.|[{,][/~]/.test(named)) return undefined;
  const whole = named.startsWith('/') ? named : `${root}/${named}`;
  return [...new Set([root, whole.replace(/[^/]*[*?{[].*/s, ''), whole])].map(read);
}

type Search = NonNullable<Extract<ToolAction, { type: 'read' }>['search']>;

const search = (folder: unknown, how: Search): ToolAction[] => [
  { type: 'read', path: pathIn(folder || '.'), search: how },
];

/** Claude Code runs ripgrep with `--hidden`, and splits the glob at spaces and at commas outside braces. */
const claudeSearch: Reader = ({ path, glob, type }) => {
  const given = text(glob ?? '')
    .split(/\s+/)
    .flatMap((word) => (/\{.*\}/.test(word) ? word : word.split(',')));
  const globs = ['!.git', ...given.filter(Boolean)];
  return search(path, { globs, skipsIgnored: true, ...(type ? { fileType: text(type) } : {}) });
};

/** Without ripgrep, Gemini CLI gives the pattern to git, where only its ending keeps files out. */
const geminiSearch: Reader = ({ dir_path, path, include_pattern, include, no_ignore }) => {
  const pattern = text(include_pattern ?? include ?? '');
  const ending = /^[^!].*?(\.(\w+|\{[\w,]+\}))$/.exec(pattern)?.[1] ?? '';
  return search(dir_path ?? path, { globs: pattern ? [`*${ending}`] : [], skipsIgnored: !no_ignore });
};

const write: Reader = ({ file_path, content }) => [
  { type: 'write', path: pathIn(file_path), content: text(content) },
];

function shell({ command }: Fields): ToolAction[] {
  const line = text(command);
  const writes = /\bapply_?patch\b/.test(line) ? (lonePatchIn(line) ?? writesIn(line)) : [];
  return [{ type: 'command', text: line }, ...writes];
}

/** Codex applies a lone patch itself, so no program runs. */
function codexShell({ command, cmd, tty }: Fields): ToolAction[] {
  const line = Array.isArray(command) ? command.map(text).map(shellWord).join(' ') : text(command ?? cmd);
  if (tty || AWAITS_TYPING.test(line)) throw new Unjudgeable(NO_TYPING);
  return lonePatchIn(line) ?? shell({ command: line });
}

/** Text typed into a program means whatever that program makes of it. Waiting and Ctrl-C are harmless. */
function typeInto({ chars = '' }: Fields): ToolAction[] {
  if (chars === '' || chars === '\u0003') return [];
  throw new Unjudgeable(NO_TYPING);
}

const shellWord = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

function applyPatch({ command }: Fields): ToolAction[] | undefined {
  const writes = writesIn(text(command));
  return writes.length > 0 ? writes : undefined;
}

const filesNamedIn = ({ include, paths }: Fields): string[] =>
  [include ?? [], paths ?? []].flat().map((path) => text(path).replaceAll('\\', '/'));

const hasWildcard = (path: string): boolean => /[*?{[(]/.test(path);

/** Where a wildcard leads through links is not known here, so it also asks. */
function readMany(input: Fields): ToolAction[] | undefined {
  const named = filesNamedIn(input);
  return named.length === 0 || named.some(hasWildcard)
    ? undefined
    : named.flatMap((path) => search(path, {}));
}

function searchFor(pattern: string): ToolAction[] {
  if (!hasWildcard(pattern)) return search(pattern, {});
  const name = /(?:^|\/)([\w.*?-]+)$/.exec(pattern)?.[1];
  return search(pattern.replace(/[^/]*[*?{[(].*/s, ''), { globs: name ? [name] : [] });
}

/** What a tool that is not understood shows signs of doing, so that allowing the tool allows none of that. */
export function signsIn(input: Fields): ToolAction[] {
  const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';
  return [
    ...(isText(input['command']) ? shell(input) : []),
    ...PATH_KEYS.map((key) => input[key])
      .filter(isText)
      .map(read),
    ...(Array.isArray(input['include'] ?? input['paths']) ? filesNamedIn(input).flatMap(searchFor) : []),
  ];
}

/** A subagent's own calls come through the hook, unless it works on another machine. */
const subagent: Reader = ({ isolation }) => (isolation === 'remote' ? undefined : []);

const harmless = (names: string): Record<string, Reader> =>
  Object.fromEntries(names.split(' ').map((name) => [name, () => []]));

export const BUILT_IN_TOOLS: Record<HostName, Record<string, Reader>> = {
  claude: {
    Bash: shell,
    Monitor: (input) => (input['ws'] ? undefined : shell(input)),
    Read: ({ file_path }) => [read(file_path)],
    NotebookRead: ({ notebook_path }) => [read(notebook_path)],
    LS: ({ path }) => list(path),
    Glob: ({ path, pattern }) => list(path, pattern),
    Grep: claudeSearch,
    Write: write,
    Edit: (input) => edit(input['file_path'], [input]),
    MultiEdit: ({ file_path, edits }) => edit(file_path, edits as Fields[]),
    NotebookEdit: editNotebook,
    apply_patch: applyPatch,
    ...harmless('TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList EnterPlanMode ExitPlanMode'),
    ...harmless('AskUserQuestion ToolSearch BashOutput TaskOutput KillShell TaskStop'),
    Task: subagent,
    Agent: subagent,
  },
  codex: {
    Bash: codexShell,
    shell: codexShell,
    shell_command: codexShell,
    exec_command: codexShell,
    write_stdin: typeInto,
    apply_patch: applyPatch,
    view_image: ({ path }) => [read(path)],
    read_file: ({ file_path }) => [read(file_path)],
    list_dir: ({ dir_path }) => list(dir_path),
    grep_files: ({ path, include }) =>
      search(path, { globs: include ? [text(include)] : [], skipsIgnored: true }),
    ...harmless('update_plan request_user_input tool_search'),
  },
  gemini: {
    run_shell_command: ({ command }) =>
      geminiCommands(text(command)).flatMap((line) => shell({ command: line })),
    read_file: ({ file_path, absolute_path }) => [read(file_path ?? absolute_path)],
    read_many_files: readMany,
    list_directory: ({ dir_path, path }) => list(dir_path ?? path),
    glob: ({ dir_path, path, pattern }) => list(dir_path ?? path, pattern),
    grep_search: geminiSearch,
    search_file_content: geminiSearch,
    write_file: write,
    replace: (input) => edit(input['file_path'], [input]),
    ...harmless('write_todos ask_user enter_plan_mode exit_plan_mode get_internal_docs'),
    ...harmless('update_topic complete_task tracker_create_task tracker_update_task tracker_get_task'),
    ...harmless('tracker_list_tasks tracker_add_dependency tracker_visualize'),
    ...harmless('list_background_processes read_background_output'),
  },
};
