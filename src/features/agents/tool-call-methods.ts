import { existsSync, realpathSync } from 'node:fs';
import type { Caller, Handlers } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { AGENT, type Principal } from '../../gate/principal.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { TOOL_CALL_METHODS } from '../../protocol/catalog/tool-calls.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { type AgentNeeds, placed } from './surroundings.ts';
import { authorizeToolCall, toolCall } from './tool-calls.ts';
import { checkedWorkspace, realFolder } from './workspaces.ts';

type Needs = AgentNeeds & Pick<Parts, 'events'>;

/** The owner's own terminal may run an agent's hook. */
const agentBehind = (caller: Caller): Principal => (caller.kind === 'owner' ? AGENT : caller);

async function check(
  core: Needs,
  caller: Caller,
  action: ToolAction,
  folder: string,
): Promise<Output<'check.command'>> {
  const who = agentBehind(caller);
  const call = placed(
    { agent: who.id, cwd: caller.isRemote ? folder : realFolder(folder), actions: [action] },
    caller,
  );
  const { decision, result } = await core.gate.explain(who, toolCall(core), { call, isWorkspace: true });
  return { decision: decision.verdict, rules: decision.rules, reasons: result.reasons };
}

export const toolCallHandlers: Handlers<Needs, typeof TOOL_CALL_METHODS> = {
  'workspaces.add'(core, given) {
    const path = checkedWorkspace(core, given.path);
    core.store.workspaces.add(path);
    return { path };
  },

  'workspaces.list': ({ store }) => ({ workspaces: store.workspaces.all().map((path) => ({ path })) }),

  'workspaces.remove'({ store, events }, given) {
    const path = existsSync(given.path) ? realpathSync(given.path) : given.path;
    if (!store.workspaces.remove(path))
      throw new NuncioError(
        'not-found',
        `${path} is not a workspace.`,
        '"nuncio workspaces list" lists them.',
      );
    setImmediate(() => events.emit('workspace-removed', path));
    return {};
  },

  'toolcall.decide': (core, { waitSeconds, ...call }, caller) =>
    authorizeToolCall(core, agentBehind(caller), placed(call, caller), {
      until: Date.now() + waitSeconds * SECOND,
      signal: caller.signal,
    }),

  'check.command': (core, { text, cwd }, caller) => check(core, caller, { type: 'command', text }, cwd),
  'check.read': (core, { file, cwd }, caller) => check(core, caller, { type: 'read', path: file }, cwd),
  'check.write': (core, { file, cwd }, caller) => check(core, caller, { type: 'write', path: file }, cwd),
};
