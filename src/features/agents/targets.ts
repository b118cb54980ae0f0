import { existsSync, realpathSync } from 'node:fs';
import { join } from 'shlex';
import type { Input } from '../../protocol/catalog/catalog.ts';
import type { Described, Targets } from '../../protocol/catalog/method.ts';
import { STARTER_RULES_IN_WORDS } from '../../protocol/starter-rules.ts';
import { checkedVariables } from './methods.ts';
import { agentNamed, agentNames } from './presets.ts';
import { checkedMount } from './sandbox/program.ts';
import type { AgentNeeds } from './surroundings.ts';

function describeAgent(core: AgentNeeds, input: Input<'agents.add'>): Described {
  checkedVariables(core, input);
  const now = agentNames(core).includes(input.name) ? agentNamed(core, input.name) : undefined;
  const folders = (input.mount ?? []).map((folder) => checkedMount(core, folder));
  const lines = now
    ? [
        `${now.name} runs ${join(now.command)}, and reaches ${now.hosts.join(', ') || 'no host'}.`,
        input.credentialIn === 'sandbox'
          ? 'It could read its stored credential.'
          : 'Its stored credential follows: a new host or base URL may be sent it.',
      ]
    : [`There is no agent ${input.name}.`];
  return { shown: [...lines, ...folders.map((folder) => `It would read ${folder}.`)].join('\n'), bound: now };
}

export const agentTargets = {
  agent: describeAgent,

  hook: (_core, { agent, file }: Input<'setup.undo'>) => ({
    shown: `Without the hook in ${file}, Nuncio no longer sees the tool calls of ${agent}.`,
  }),

  'starter-rules': () => ({ shown: STARTER_RULES_IN_WORDS }),

  workspace: ({ store }, { path, guard }: Input<'workspaces.add'>) => {
    const real = existsSync(path) ? realpathSync(path) : path;
    const unasked = guard === 'sandbox' ? '\nCommands inside its runs would need no card.' : '';
    return {
      shown: `${real} is ${store.workspaces.all().includes(real) ? '' : 'not '}a workspace.${unasked}`,
    };
  },

  'new-run': (core, { agent, workspace, prompt }: Input<'run'>) => ({
    shown: `It would start ${agent} in ${workspace}, with the prompt:\n${prompt}`,
    bound: agentNamed(core, agent),
  }),
} satisfies Targets<AgentNeeds>;
