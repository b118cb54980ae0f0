import type { JSX } from 'preact';
import { join } from 'shlex';
import type { ListedAgent } from '../../../protocol/catalog/agents.ts';
import type { Arguments } from '../../../protocol/catalog/catalog.ts';
import type { Field } from '../components/fields.tsx';
import { Form } from '../components/form.tsx';
import { call } from '../lib/rpc.ts';
import { requireNewName } from './agents-choices.ts';

interface Props {
  agent?: ListedAgent;
  others?: ListedAgent[];
  onDone: () => void;
}

const KEY_PLACES = { proxy: 'A stand-in for its key', sandbox: 'The real key' };

function fieldsOf(agent: ListedAgent | undefined): Record<string, Field> {
  const hasVariables = Boolean(agent?.variables.length);
  return {
    name: { autofocus: true, help: '' },
    command: {
      type: 'text',
      isRequired: true,
      initial: agent && join(agent.command),
      help: 'A program that speaks the Agent Client Protocol, with its arguments.',
    },
    host: {
      label: 'Hosts that it may reach',
      initial: agent?.hosts,
      help: 'Such as api.example.com, *.example.com or 127.0.0.1:8080.',
    },
    env: {
      label: 'Variables to set',
      help: `NAME=VALUE, and no secret.${hasVariables ? ` These stay as they are unless you name them: ${agent!.variables.join(', ')}.` : ''}`,
    },
    ...(hasVariables && {
      unset: { label: 'Variables to take away', help: "A preset's own goes back to how it was shipped." },
    }),
    mount: {
      label: 'Folders that it may read',
      initial: agent?.mounts,
      help: 'For an agent that is more than one file.',
    },
    credentialVariable: {
      label: 'Variable for its key',
      initial: agent?.credentialVariable ?? undefined,
      help: 'Such as EXAMPLE_API_KEY.',
    },
    credentialHost: {
      type: 'text',
      label: 'Host that gets the key',
      initial: agent?.credentialHost ?? undefined,
      help: 'Where you have named none, it follows from the hosts and variables.',
    },
    credentialIn: {
      label: 'The agent sees',
      initial: agent?.credentialIn ?? 'proxy',
      choices: Object.entries(KEY_PLACES),
      help: 'One that signs with its key needs the real one.',
    },
  };
}

/** Only what was changed is sent, so that the rest still follows its preset or its hosts. */
export function AgentForm({ agent, others = [], onDone }: Props): JSX.Element {
  const fields = fieldsOf(agent);
  const save = async ({ name, ...given }: Arguments<'agents.add'>): Promise<void> => {
    requireNewName(name, others);
    const changed = Object.entries(given).filter(
      ([key, value]) => JSON.stringify(value) !== JSON.stringify(fields[key]?.initial),
    );
    await call('agents.add', { name, ...Object.fromEntries(changed) });
    onDone();
  };
  return (
    <Form
      method="agents.add"
      submit="Save"
      fixed={agent ? { name: agent.name } : {}}
      fields={fields}
      onSubmit={save}
    >
      {agent?.hasCredential && (
        <p class="callout warn">Its stored key stays, so a new host or base URL may be sent it.</p>
      )}
    </Form>
  );
}
