import { resolve } from 'node:path';
import type { MethodName, Output } from '../../../protocol/catalog/catalog.ts';
import type { TOOL_CALL_METHODS } from '../../../protocol/catalog/tool-calls.ts';
import { EXIT } from '../invocation.ts';
import { say } from '../terminal.ts';
import { showDecision } from './rules.ts';
import type { View, Views } from './view.ts';

/** The node is in another folder than the user, so a path is made absolute here. */
function withAbsolute<Name extends MethodName>(
  method: Name,
  field: string,
  show: (output: Output<Name>) => void,
): View<Name> {
  return {
    show,
    async run(client, given, invocation) {
      const input = { ...given, [field]: resolve((given[field] as string | undefined) ?? '.') };
      invocation.report((await client.call(method as string, input)) as Output<Name>, show);
      return EXIT.done;
    },
  };
}

function checking<Name extends 'check.command' | 'check.read' | 'check.write'>(method: Name): View<Name> {
  const show = ({ decision, reasons, rules }: Output<'check.command'>): void =>
    showDecision({ decision, reasons: [...reasons, `Decided by: ${rules.join(', ')}`] });
  return {
    ...withAbsolute(method, 'cwd', show as (output: Output<Name>) => void),
    isAnonymous: true,
    hidden: ['cwd'],
    extend: (command) => void command.option('--cwd <dir>', "The agent's workspace. Default: this folder."),
  };
}

export const toolCallViews: Views<typeof TOOL_CALL_METHODS> = {
  'workspaces.add': withAbsolute('workspaces.add', 'path', ({ path }) =>
    say(`Agents may now read and edit in ${path}.`),
  ),
  'workspaces.remove': withAbsolute('workspaces.remove', 'path', () => say('It is no longer a workspace.')),
  'workspaces.list': {
    show({ workspaces }) {
      if (workspaces.length === 0) say('No workspaces. "nuncio workspaces add DIR" registers one.');
      for (const { path } of workspaces) say(path);
    },
  },
  'check.command': checking('check.command'),
  'check.read': checking('check.read'),
  'check.write': checking('check.write'),
};
