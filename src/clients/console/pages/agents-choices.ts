// What the forms for runs, agents, tools and triggers share.
import { invalidInput } from '../../../protocol/errors.ts';
import type { Field } from '../components/fields.tsx';
import { useCall } from '../lib/rpc.ts';

export const useAgentChoices = (): string[] | undefined =>
  useCall('agents.list', {}, { isLive: false }).data?.agents.map(({ name }) => name);

export const useWorkspaceChoices = (): string[] | undefined =>
  useCall('workspaces.list', {}, { isLive: false }).data?.workspaces.map(({ path }) => path);

/** The only choice is made already, and the present one is offered even if it has gone. */
export const choiceOf = (choices: string[], present?: string): Field => ({
  isRequired: true,
  help: '',
  choices: [...new Set([...choices, ...(present ? [present] : [])])],
  initial: present ?? (choices.length === 1 ? choices[0] : undefined),
});

/** The node takes a known name for an edit, which a form that adds must not make. */
export function requireNewName(name: string, taken: { name: string }[]): void {
  if (taken.some((each) => each.name === name)) throw invalidInput('name: that is taken. Choose another');
}
