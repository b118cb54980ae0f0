import { split } from 'shlex';
import { jsonSchemaOf } from '../../../src/protocol/catalog/open-rpc.ts';

export const secretFor = (name, field) => `never-stored-${name}-${field}`;

function exampleValues({ command }) {
  if (!command) return {};
  const words = split(command.example).slice(command.words.split(' ').length);
  const values = {};
  const positions = [...(command.arguments ?? [])];
  while (words.length > 0) {
    const word = words.shift();
    if (!word.startsWith('--')) values[positions.shift()] = word;
    else values[word.slice(2)] = words[0]?.startsWith('--') === false ? words.shift() : true;
  }
  return values;
}

function valueFrom(schema) {
  const [choice] = schema.anyOf ?? schema.oneOf ?? [];
  if (choice) return valueFrom(choice);
  if (schema.type === 'object')
    return Object.fromEntries((schema.required ?? []).map((key) => [key, valueFrom(schema.properties[key])]));
  if (schema.type === 'array')
    return Array.from({ length: schema.minItems ?? 0 }, () => valueFrom(schema.items));
  const number = Math.max(1, schema.minimum ?? 1);
  const byType = {
    string: 'sample'.padEnd(schema.minLength ?? 0, 'x'),
    integer: number,
    number,
    boolean: true,
  };
  return schema.const ?? schema.enum?.[0] ?? byType[schema.type];
}

/**
 * A valid input for a method. Each required or secret field takes the first value that fits, of:
 * `real["METHOD FIELD"]`, a marked secret, `real["TARGET FIELD"]`, `real[FIELD]`, the command's example, its schema.
 */
export function sampleInput(name, method, real) {
  const { properties = {}, required = [] } = jsonSchemaOf(method.input, 'input');
  const { secrets = [], target } = method;
  const example = exampleValues(method);
  const input = {};
  for (const [field, schema] of Object.entries(properties)) {
    const [own, isSecret] = [real[`${name} ${field}`], secrets.includes(field)];
    if (own === undefined && !isSecret && !required.includes(field)) continue;
    const secret = secretFor(name, field);
    input[field] = [
      own,
      ...(isSecret ? [secret, { secret }] : []),
      real[`${target} ${field}`],
      real[field],
      example[field],
      valueFrom(schema),
    ].find((value) => value !== undefined && method.input.shape[field].safeParse(value).success);
    if (input[field] === undefined)
      throw new Error(
        `No valid "${field}" for ${name}. Add "${name} ${field}" to the real values in catalog-walk.test.js.`,
      );
  }
  return input;
}
