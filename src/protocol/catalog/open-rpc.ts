import * as z from 'zod';
import manifest from '../../../package.json' with { type: 'json' };
import { SESSION_METHODS } from '../rpc.ts';
import { METHODS } from './catalog.ts';
import type { Method } from './method.ts';

export function jsonSchemaOf(schema: z.ZodType, io: 'input' | 'output'): z.core.JSONSchema.BaseSchema {
  const { $schema: _dialect, ...rest } = z.toJSONSchema(schema, { io, target: 'draft-7' });
  return rest;
}

function describeMethod(
  name: string,
  method: Pick<Method, 'description' | 'input' | 'output'> & Partial<Method>,
): object {
  const { properties = {}, required = [] } = jsonSchemaOf(method.input, 'input');
  const params = Object.entries(properties).map(([field, schema]) => ({
    name: field,
    required: required.includes(field),
    schema,
  }));
  return {
    name,
    summary: method.description,
    paramStructure: 'by-name',
    params: params.toSorted((one, other) => Number(other.required) - Number(one.required)),
    result: { name: 'result', schema: jsonSchemaOf(method.output, 'output') },
    'x-agents': method.agents,
    'x-target': method.target,
    'x-secrets': method.secrets,
  };
}

async function buildDocument(): Promise<Record<string, unknown>> {
  const methods: object[] = [];
  for (const [name, method] of [...METHODS, ...Object.entries(SESSION_METHODS)]) {
    methods.push(describeMethod(name, method));
    // All at once they would hold up the node's other callers.
    await new Promise((resolve) => setTimeout(resolve));
  }
  return {
    openrpc: '1.3.2',
    info: { title: 'Nuncio', version: manifest.version, description: manifest.description },
    methods,
  };
}

let built: ReturnType<typeof buildDocument> | undefined;

export const openRpcDocument = (): ReturnType<typeof buildDocument> => (built ??= buildDocument());
