import { homedir } from 'node:os';
import type { Caller } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import type { Principal } from '../../gate/principal.ts';
import { rulesFor } from '../../gate/standing.ts';
import type { ToolAction, ToolCall } from '../../protocol/tool-calls.ts';
import type { Run } from '../../store/runs.ts';
import { isBeneath, realPath, seeing } from '../../system/real-path.ts';
import { judge, judgeWithSweeps } from './judge.ts';
import { noteMade } from './own-files.ts';
import { type Judgement, type MadeFiles, type Surroundings, ASK } from './parts.ts';
import { standInOf } from './runs/copies.ts';
import { forbiddenFolders } from './workspaces.ts';

export type AgentNeeds = Pick<Parts, 'home' | 'store' | 'documents' | 'gate' | 'approvals'>;

const UNSEEN =
  "The node cannot see the agent's files, so it cannot tell what this reaches or would overwrite.";

export const asSeenBy = <Result>({ home, store }: AgentNeeds, who: Principal, work: () => Result): Result =>
  seeing(standInOf(home, store.runs.of(who.id)), work);

/** The innermost workspace decides. Behind a trigger there is an outsider's text, so that needs the owner's word too. */
function guardOf({ store }: AgentNeeds, { workspace, triggerName }: Run): Surroundings['guard'] {
  const innermost = store.workspaces.all().findLast((path) => isBeneath(path, workspace)) ?? '';
  const trigger = triggerName === null ? undefined : store.triggers.get(triggerName);
  // An agent may edit a trigger, which makes it a draft.
  const isChosen =
    triggerName === null || (trigger?.state === 'active' && trigger.definition.guard === 'sandbox');
  return isChosen && store.facts.get('sandboxGuarded')?.includes(innermost) ? 'sandbox' : 'cards';
}

function ownPorts({ store: { facts, settings } }: AgentNeeds): number[] {
  const addresses = [
    settings.get('console.listen'),
    facts.get('webhookUrl'),
    facts.get('guestUrl'),
    ...(facts.get('listening') ?? []),
  ];
  const ports = addresses.map((address) => Number(/(?::|\/tcp\/)(\d+)(\/[^:]*)?$/.exec(address ?? '')?.[1]));
  return [...ports, facts.get('consolePort') ?? 0];
}

const MOST_MAKERS = 100;

/** By caller and workspace. A restart forgets them, which only makes more calls ask. */
const madeFiles = new Map<string, MadeFiles>();

const makerOf = (who: Principal, workspace: string | undefined): string => `${who.id} ${workspace}`;

export function noteAllowed(core: AgentNeeds, who: Principal, call: ToolCall, { writes }: Judgement): void {
  if (call.elsewhere || writes.length === 0) return;
  asSeenBy(core, who, () => {
    const surroundings = surroundingsOf(core, who, call.cwd);
    const made: MadeFiles = surroundings.made ?? new Map();
    noteMade(made, writes, call.actions, surroundings);
    madeFiles.set(makerOf(who, surroundings.workspace), made);
    if (madeFiles.size > MOST_MAKERS) madeFiles.delete(madeFiles.keys().next().value!);
  });
}

/** A run's workspace is the one that it was started in, whatever folder it claims to be in. */
export function surroundingsOf(
  core: AgentNeeds,
  who: Principal,
  folder: string,
  isWorkspace = false,
): Surroundings {
  const { runs, workspaces } = core.store;
  const cwd = realPath(folder) ?? folder;
  const run = runs.of(who.id);
  const workspace = run?.workspace ?? workspaces.holding(cwd) ?? (isWorkspace ? cwd : undefined);
  return {
    cwd,
    workspace,
    workspaces: workspaces.all(),
    userHome: homedir(),
    forbidden: forbiddenFolders(core),
    ownPorts: ownPorts(core),
    made: madeFiles.get(makerOf(who, workspace)),
    guard: run && guardOf(core, run),
    rules: rulesFor(core.store, who),
  };
}

/** The connection decides whether a call is from elsewhere, not what the call says. */
export function placed({ elsewhere, ...call }: ToolCall, { isRemote }: Caller): ToolCall {
  return isRemote ? { ...call, elsewhere: elsewhere ?? { userHome: homedir() } } : call;
}

const mayNameFiles = (action: ToolAction): boolean =>
  action.type !== 'tool' || JSON.stringify(action.input ?? '').includes('/');

/** On another machine any path may lead into the vault's own folder, so no rule or workspace allows one. */
export function judgeNamed(
  core: AgentNeeds,
  who: Principal,
  { actions, cwd, elsewhere }: ToolCall,
): Judgement {
  const judgement = asSeenBy(core, who, () =>
    judge(actions, { ...surroundingsOf(core, who, cwd), ...elsewhere }),
  );
  if (!elsewhere || judgement.verdict === 'deny' || !actions.some(mayNameFiles)) return judgement;
  return {
    ...judgement,
    verdict: ASK,
    rules: ['limit:unseen-files'],
    reasons: [...judgement.reasons, UNSEEN],
    always: [],
  };
}

export async function judgeWhole(
  core: AgentNeeds,
  who: Principal,
  call: ToolCall,
  isWorkspace?: boolean,
): Promise<Judgement> {
  if (call.elsewhere) return judgeNamed(core, who, call);
  const places = { home: core.home, vault: core.documents.root };
  return asSeenBy(core, who, () =>
    judgeWithSweeps(call.actions, surroundingsOf(core, who, call.cwd, isWorkspace), places),
  );
}
