import { existsSync, realpathSync } from 'node:fs';
import type { Core } from '../../actors/core.ts';
import { AGENT, OWNER } from '../../actors/standing.ts';
import { judgeCall, placed } from '../../harness/elsewhere.ts';
import { authorizeToolCall } from '../../harness/gate.ts';
import { judgeWithSweeps } from '../../harness/judge.ts';
import type { Judgement, Surroundings } from '../../harness/judgement.ts';
import { surroundingsOf } from '../../harness/surroundings.ts';
import { checkedWorkspace, realFolder } from '../../harness/workspaces.ts';
import type { Output } from '../../protocol/catalog/catalog.ts';
import type { HARNESS_METHODS } from '../../protocol/catalog/harness.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { SECOND } from '../../protocol/time.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import type { Caller, Handlers } from '../call.ts';

const askerFor = ({ id }: Caller): string => (id === OWNER ? AGENT : id);

async function check(
  core: Core,
  caller: Caller,
  action: ToolAction,
  cwd: string,
): Promise<Output<'check.command'>> {
  const asker = askerFor(caller);
  const judgeHere = (surroundings: Surroundings): Promise<Judgement> =>
    judgeWithSweeps([action], { ...surroundings, workspace: surroundings.workspace ?? surroundings.cwd });
  const { verdict, rules, reasons } = caller.isRemote
    ? await judgeCall(core, asker, placed({ agent: asker, cwd, actions: [action] }, caller))
    : await judgeHere(surroundingsOf(core, asker, realFolder(cwd)));
  return { decision: verdict, rules, reasons };
}

export const harnessHandlers: Handlers<typeof HARNESS_METHODS> = {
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
    authorizeToolCall(core, askerFor(caller), placed(call, caller), {
      until: Date.now() + waitSeconds * SECOND,
      signal: caller.signal,
    }),

  'check.command': (core, { text, cwd }, caller) => check(core, caller, { type: 'command', text }, cwd),
  'check.read': (core, { file, cwd }, caller) => check(core, caller, { type: 'read', path: file }, cwd),
  'check.write': (core, { file, cwd }, caller) => check(core, caller, { type: 'write', path: file }, cwd),
};
