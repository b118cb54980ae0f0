import { Option, type Command } from 'commander';
import * as z from 'zod';
import { optionName } from '../../protocol/catalog/call-title.ts';
import { type MethodName, METHODS } from '../../protocol/catalog/catalog.ts';
import type { Method } from '../../protocol/catalog/method.ts';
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

const MOST_CHOICES_SHOWN = 12;

function innermost(schema: z.ZodType): z.ZodType {
  return schema instanceof z.ZodOptional || schema instanceof z.ZodDefault
    ? innermost(schema.unwrap() as z.ZodType)
    : schema;
}

function helpFor(schema: z.ZodType): string {
  const inner = innermost(schema);
  const choices =
    inner instanceof z.ZodEnum && inner.options.length <= MOST_CHOICES_SHOWN
      ? `One of: ${inner.options.join(', ')}.`
      : '';
  const preset = schema instanceof z.ZodDefault ? `Default: ${JSON.stringify(schema.def.defaultValue)}.` : '';
  return [schema.description ?? inner.description, choices, preset].filter(Boolean).join(' ');
}

function optionFor(name: string, schema: z.ZodType): Option {
  const inner = innermost(schema);
  if (inner instanceof z.ZodBoolean) return new Option(optionName(name), helpFor(schema));
  const option = new Option(
    `${optionName(name)} <${inner instanceof z.ZodNumber ? 'number' : 'value'}>`,
    helpFor(schema),
  );
  if (inner instanceof z.ZodNumber) option.argParser(Number);
  if (inner instanceof z.ZodArray) option.argParser(collect);
  return option.makeOptionMandatory(!schema.safeParse(undefined).success);
}

function addInputs(command: Command, method: Method, view: View<MethodName>): void {
  const shape = method.input.shape as Record<string, z.ZodType>;
  const positional = method.command?.arguments ?? [];
  for (const name of positional) {
    const isOptional = view.optional?.includes(name) ?? shape[name] instanceof z.ZodOptional;
    command.argument(isOptional ? `[${name}]` : `<${name}>`, helpFor(shape[name]!));
  }
  for (const [name, schema] of Object.entries(shape)) {
    if (!positional.includes(name) && !view.hidden?.includes(name))
      command.addOption(optionFor(name, schema));
  }
  view.extend?.(command);
}

/** One command for each method of the catalog that names one. */
export function addCatalogCommands(define: Define): void {
  for (const [name, method] of METHODS) {
    if (!method.command) continue;
    const view = (VIEWS[name] ?? { show: printJson }) as View<MethodName>;
    const command = define(
      { ...method.command, description: method.description },
      async (invocation, given) => {
        const client = await invocation.connect({
          worksOffline: method.worksOffline,
          isAnonymous: view.isAnonymous,
        });
        if (view.run) return view.run(client, given as never, invocation);
        const input = (await view.input?.(given as never, invocation)) ?? given;
        const output = (await (view.call?.(client, input as never, invocation) ??
          client.call(name as string, input))) as never;
        invocation.report(output, (each) => view.show(each));
        return view.exit?.(output);
      },
    );
    addInputs(command, method, view);
  }
}
