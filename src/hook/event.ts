import { resolve } from 'node:path';
import type { ToolCall } from '../protocol/tool-calls.ts';
import { BUILT_IN_TOOLS, text, type Fields } from './built-in-tools.ts';
import type { HostName } from './hosts.ts';

/** The node decides these when they reach it. */
function isNunciosTool(name: string, event: Fields): boolean {
  const server = (event['mcp_context'] as Fields | undefined)?.['server_name'];
  return server === undefined ? /^mcp__nuncio__[a-z]+(_[a-z]+)*$/i.test(name) : server === 'nuncio';
}

/** The call that an agent's event describes, or nothing if it needs no decision. A malformed event throws. */
export function toolCallIn(host: HostName, event: Fields): ToolCall | undefined {
  const name = text(event['tool_name']);
  const input = (event['tool_input'] ?? {}) as Fields;
  if (isNunciosTool(name, event)) return undefined;
  // An MCP server may give its tool the name of a built-in one.
  const isBuiltIn = !event['mcp_context'] && Object.hasOwn(BUILT_IN_TOOLS[host], name);
  const actions = isBuiltIn ? BUILT_IN_TOOLS[host][name]!(input) : undefined;
  if (actions?.length === 0) return undefined;
  const cwd = text(event['cwd'] ?? process.cwd());
  if (!actions) return { agent: host, cwd, actions: [{ type: 'tool', name, input }] };
  const elsewhere =
    name === 'run_shell_command' ? (input['dir_path'] ?? input['directory']) : input['workdir'];
  if (!elsewhere || host === 'claude') return { agent: host, cwd, actions };
  const folder = resolve(cwd, text(elsewhere));
  return { agent: host, cwd: folder, actions: [...actions, { type: 'read', path: folder }] };
}
