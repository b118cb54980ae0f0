import type { z } from 'zod';
import { NuncioError, errorCode, type ErrorCode } from './errors.ts';

const KINDS: Record<string, string> = {
  string: 'text',
  number: 'a number',
  int: 'a whole number',
  boolean: 'true or false',
  array: 'a list',
  object: 'an object with named fields',
};
const UNITS: Record<string, string> = { string: ' characters', array: ' items' };

function bounded(side: string, bound: number | bigint, origin: string): string {
  const unit = UNITS[origin] ?? '';
  return `must ${unit ? 'have' : 'be'} ${side} ${bound.toLocaleString('en')}${unit}`;
}

/** For a schema that has no message of its own. */
function inPlainWords(issue: z.core.$ZodRawIssue): string {
  if (issue.input === undefined) return 'must be given';
  if (issue.code === 'invalid_type') return `must be ${KINDS[issue.expected] ?? KINDS['object']}`;
  if (issue.code === 'invalid_value') return `must be one of: ${issue.values.map(String).join(', ')}`;
  if (issue.code === 'unrecognized_keys') return `There is no field "${issue.keys.join('" or "')}".`;
  if (issue.code === 'too_big')
    return bounded(issue.inclusive ? 'at most' : 'under', issue.maximum, issue.origin);
  if (issue.code !== 'too_small') return 'must have the form that its description gives';
  if (issue.minimum === 1 && UNITS[issue.origin]) return 'must not be empty';
  return bounded(issue.inclusive ? 'at least' : 'over', issue.minimum, issue.origin);
}

function describe(issue: z.core.$ZodIssue): string {
  const place = issue.path.join('.');
  return `${place && `${place}: `}${issue.message}`.slice(0, 200);
}

function codeOf(issue: z.core.$ZodIssue, fallback: ErrorCode): ErrorCode {
  if (issue.code === 'unrecognized_keys' && fallback === 'malformed') return 'unknown-field';
  const named = errorCode.safeParse(issue.code === 'custom' ? issue.params?.['code'] : undefined);
  return named.data ?? fallback;
}

/** Parses, or throws an error that names the first field at fault. */
export function parse<Schema extends z.ZodType>(
  schema: Schema,
  value: unknown,
  code: ErrorCode,
): z.output<Schema> {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  // Only on a failure, since giving the messages slows every parse.
  const { issues } = schema.safeParse(value, { error: inPlainWords }).error!;
  // A misspelt key also makes the right one missing; the misspelling is the useful half.
  const issue = issues.find((each) => each.code === 'unrecognized_keys') ?? issues[0]!;
  throw new NuncioError(codeOf(issue, code), describe(issue));
}

export function parseJson(text: string, code: ErrorCode): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw new NuncioError(code, 'That is not valid JSON.');
  }
}
