import * as z from 'zod';

function compiles(pattern: string): boolean {
  try {
    return new RegExp(pattern, 'u') instanceof RegExp;
  } catch {
    return false;
  }
}

const TYPES = ['null', 'boolean', 'object', 'array', 'number', 'integer', 'string'];

const pattern = z.string().refine(compiles, 'must be a regular expression');
const typeName = z.enum(TYPES);
const names = z.array(z.string());
const subschema: z.ZodType = z.preprocess(
  (value) => (typeof value === 'boolean' ? {} : value),
  z.lazy(() => schemaKeywords),
);

const each = (keywords: string, type: z.ZodType): Record<string, z.ZodType> =>
  Object.fromEntries(keywords.split(/\s+/).map((keyword) => [keyword, type.optional()]));

/** The type of each keyword of JSON Schema 2020-12. The validator skips one of the wrong type, and so checks less than it seems to. */
export const schemaKeywords: z.ZodType = z.looseObject({
  ...each(
    'type',
    z.union([typeName, z.array(typeName).min(1)], `must be one or a list of ${TYPES.join(', ')}`),
  ),
  ...each('$schema $id $ref $anchor $comment title description format', z.string()),
  ...each('pattern', pattern),
  ...each('minimum maximum exclusiveMinimum exclusiveMaximum', z.number()),
  ...each('multipleOf', z.number().positive()),
  ...each(
    'minLength maxLength minItems maxItems minContains maxContains minProperties maxProperties',
    z.int().min(0),
  ),
  ...each('uniqueItems deprecated readOnly writeOnly', z.boolean()),
  ...each('enum examples', z.array(z.unknown())),
  ...each('required', names),
  ...each('dependentRequired', z.record(z.string(), names)),
  ...each(
    'not if then else items contains propertyNames additionalProperties unevaluatedItems unevaluatedProperties',
    subschema,
  ),
  ...each('allOf anyOf oneOf prefixItems', z.array(subschema).min(1)),
  ...each('properties dependentSchemas $defs definitions', z.record(z.string(), subschema)),
  ...each('patternProperties', z.record(pattern, subschema)),
});
