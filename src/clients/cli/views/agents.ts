import { resolve } from 'node:path';
import { join } from 'shlex';
import type { AGENT_METHODS, ListedAgent } from '../../../protocol/catalog/agents.ts';
import { EXIT } from '../invocation.ts';
import { readSecret } from '../prompts.ts';
import { say, table } from '../terminal.ts';
import type { Views } from './view.ts';

function showAll(agents: ListedAgent[]): void {
  table(
    ['AGENT', 'COMMAND', 'HOSTS', 'ALSO READS', 'CREDENTIAL'],
    agents.map(({ name, command, hosts, mounts, credentialVariable, hasCredential }) => [
      name,
      join(command),
      hosts.join(', ') || 'none',
      mounts.join(', ') || 'nothing',
      credentialVariable ? `${credentialVariable} (${hasCredential ? 'stored' : 'not stored'})` : 'none',
    ]),
  );
}

const show = (agent: ListedAgent): void => showAll([agent]);

export const agentViews: Views<typeof AGENT_METHODS> = {
  'agents.list': { show: ({ agents }) => showAll(agents) },
  'agents.add': {
    show,
    async run(client, given, invocation) {
      const mount = given.mount?.map((folder) => resolve(folder));
      invocation.report(await client.call('agents.add', { ...given, mount }), show);
      return EXIT.done;
    },
  },
  'agents.remove': {
    show: ({ name, isPreset }) =>
      say(
        isPreset
          ? `${name} is as it was shipped, with no credential.`
          : `Removed ${name} and its credential.`,
      ),
  },
  'agents.credential': {
    show,
    hidden: ['credential'],
    async run(client, { name }, invocation) {
      const credential = await readSecret('credential');
      invocation.report(await client.call('agents.credential', { name, credential }), show);
      return EXIT.done;
    },
  },
};
