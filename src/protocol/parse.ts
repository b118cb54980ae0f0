import type { z } from 'zod';
import { NuncioError, errorCode, type ErrorCode } from './errors.ts';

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
  const { issues } = result.error;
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
