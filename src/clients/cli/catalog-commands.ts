import { Argument, Option, type Command } from 'commander';
import { optionName } from '../../protocol/catalog/call-title.ts';
import type { MethodName } from '../../protocol/catalog/catalog.ts';
import { COMMANDS, OFFLINE_METHODS } from './catalog.baked.ts';
import { type Views, collect, type Define, type View } from './define.ts';
import { printJson } from './terminal.ts';
import { accessViews } from './views/access.ts';
import { agentViews } from './views/agents.ts';
import { askingViews } from './views/asking.ts';
import { auditViews } from './views/audit.ts';
import { forgeViews } from './views/forges.ts';
import { inboxViews } from './views/inbox.ts';
import { nodeViews } from './views/node.ts';
import { peerViews } from './views/peers.ts';
import { ruleViews } from './views/rules.ts';
import { toolViews } from './views/tools.ts';
import { triggerViews } from './views/triggers.ts';
import { vaultViews } from './views/vault.ts';

export const VIEWS: Views = {
  ...agentViews,
  ...askingViews,
  ...auditViews,
  ...inboxViews((method, result) => VIEWS[method as MethodName]?.show(result as never)),
  ...accessViews,
  ...forgeViews,
  ...nodeViews,
  ...ruleViews,
  ...peerViews,
  ...toolViews,
  ...triggerViews,
  ...vaultViews,
};

type Described = (typeof COMMANDS)[number];

function optionFor({ name, type, help, isMandatory }: Described['inputs'][number]): Option {
  if (type === 'boolean') return new Option(optionName(name), help);
  const option = new Option(`${optionName(name)} <${type === 'number' ? 'number' : 'value'}>`, help);
  if (type === 'number') option.argParser(Number);
  if (type === 'array') option.argParser(collect);
  return option.makeOptionMandatory(isMandatory);
}

function addInputs(
  command: Command,
  { inputs, arguments: positional }: Described,
  view: View<MethodName>,
): void {
  for (const name of positional) {
    const { isOptional, help, type } = inputs.find((input) => input.name === name)!;
    const argument = new Argument(
      (view.optional?.includes(name) ?? isOptional) ? `[${name}]` : `<${name}>`,
      help,
    );
    command.addArgument(type === 'number' ? argument.argParser(Number) : argument);
  }
  for (const input of inputs) {
    if (!positional.includes(input.name) && !view.hidden?.includes(input.name))
      command.addOption(optionFor(input));
  }
  view.extend?.(command);
}

/** One command for each method of the catalog that names one, if its first word is wanted. */
export function addCatalogCommands(define: Define, isWanted: (word: string) => boolean): void {
  for (const method of COMMANDS.filter(({ words }) => isWanted(words.split(' ')[0]!))) {
    const { name } = method;
    const view = (VIEWS[name] ?? { show: printJson }) as View<MethodName>;
    const command = define(method, async (invocation, given) => {
      const client = await invocation.connect({
        worksOffline: OFFLINE_METHODS.includes(name),
        isAnonymous: view.isAnonymous,
      });
      if (view.run) return view.run(client, given as never, invocation);
      const input = (await view.input?.(given as never, invocation)) ?? given;
      const output = (await (view.call?.(client, input as never, invocation) ??
        client.call(name as string, input))) as never;
      invocation.report(output, (each) => view.show(each));
      return view.exit?.(output);
    });
    addInputs(command, method, view);
  }
}
