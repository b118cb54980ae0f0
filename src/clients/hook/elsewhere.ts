import { homedir } from 'node:os';
import { resolve } from 'node:path';
import type { ToolAction, ToolCall } from '../../protocol/tool-calls.ts';
import { from, realPath, withHome } from '../../system/real-path.ts';

/** For a node that cannot see these files: what `~` stands for, and where each file's links lead. */
export function withLinksFollowed(call: ToolCall): ToolCall {
  const userHome = homedir();
  const actions = call.actions.flatMap((action): ToolAction[] => {
    if (!('path' in action)) return [action];
    const path = from(call.cwd, withHome(action.path, userHome));
    const real = realPath(path);
    return real === undefined || real === resolve(path) ? [action] : [action, { ...action, path: real }];
  });
  return { ...call, actions, elsewhere: { userHome } };
}
