import { parse } from '../protocol/parse.ts';
import { REQUEST_INTENTS } from '../protocol/wire.ts';
import { newId } from '../system/random-id.ts';
import type { Outcome } from './attempt.ts';
import type { Core } from './core.ts';

/** Calls one of this node's tools for a local asker, through the Bond Engine and the exit gate. */
export async function runTool(
  core: Core,
  asker: string,
  name: string,
  input: unknown,
  request = newId(8),
): Promise<Outcome & { request: string }> {
  const body = parse(REQUEST_INTENTS['task.submit'], { request, tool: name, input }, 'invalid-input');
  const outcome = await core.conversations.serve({ asker }, { intent: 'task.submit', body });
  return { ...outcome, request: outcome.card ?? body.request };
}
