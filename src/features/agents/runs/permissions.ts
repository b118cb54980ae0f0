import type { PermissionOption, RequestPermissionResponse, ToolCallUpdate } from '@agentclientprotocol/sdk';
import { agentOfRun } from '../../../gate/principal.ts';
import { asNuncioError } from '../../../protocol/errors.ts';
import { parse } from '../../../protocol/parse.ts';
import { RUN_LIMITS } from '../../../protocol/runs.ts';
import { toolCall, type ToolVerdict } from '../../../protocol/tool-calls.ts';
import type { Run } from '../../../store/runs.ts';
import type { AgentNeeds } from '../surroundings.ts';
import { authorizeToolCall } from '../tool-calls.ts';
import { readToolCall } from './tool-actions.ts';

/** Whatever goes wrong on the way to a verdict is a refusal. */
export async function judgeCall(
  core: AgentNeeds,
  run: Run,
  announced: ToolCallUpdate,
  signal: AbortSignal,
): Promise<ToolVerdict> {
  try {
    const call = parse(
      toolCall,
      { agent: run.agent, ...readToolCall(announced, run.workspace) },
      'invalid-input',
    );
    const until = Date.now() + RUN_LIMITS.permissionMs;
    const verdict = await authorizeToolCall(core, agentOfRun(run.id), call, { until, signal });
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
