import * as z from 'zod';
import { vaultPath } from './paths.ts';
import { SECOND } from './time.ts';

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
const schemaKeywords: z.ZodType = z.looseObject({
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

export const TOOL_LIMITS = {
  tools: 100,
  codeCharacters: 64 * 1024,
  schemaCharacters: 8 * 1024,
  inputCharacters: 8 * 1024,
  outputCharacters: 16 * 1024,
  depth: 32,
  queries: 4,
  passagesPerQuery: 8,
  passageCharacters: 16 * 1024,
  memoryMegabytes: 64,
  timeMs: 3 * SECOND,
  waitingCalls: 16,
} as const;

function isShallow(value: unknown, levels: number): boolean {
  if (typeof value !== 'object' || value === null) return true;
  return levels > 0 && Object.values(value).every((each) => isShallow(each, levels - 1));
}

/** Depth comes first, since whatever walks the value later does so by recursion. */
export function fitsIn(value: unknown, characters: number): boolean {
  return (
    value !== undefined && isShallow(value, TOOL_LIMITS.depth) && JSON.stringify(value).length <= characters
  );
}

const tooLarge = (characters: number): string =>
  `must be JSON of at most ${characters} characters and ${TOOL_LIMITS.depth} levels`;

const jsonObject = (characters: number): z.ZodRecord<z.ZodString, z.ZodUnknown> =>
  z.record(z.string(), z.unknown()).refine((value) => fitsIn(value, characters), tooLarge(characters));

export const toolName = z
  .string()
  .regex(
    /^[a-z][a-z0-9-]{0,39}$/,
    'must be up to 40 small letters, digits and hyphens, and begin with a letter',
  );
export const toolInput = jsonObject(TOOL_LIMITS.inputCharacters);
export type ToolInput = z.infer<typeof toolInput>;
export const toolOutput = z
  .unknown()
  .refine((value) => fitsIn(value, TOOL_LIMITS.outputCharacters), tooLarge(TOOL_LIMITS.outputCharacters));
export const toolCode = z.string().min(1).max(TOOL_LIMITS.codeCharacters);
export const jsonSchema = jsonObject(TOOL_LIMITS.schemaCharacters);

const declaredSchema = jsonSchema.superRefine((schema, context) => {
  if (!fitsIn(schema, TOOL_LIMITS.schemaCharacters)) return;
  for (const { path, message } of schemaKeywords.safeParse(schema).error?.issues ?? [])
    context.addIssue({ code: 'custom', path, message });
});

const vaultQuery = z.strictObject({
  name: toolName,
  query: z
    .string()
    .min(1)
    .max(200)
    .describe('Words to search for. {field} stands for that field of the input.'),
  path: vaultPath.optional().describe('Only in this document or folder.'),
  passages: z.int().min(1).max(TOOL_LIMITS.passagesPerQuery).default(3),
});
export type VaultQuery = z.infer<typeof vaultQuery>;

export const manifest = z.strictObject({
  name: toolName,
  description: z.string().min(1).max(400),
  input: declaredSchema,
  output: declaredSchema,
  capabilities: z
    .strictObject({
      vault: z
        .array(vaultQuery)
        .max(TOOL_LIMITS.queries)
        .refine((all) => new Set(all.map(({ name }) => name)).size === all.length, 'names must differ'),
    })
    .default({ vault: [] }),
});
export type Manifest = z.infer<typeof manifest>;

/** What a tool is given, by the name of the query. */
export const givenPassages = z.record(
  z.string(),
  z.array(z.strictObject({ path: z.string(), sentences: z.array(z.string()) })),
);
export type GivenPassages = z.infer<typeof givenPassages>;

export const toolFailure = z.strictObject({
  code: z.enum(['invalid-input', 'tool-failed', 'tool-timeout', 'tool-out-of-memory', 'tool-bad-output']),
  detail: z.string().max(300),
});
export type ToolFailure = z.infer<typeof toolFailure>;
