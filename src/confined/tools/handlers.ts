import { type Schema, Validator } from '@cfworker/json-schema';
import type { JobHandlers } from '../../protocol/jobs.ts';
import { fitsIn, TOOL_LIMITS, type ToolFailure } from '../../protocol/tools.ts';
import { failure, type IsolatedVm, runInIsolate, TOO_LARGE } from './isolate.ts';

/** Here and not in the Core, since a schema's regular expression can take for ever. */
function mismatch(
  schema: Schema,
  value: unknown,
  code: ToolFailure['code'],
): { failure: ToolFailure } | undefined {
  try {
    const { valid, errors } = new Validator(schema, '2020-12').validate(value);
    if (valid) return undefined;
    const { instanceLocation, error } = errors.findLast(({ keyword }) => keyword !== 'false') ?? errors[0]!;
    return failure(code, `${instanceLocation}: ${error}`);
  } catch (error) {
    return failure('tool-failed', `Its schema cannot be used: ${String(error)}`);
  }
}

export function createToolHandlers(isolatedVm: IsolatedVm): JobHandlers<'tools'> {
  return {
    validate: ({ schema, input }) => mismatch(schema, input, 'invalid-input') ?? {},

    async run({ code, input, vault, outputSchema }) {
      const result = await runInIsolate(isolatedVm, code, JSON.stringify([input, { vault }]));
      if ('failure' in result) return result;
      if (!fitsIn(result.output, TOOL_LIMITS.outputCharacters)) return failure('tool-bad-output', TOO_LARGE);
      return mismatch(outputSchema, result.output, 'tool-bad-output') ?? result;
    },
  };
}
