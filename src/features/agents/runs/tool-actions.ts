import { resolve } from 'node:path';
import type { ToolCallUpdate, PermissionOption, RequestPermissionResponse } from '@agentclientprotocol/sdk';
import { join } from 'shlex';
import { agentOfRun } from '../../../gate/principal.ts';
import { asNuncioError } from '../../../protocol/errors.ts';
import { parse } from '../../../protocol/parse.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { excessOf } from '../../../protocol/tool-call-excess.ts';
import { type ToolAction, type ToolCall, toolCall, type ToolVerdict } from '../../../protocol/tool-calls.ts';
import type { Run } from '../../../store/runs.ts';
import { geminiCommands, inEverySpelling } from '../../../system/path-spellings.ts';
import { type AgentNeeds, asSeenBy } from '../surroundings.ts';
import { authorizeToolCall } from '../tool-calls.ts';

const COMMAND_KEYS = ['command', 'cmd', 'commands', 'script', 'argv'];
const FOLDER_KEYS = ['cwd', 'workdir', 'directory', 'dir_path'];
const PATH_KEYS = ['file_path', 'filePath', 'filepath', 'absolute_path', 'notebook_path', 'path', 'paths'];
/** These change what a command does, and are not in its text. */
const UNREAD_KEYS = ['env', 'args', 'shell', 'stdin'];

const isText = (value: unknown): value is string => typeof value === 'string' && value !== '';

function valuesAt({ rawInput }: ToolCallUpdate, keys: string[]): unknown[] {
  return keys.map((key) => (rawInput as Record<string, unknown> | undefined)?.[key]).filter(Boolean);
}

function commandIn(value: unknown): string | undefined {
  if (isText(value)) return value;
  return Array.isArray(value) && value.length > 0 && value.every(isText) ? join(value) : undefined;
}

/** What the agent has said of its latest tool calls, since a permission request may carry only an id. */
export class AnnouncedCalls {
  readonly #calls = new Map<string, ToolCallUpdate>();

  /** Later fields replace earlier ones, except that a call cannot stop being a command. */
  merge(update: ToolCallUpdate): ToolCallUpdate {
    const id = update.toolCallId;
    const known = this.#calls.get(id) ?? { toolCallId: id };
    const given = Object.entries(update).filter(([, value]) => value !== null && value !== undefined);
    const call: ToolCallUpdate = { ...known, ...Object.fromEntries(given), rawOutput: undefined };
    if (known.kind === 'execute') call.kind = 'execute';
    if (valuesAt(known, COMMAND_KEYS).length > 0 && valuesAt(call, COMMAND_KEYS).length === 0)
      call.rawInput = Object.assign({}, known.rawInput, call.rawInput);
    this.#calls.delete(id);
    if (call.status !== 'completed' && call.status !== 'failed') this.#calls.set(id, call);
    if (this.#calls.size > RUN_LIMITS.rememberedCalls) this.#calls.delete(this.#calls.keys().next().value!);
    return call;
  }
}

function writesShownIn(call: ToolCallUpdate): (ToolAction & { type: 'write' })[] {
  // A diff may show one replacement where the input asks for all.
  const [everywhere] =
    valuesAt(call, ['replace_all', 'replaceAll', 'allow_multiple']).length > 0
      ? valuesAt(call, ['old_string', 'oldString'])
      : [];
  return (call.content ?? [])
    .filter((each) => each.type === 'diff')
    .map(({ path, oldText, newText }) => ({
      type: 'write',
      path,
      ...(oldText
        ? {
            edits: [{ before: oldText, after: newText, ...(oldText === everywhere && { everywhere: true }) }],
          }
        : { content: newText }),
    }));
}

function toolNameOf({ _meta }: ToolCallUpdate): unknown {
  return _meta?.['toolName'] ?? (_meta?.['claudeCode'] as { toolName?: unknown } | undefined)?.toolName;
}

/** Claude Code's adapter gives `Monitor` no kind, though it runs a command. */
function withItsKind(call: ToolCallUpdate): ToolCallUpdate {
  const isMonitor = toolNameOf(call) === 'Monitor' && valuesAt(call, ['ws']).length === 0;
  return isMonitor ? { ...call, kind: 'execute' } : call;
}

function asUnknownTool(call: ToolCallUpdate): ToolAction {
  const name = [call._meta?.['toolName'], call.title, call.kind].find(isText) ?? 'unnamed';
  return { type: 'tool', name: name.slice(0, 200), input: call.rawInput };
}

const GEMINI_EXPLANATION =
  /^\[(?:in|current working directory) ([^\]]+)\](?: \([^\]]*\))?(?: \[background\])?$/;

/** Gemini CLI sends no input with a command: the title is the command, and a text names its folder. */
function withGeminisInput(call: ToolCallUpdate): ToolCallUpdate {
  const [only, ...others] = call.content ?? [];
  const text = only?.type === 'content' && only.content.type === 'text' ? only.content.text : '';
  const cwd = GEMINI_EXPLANATION.exec(text)?.[1];
  const isGeminis = call.kind === 'execute' && !call.rawInput && others.length === 0 && cwd;
  return isGeminis ? { ...call, rawInput: { command: call.title, cwd } } : call;
}

/** All that a call shows signs of doing. Its kind is the agent's claim, so it can only add to that. */
export function readToolCall(announced: ToolCallUpdate, workspace: string): Omit<ToolCall, 'agent'> {
  const call = withGeminisInput(withItsKind(announced));
  const given = valuesAt(call, COMMAND_KEYS).map(commandIn);
  const commands = announced.rawInput ? given : given.filter(isText).flatMap(geminiCommands);
  const folders = valuesAt(call, FOLDER_KEYS).filter(isText);
  const isCommand = call.kind === 'execute' || commands.length > 0;
  const cwd = resolve(workspace, (isCommand && folders[0]) || '.');
  const writes = writesShownIn(call);
  const named = [...(call.locations ?? []).map(({ path }) => path), ...valuesAt(call, PATH_KEYS).flat()];
  const paths = [...new Set([...named, ...(isCommand ? [] : folders)].filter(isText))];
  const unshown = paths.filter((path) => !writes.some((write) => write.path === path));
  const isWrite = call.kind === 'edit' || call.kind === 'delete' || call.kind === 'move';
  const read = (path: string): ToolAction => ({
    type: 'read',
    path,
    ...((call.kind === 'search' || call.kind === 'read') && { search: {} }),
  });
  const actions: ToolAction[] = [
    ...commands.filter(isText).map((text) => ({ type: 'command' as const, text })),
    ...writes,
    ...unshown.map((path): ToolAction => (isWrite ? { type: 'write', path } : read(path))),
  ];
  if (call.kind === 'search' && actions.length === 0) actions.push(read(cwd));

  const isPlainCommand =
    call.kind === 'execute' &&
    commands.length > 0 &&
    commands.every(isText) &&
    new Set(folders).size <= 1 &&
    valuesAt(call, UNREAD_KEYS).length === 0;
  const isFileCall = call.kind === 'read' || call.kind === 'search' || call.kind === 'edit';
  const isUnderstood = isCommand ? isPlainCommand : isFileCall && actions.length > 0;
  const spelt = actions.flatMap((action) => inEverySpelling(action, cwd));
  return { cwd, actions: isUnderstood ? spelt : [...spelt, asUnknownTool(call)] };
}

/** Whatever goes wrong on the way to a verdict is a refusal. */
export async function judgeCall(
  core: AgentNeeds,
  run: Run,
  announced: ToolCallUpdate,
  signal: AbortSignal,
): Promise<ToolVerdict> {
  try {
    const who = agentOfRun(run.id);
    const read = { agent: run.agent, ...asSeenBy(core, who, () => readToolCall(announced, run.workspace)) };
    const excess = excessOf(read);
    if (excess) return { decision: 'deny', reason: excess };
    const call = parse(toolCall, read, 'invalid-input');
    const until = Date.now() + RUN_LIMITS.permissionMs;
    const verdict = await authorizeToolCall(core, who, call, { until, signal });
    if (verdict.decision !== 'pending') return verdict;
    const card = core.approvals.get(verdict.card!);
    if (card?.state === 'pending') core.approvals.withdraw(card, 'The agent no longer waits for it.');
    return { decision: 'deny', reason: 'The owner did not answer in time.' };
  } catch (error) {
    return { decision: 'deny', reason: asNuncioError(error).message };
  }
}

/** An agent's own "always" would keep later calls from the Bond Engine, so it is never chosen. */
export function choose(options: PermissionOption[], isAllowed: boolean): RequestPermissionResponse {
  const isUnambiguous = ({ optionId }: PermissionOption): boolean =>
    options.filter((other) => other.optionId === optionId).length === 1;
  const once = (kind: PermissionOption['kind']): PermissionOption | undefined => {
    const first = options.find((option) => option.kind === kind);
    return first && isUnambiguous(first) ? first : undefined;
  };
  const option = (isAllowed ? once('allow_once') : undefined) ?? once('reject_once');
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
