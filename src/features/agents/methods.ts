import { split } from 'shlex';
import type { Handlers } from '../../gate/call.ts';
import type { AGENT_METHODS, ListedAgent } from '../../protocol/catalog/agents.ts';
import type { Input } from '../../protocol/catalog/catalog.ts';
import { NuncioError } from '../../protocol/errors.ts';
import { secretsOf } from '../../store/secrets.ts';
import { agentNamed, agentNames, credentialName, isPreset } from './presets.ts';
import { checkedHost } from './sandbox/hosts.ts';
import { checkedMount } from './sandbox/program.ts';
import type { AgentNeeds } from './surroundings.ts';

const isCredentialSet = async ({ home }: AgentNeeds, name: string): Promise<boolean> =>
  (await secretsOf(home).get(credentialName(name))) !== undefined;

function listed(core: AgentNeeds, name: string, hasCredential: boolean): ListedAgent {
  const { command, hosts, env, mounts, credentialVariable = null } = agentNamed(core, name);
  const variables = Object.keys(env);
  return {
    name,
    isPreset: isPreset(name),
    command,
    hosts,
    variables,
    mounts,
    credentialVariable,
    hasCredential,
  };
}

function wordsOf(command: string): string[] {
  let words: string[];
  try {
    words = split(command);
  } catch {
    throw new NuncioError('invalid-input', 'The command has a quote that is not closed.');
  }
  if (/^(\/|[^/]+$)/.test(words[0] ?? '')) return words;
  throw new NuncioError('invalid-input', 'The command must start with a name on PATH or an absolute path.');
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
  throw new NuncioError('invalid-input', `${secret} is a credential, and --env keeps no secret.`, hint);
}

export const agentHandlers: Handlers<AgentNeeds, typeof AGENT_METHODS> = {
  'agents.list': async (core) => ({
    agents: await Promise.all(
      agentNames(core).map(async (name) => listed(core, name, await isCredentialSet(core, name))),
    ),
  }),

  async 'agents.add'(core, { name, command, host, env, credentialVariable, mount }) {
    const hasCredential = await isCredentialSet(core, name);
    return () => {
      if (!command && !agentNames(core).includes(name))
        throw new NuncioError(
          'invalid-input',
          `${name} is new, so it needs a command.`,
          'Give it --command.',
        );
      const variables = checkedVariables(core, { name, env, credentialVariable });
      const all = new Map(Object.entries(core.store.facts.get('agents') ?? {}));
      const before = all.get(name);
      all.set(name, {
        ...before,
        ...(command && { command: wordsOf(command) }),
        ...(host && { hosts: host.map(checkedHost) }),
        ...(mount && { mounts: mount.map((folder) => checkedMount(core, folder)) }),
        ...(credentialVariable && { credentialVariable }),
        env: { ...before?.env, ...variables },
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
      throw new NuncioError('invalid-input', `${name} has no variable for a credential.`, hint);
    }
    await secretsOf(core.home).set(credentialName(name), credential);
    return listed(core, name, true);
  },
};
