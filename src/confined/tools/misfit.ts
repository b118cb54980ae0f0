import type { OutputUnit, Schema } from '@cfworker/json-schema';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  integer: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object with named fields',
};

const listed = (values: unknown): string =>
  [values]
    .flat()
    .map((value) => JSON.stringify(value))
    .join(', ');

/** By the keyword that failed, given its value in the schema. */
const DEMANDS: Record<string, (value: string | number) => string> = {
  type: (kinds) =>
    `be ${[kinds]
      .flat()
      .map((kind) => KINDS[String(kind)] ?? kind)
      .join(' or ')}`,
  enum: (values) => `be one of: ${listed(values)}`,
  const: (value) => `be ${JSON.stringify(value)}`,
  required: (names) => `have ${listed(names)}`,
  minimum: (least) => `be at least ${least}`,
  maximum: (most) => `be at most ${most}`,
  exclusiveMinimum: (bound) => `be over ${bound}`,
  exclusiveMaximum: (bound) => `be under ${bound}`,
  multipleOf: (step) => `be a multiple of ${step}`,
  minLength: (least) => `have at least ${least} characters`,
  maxLength: (most) => `have at most ${most} characters`,
  minItems: (least) => `have at least ${least} items`,
  maxItems: (most) => `have at most ${most} items`,
  minProperties: (least) => `have at least ${least} fields`,
  maxProperties: (most) => `have at most ${most} fields`,
  pattern: (pattern) => `match ${pattern}`,
  format: (format) => `have the format ${format}`,
};

const stepsOf = (pointer: string): string[] =>
  pointer
    .split('/')
    .slice(1)
    .map((step) => decodeURI(step).replaceAll('~1', '/').replaceAll('~0', '~'));

/** What the value must be instead, as "FIELD: must …". The validator's own words stand in for a rare keyword. */
export function misfitOf(
  schema: Schema,
  { keyword, keywordLocation, instanceLocation, error }: OutputUnit,
): string {
  const value = stepsOf(keywordLocation).reduce<unknown>(
    (part, step) => (part as Schema | undefined)?.[step],
    schema,
  );
  const demand = value === undefined ? undefined : DEMANDS[keyword]?.(value as string);
  const [field, ...within] = stepsOf(instanceLocation);
  if (field === undefined) return demand ? `It must ${demand}.` : error;
  const place = within.length > 0 ? `"${within.join('.')}" ` : '';
  return `${field}: ${place}${demand ? `must ${demand}.` : error}`;
}
