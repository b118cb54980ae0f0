import type { ToolAction } from '../protocol/tool-calls.ts';
import type { HostName } from './hosts.ts';
import { lonePatchIn, writesIn } from './patch.ts';

export type Fields = Record<string, unknown>;

/** What a tool would do. No actions: it is harmless. Nothing: it is judged as an unknown tool. */
type Reader = (input: Fields) => ToolAction[] | undefined;

export function text(value: unknown): string {
  if (typeof value !== 'string') throw new Error('the event lacks a field that its tool needs');
  return value;
}

/** The agents expand a leading tilde themselves. */
const pathIn = (value: unknown): string =>
  text(value).replace(/^~(?=\/|$)/, () => process.getBuiltinModule('node:os').homedir());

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

const edit = (path: unknown, edits: Fields[]): ToolAction[] => [
  {
    type: 'write',
    path: pathIn(path),
    edits: edits.map(({ old_string, new_string }) => ({ before: text(old_string), after: text(new_string) })),
  },
];

function shell({ command }: Fields): ToolAction[] {
  const line = text(command);
  const writes = /\bapply_?patch\b/.test(line) ? (lonePatchIn(line) ?? writesIn(line)) : [];
  return [{ type: 'command', text: line }, ...writes];
}

/** Codex applies a lone patch itself, so no program runs. */
function codexShell({ command, cmd }: Fields): ToolAction[] {
  const line = Array.isArray(command) ? command.map(text).map(shellWord).join(' ') : text(command ?? cmd);
  return lonePatchIn(line) ?? shell({ command: line });
}

const shellWord = (word: string): string => `'${word.replaceAll("'", String.raw`'\''`)}'`;

function applyPatch({ command }: Fields): ToolAction[] | undefined {
  const writes = writesIn(text(command));
  return writes.length > 0 ? writes : undefined;
}

/** Which files a wildcard would bring in is not known here. */
function readMany({ include, paths }: Fields): ToolAction[] | undefined {
  const named = [include ?? [], paths ?? []].flat().map(text);
  return named.length === 0 || named.some((path) => /[*?{[(]/.test(path))
    ? undefined
    : named.flatMap((path) => search(path, {}));
}

const harmless = (names: string): Record<string, Reader> =>
  Object.fromEntries(names.split(' ').map((name) => [name, () => []]));

export const BUILT_IN_TOOLS: Record<HostName, Record<string, Reader>> = {
  claude: {
    Bash: shell,
    Read: ({ file_path }) => [read(file_path)],
    NotebookRead: ({ notebook_path }) => [read(notebook_path)],
    LS: ({ path }) => list(path),
    Glob: ({ path, pattern }) => list(path, pattern),
    Grep: claudeSearch,
    Write: write,
    Edit: (input) => edit(input['file_path'], [input]),
    MultiEdit: ({ file_path, edits }) => edit(file_path, edits as Fields[]),
    NotebookEdit: ({ notebook_path, new_source }) =>
      edit(notebook_path, [{ old_string: '', new_string: new_source ?? '' }]),
    apply_patch: applyPatch,
    ...harmless('TodoWrite TodoRead TaskCreate TaskUpdate TaskGet TaskList EnterPlanMode ExitPlanMode'),
    ...harmless('AskUserQuestion ToolSearch BashOutput TaskOutput KillShell TaskStop'),
    // A subagent's own calls come through the hook.
    ...harmless('Task Agent'),
  },
  codex: {
    Bash: codexShell,
    shell: codexShell,
    shell_command: codexShell,
    exec_command: codexShell,
    apply_patch: applyPatch,
    view_image: ({ path }) => [read(path)],
    read_file: ({ file_path }) => [read(file_path)],
    list_dir: ({ dir_path }) => list(dir_path),
    grep_files: ({ path, include }) =>
      search(path, { globs: include ? [text(include)] : [], skipsIgnored: true }),
    ...harmless('update_plan request_user_input tool_search'),
  },
  gemini: {
    run_shell_command: shell,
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
  },
};
