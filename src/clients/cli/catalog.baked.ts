// What the command line knows of the catalog. Making its schemas takes as long as starting Node, so the build runs
// this file and bundles only the values that it exports. They must be JSON.
import * as z from 'zod';
import { METHODS } from '../../protocol/catalog/catalog.ts';
import { DURATION } from '../../protocol/catalog/method.ts';

export { WAIT_SECONDS } from '../../protocol/catalog/asking.ts';
export { TOOL_LIMITS } from '../../protocol/tools.ts';
export const DURATION_PATTERN = DURATION.source;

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

export const OFFLINE_METHODS: string[] = METHODS.flatMap(([name, { worksOffline }]) =>
  worksOffline ? [name] : [],
);

export const COMMANDS = METHODS.flatMap(([name, { command, description, input }]) => {
  const inputs = Object.entries(input.shape as Record<string, z.ZodType>).map(([key, schema]) => ({
    name: key,
    type: innermost(schema).def.type,
    help: helpFor(schema),
    isOptional: schema instanceof z.ZodOptional,
    isMandatory: !schema.safeParse(undefined).success,
  }));
  return command ? [{ ...command, name, description, inputs }] : [];
});
