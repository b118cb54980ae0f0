import { resolve } from 'node:path';
import type { HostName } from '../../protocol/hook-hosts.ts';
import type { ToolAction, ToolCall } from '../../protocol/tool-calls.ts';
import { markedAsAllowed } from '../../system/agent-settings/gemini-policy.ts';
import {
  fileMeantBy,
  GEMINI_CORRECTIONS,
  inEverySpelling,
  withoutMention,
} from '../../system/path-spellings.ts';
import { BUILT_IN_TOOLS, signsIn } from './built-in-tools.ts';
import { pathIn, text, Unjudgeable, type Fields } from './tool-input.ts';

/** These take a call out of the agent's own sandbox, which a rule for its command says nothing of. */
const WIDENING_KEYS = ['dangerouslyDisableSandbox', 'allowed_domains', 'additional_permissions'];

const isGiven = (value: unknown): boolean => (Array.isArray(value) ? value.length > 0 : Boolean(value));

const inputOf = (event: Fields): Fields => (event['tool_input'] ?? {}) as Fields;
const folderOf = (event: Fields): string => text(event['cwd'] ?? process.cwd());

/** The node decides these when they reach it. */
function isNunciosTool(name: string, event: Fields): boolean {
  const server = (event['mcp_context'] as Fields | undefined)?.['server_name'];
  return server === undefined ? /^mcp__nuncio__[a-z]+(_[a-z]+)*$/i.test(name) : server === 'nuncio';
}

/**
 * Gemini CLI looks for a relative path in folders that its event does not name, such as the one open in an editor.
 * So the hook settles which file is meant, and hands that back with its answer.
 */
export function settledInput(host: HostName, event: Fields): Fields | undefined {
  const { file_path, old_string } = inputOf(event);
  const isFileTool = ['read_file', 'write_file', 'replace'].includes(text(event['tool_name']));
  if (host !== 'gemini' || event['mcp_context'] || !isFileTool || !file_path) return undefined;
  if (/^(\/|file:\/\/)/.test(text(file_path))) return undefined;
  const cwd = folderOf(event);
  const given = withoutMention(pathIn(file_path).replaceAll('\0', ''), cwd);
  const path = old_string ? fileMeantBy(given, cwd) : given;
  if (!path) throw new Unjudgeable(`It is not clear which file ${given} is. Give its whole path.`);
  return { ...inputOf(event), file_path: resolve(cwd, path) };
}

/** What the agent's tool is to get once the call is allowed, if not what it gave. */
export function allowedInput(host: HostName, event: Fields, settled: Fields | undefined): object | undefined {
  if (host !== 'gemini' || event['mcp_context']) return undefined;
  return markedAsAllowed(text(event['tool_name']), settled ?? inputOf(event)) ?? settled;
}

/** The call that an agent's event describes, or nothing if it needs no decision. A malformed event throws. */
export function toolCallIn(
  host: HostName,
  event: Fields,
  settled = settledInput(host, event),
): ToolCall | undefined {
  const name = text(event['tool_name']);
  const input = settled ?? inputOf(event);
  if (isNunciosTool(name, event)) return undefined;
  const start = folderOf(event);
  const unknown: ToolAction = { type: 'tool', name, input };
  // An MCP server may give its tool the name of a built-in one.
  if (event['mcp_context'] || name.startsWith('mcp__'))
    return { agent: host, cwd: start, actions: [unknown] };

  const elsewhere =
    name === 'run_shell_command' ? (input['dir_path'] ?? input['directory']) : input['workdir'];
  const cwd = elsewhere && host !== 'claude' ? resolve(start, text(elsewhere)) : start;
  const known = Object.hasOwn(BUILT_IN_TOOLS[host], name)
    ? BUILT_IN_TOOLS[host][name]!(input, cwd)
    : undefined;
  if (known?.length === 0) return undefined;
  const actions = known ?? signsIn(input);
  if (cwd !== start) actions.push({ type: 'read', path: cwd });
  if (!known || WIDENING_KEYS.some((key) => isGiven(input[key]))) actions.push(unknown);
  const corrections = host === 'gemini' ? GEMINI_CORRECTIONS : undefined;
  return {
    agent: host,
    cwd,
    actions: actions.flatMap((action) => inEverySpelling(action, cwd, corrections)),
  };
}
