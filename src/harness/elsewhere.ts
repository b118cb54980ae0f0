import { homedir } from 'node:os';
import type { Core } from '../actors/core.ts';
import type { Caller } from '../control/call.ts';
import type { ToolAction, ToolCall } from '../protocol/tool-calls.ts';
import { judge, judgeWithSweeps } from './judge.ts';
import type { Judgement } from './judgement.ts';
import { ASK } from './parts.ts';
import { surroundingsOf } from './surroundings.ts';

const UNSEEN =
  "The node cannot see the agent's files, so it cannot tell what this reaches or would overwrite.";

/** The connection decides whether a call is from elsewhere, not what the call says. */
export function placed({ elsewhere, ...call }: ToolCall, { isRemote }: Caller): ToolCall {
  return isRemote ? { ...call, elsewhere: elsewhere ?? { userHome: homedir() } } : call;
}

const mayNameFiles = (action: ToolAction): boolean =>
  action.type !== 'tool' || JSON.stringify(action.input ?? '').includes('/');

/** On another machine any path may lead into the vault's own folder, so no rule or workspace allows one. */
export function judgeNamed(core: Core, asker: string, { actions, cwd, elsewhere }: ToolCall): Judgement {
  const judgement = judge(actions, { ...surroundingsOf(core, asker, cwd), ...elsewhere });
  if (!elsewhere || judgement.verdict === 'deny' || !actions.some(mayNameFiles)) return judgement;
  const reasons = [...judgement.reasons, UNSEEN];
  return { ...judgement, verdict: ASK, rules: ['limit:unseen-files'], reasons, always: [] };
}

export async function judgeCall(core: Core, asker: string, call: ToolCall): Promise<Judgement> {
  if (call.elsewhere) return judgeNamed(core, asker, call);
  return judgeWithSweeps(call.actions, surroundingsOf(core, asker, call.cwd));
}
