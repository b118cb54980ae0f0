// The hook loads this before every tool call, so it stays clear of zod.
import { TOOL_CALL_LIMITS } from './limits.ts';
import type { ToolAction, ToolCall } from './tool-calls.ts';

const { bytes, actions, editsPerFile, commandCharacters } = TOOL_CALL_LIMITS;

function excessOfAction(action: ToolAction): string | undefined {
  if (action.type === 'command' && action.text.length > commandCharacters)
    return `A command may have ${commandCharacters} characters. Write long text to a file with your file tool, and name that file in the command.`;
  if (action.type === 'write' && (action.edits?.length ?? 0) > editsPerFile)
    return `A call may make ${editsPerFile} edits to a file. Make them in several calls.`;
  return undefined;
}

/** The limit that a call passes, and what the agent can do instead. */
export function excessOf(call: ToolCall): string | undefined {
  if (call.actions.length > actions) return `A call may touch ${actions} files. Split it into several calls.`;
  const excess = call.actions.map(excessOfAction).find(Boolean);
  if (excess) return excess;
  let size = 0;
  // Piece by piece, since one text can stand in many actions.
  for (const piece of [{ ...call, actions: [] }, ...call.actions]) {
    size += new TextEncoder().encode(JSON.stringify(piece)).length;
    if (size > bytes)
      return `A call may hold ${bytes / 1e6} MB, old and new text together. Send it in smaller pieces, or run a script that makes the change.`;
  }
  return undefined;
}
