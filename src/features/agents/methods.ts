import { existsSync, realpathSync } from 'node:fs';
import { split } from 'shlex';
import type { Handlers, Caller } from '../../gate/call.ts';
import type { Parts } from '../../gate/parts.ts';
import { AGENT, type Principal } from '../../gate/principal.ts';
import type { AGENT_METHODS, ListedAgent, SETUP_METHODS } from '../../protocol/catalog/agents.ts';
import type { Input, Output } from '../../protocol/catalog/catalog.ts';
import type { TOOL_CALL_METHODS } from '../../protocol/catalog/tool-calls.ts';
import { NuncioError, invalidInput } from '../../protocol/errors.ts';
import { STARTER_RULES } from '../../protocol/starter-rules.ts';
import { SECOND } from '../../protocol/time.ts';
import type { ToolAction } from '../../protocol/tool-calls.ts';
import { secretsOf } from '../../store/secrets.ts';
import { removeHookFrom } from '../../system/agent-settings/settings-file.ts';
import { unlessFailing } from '../../system/unless-failing.ts';
import { sharedPartOf, tellDevices } from '../peers/devices.ts';
import type { Peering } from '../peers/parts.ts';
import { draftRule } from '../review/rules.ts';
import { agentNamed, agentNames, credentialHostOf, credentialName, isPreset } from './presets.ts';
import { checkedHost, checkedHostPattern } from './sandbox/hosts.ts';
import { checkedMount } from './sandbox/program.ts';
import { type AgentNeeds, placed } from './surroundings.ts';
import { authorizeToolCall, toolCall } from './tool-calls.ts';
import { checkedWorkspace, realFolder } from './workspaces.ts';

const isCredentialSet = async ({ home }: AgentNeeds, name: string): Promise<boolean> =>
  (await secretsOf(home).get(credentialName(name))) !== undefined;

function listed(core: AgentNeeds, name: string, hasCredential: boolean): ListedAgent {
  const agent = agentNamed(core, name);
  const { command, hosts, env, mounts, credentialVariable = null, credentialIn = 'proxy' } = agent;
  const variables = Object.keys(env);
  return {
    name,
    isPreset: isPreset(name),
    command,
    hosts,
    variables,
    mounts,
    credentialVariable,
    credentialHost: credentialHostOf(agent) ?? null,
    credentialIn,
    hasCredential,
  };
}

function wordsOf(command: string): string[] {
  const words = unlessFailing(() => split(command));
  if (!words) throw invalidInput('command: a quote is not closed');
  if (/^(\/|[^/]+$)/.test(words[0] ?? '')) return words;
  throw invalidInput('command: must start with a name on PATH or an absolute path');
}

function variable(assignment: string): [string, string] {
  const sign = assignment.indexOf('=');
  return [assignment.slice(0, sign), assignment.slice(sign + 1)];
}

export function checkedVariables(
  core: AgentNeeds,
  { name, env = [], credentialVariable }: Input<'agents.add'>,
): Record<string, string> {
  const variables = Object.fromEntries(env.map(variable));
  const isKnown = agentNames(core).includes(name);
  const secret = credentialVariable ?? (isKnown ? agentNamed(core, name).credentialVariable : undefined);
  if (!secret || !Object.hasOwn(variables, secret)) return variables;
  const hint = `Store it with "nuncio agents credential ${name}".`;
  throw invalidInput(`env: ${secret} is a credential, and these variables keep no secret`, hint);
}

export const agentHandlers: Handlers<AgentNeeds, typeof AGENT_METHODS> = {
  'agents.list': async (core) => ({
    agents: await Promise.all(
      agentNames(core).map(async (name) => listed(core, name, await isCredentialSet(core, name))),
    ),
  }),

  async 'agents.add'(
    core,
    { name, command, host, env, unset = [], credentialVariable, credentialHost, credentialIn, mount },
  ) {
    const hasCredential = await isCredentialSet(core, name);
    return () => {
      if (!command && !agentNames(core).includes(name))
        throw invalidInput(`${name} is new, so it needs a command.`, 'Give it --command.');
      const variables = checkedVariables(core, { name, env, credentialVariable });
      const all = new Map(Object.entries(core.store.facts.get('agents') ?? {}));
      const before = { ...all.get(name) };
      if (credentialHost === '') delete before.credentialHost;
      const kept = Object.entries(before.env ?? {}).filter(([each]) => !unset.includes(each));
      all.set(name, {
        ...before,
        ...(command && { command: wordsOf(command) }),
        ...(host && { hosts: host.map(checkedHostPattern) }),
        ...(mount && { mounts: mount.map((folder) => checkedMount(core, folder)) }),
        ...(credentialVariable && { credentialVariable }),
        ...(credentialHost && { credentialHost: checkedHost(credentialHost) }),
        ...(credentialIn && { credentialIn }),
        env: { ...Object.fromEntries(kept), ...variables },
      });
      core.store.facts.set('agents', Object.fromEntries(all));
      return listed(core, name, hasCredential);
    };
  },

  async 'agents.remove'(core, { name }) {
    agentNamed(core, name);
    await secretsOf(core.home).remove(credentialName(name));
    return () => {
      const { [name]: _removed, ...others } = core.store.facts.get('agents') ?? {};
      core.store.facts.set('agents', others);
      return { name, isPreset: isPreset(name) };
    };
  },

  async 'agents.credential'(core, { name, credential }) {
    if (!agentNamed(core, name).credentialVariable) {
      const hint = `Name one: nuncio agents add ${name} --credential-variable VARIABLE`;
      throw invalidInput(`${name} has no variable for a credential.`, hint);
    }
    await secretsOf(core.home).set(credentialName(name), credential);
    return listed(core, name, true);
  },

  async 'agents.forget'(core, { name }) {
    const forgotten = listed(core, name, false);
    await secretsOf(core.home).remove(credentialName(name));
    return forgotten;
  },
};

export const setupHandlers: Handlers<Peering, typeof SETUP_METHODS> = {
  'setup.undo': async (_core, { agent, file }) => ({ removed: removeHookFrom(file, agent) }),

  'setup.rules'(core, _input, caller) {
    const lasting = core.store.rules
      .current()
      .filter(
        ({ effect, subject, expires, reach }) =>
          effect === 'allow' && subject === AGENT.id && expires === null && !reach,
      );
    const missing = STARTER_RULES.filter(
      ({ kind, pattern }) => !lasting.some((rule) => rule.kind === kind && rule.pattern === pattern),
    );
    for (const starter of missing) {
      const rule = draftRule(core, { effect: 'allow', ...starter });
      tellDevices(core, { type: 'add-rule', rule: sharedPartOf(rule) }, caller.onBehalfOf);
      core.store.rules.add(rule, caller.id);
    }
    return { added: missing.length };
  },
};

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
    {
      agent: who.id,
      cwd: caller.isRemote || core.store.runs.of(who.id) ? folder : realFolder(folder),
      actions: [action],
    },
    caller,
  );
  const { decision, result } = await core.gate.explain(who, toolCall(core), { call, isWorkspace: true });
  return { decision: decision.verdict, rules: decision.rules, reasons: result.reasons };
}

const workspaceView = ({ store }: Needs, path: string): Output<'workspaces.add'> => ({
  path,
  guard: store.facts.get('sandboxGuarded')?.includes(path) ? 'sandbox' : 'cards',
});

function setGuard({ store: { facts } }: Needs, path: string, guard: 'cards' | 'sandbox'): void {
  const others = (facts.get('sandboxGuarded') ?? []).filter((each) => each !== path);
  facts.set('sandboxGuarded', guard === 'sandbox' ? [...others, path] : others);
}

export const toolCallHandlers: Handlers<Needs, typeof TOOL_CALL_METHODS> = {
  'workspaces.add'(core, given) {
    const path = checkedWorkspace(core, given.path);
    core.store.workspaces.add(path);
    if (given.guard) setGuard(core, path, given.guard);
    return workspaceView(core, path);
  },

  'workspaces.list': (core) => ({
    workspaces: core.store.workspaces.all().map((path) => workspaceView(core, path)),
  }),

  'workspaces.remove'(core, given) {
    const path = existsSync(given.path) ? realpathSync(given.path) : given.path;
    if (!core.store.workspaces.remove(path))
      throw new NuncioError(
        'not-found',
        `${path} is not a workspace.`,
        '"nuncio workspaces list" lists them.',
      );
    setGuard(core, path, 'cards');
    setImmediate(() => core.events.emit('workspace-removed', path));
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
