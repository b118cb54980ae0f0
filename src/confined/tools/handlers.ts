import { type Schema, Validator } from '@cfworker/json-schema';
import type ivm from 'isolated-vm';
import type { JobHandlers } from '../../protocol/jobs.ts';
import { TOOL_LIMITS, type ToolFailure, fitsIn } from '../../protocol/tools.ts';
import { misfitOf } from './misfit.ts';

export type IsolatedVm = typeof ivm;
type Result = { output: unknown } | { failure: ToolFailure };

const TOO_LARGE = `It must be JSON of at most ${TOOL_LIMITS.outputCharacters} characters and ${TOOL_LIMITS.depth} levels.`;

const WATCH_MS = 10;
/** The isolate's own limit misses memory outside its heap, such as a resizable buffer's. */
const MOST_GROWTH_BYTES = 4 * TOOL_LIMITS.memoryMegabytes * 1024 * 1024;

/** Runs before the tool's module. Only text goes in and out, and too long a text is never copied. */
const CALLER = `
  for (const name of ['WebAssembly', 'SharedArrayBuffer', 'Atomics']) delete globalThis[name];
  const { parse, stringify } = JSON;
  return async (tool, given) => {
    if (typeof tool.default !== 'function') throw new TypeError('The default export must be a function.');
    const text = stringify((await tool.default(...parse(given))) ?? null);
    return text?.length <= ${TOOL_LIMITS.outputCharacters} ? text : null;
  };`;

export function failure(code: ToolFailure['code'], detail = ''): { failure: ToolFailure } {
  return { failure: { code, detail: detail.slice(0, 300).toWellFormed() } };
}

async function callTool(isolate: ivm.Isolate, code: string, given: string): Promise<Result> {
  const context = await isolate.createContext();
  const caller = await context.evalClosure(CALLER, [], { result: { reference: true } });
  const module = await isolate.compileModule(code, { filename: 'tool.js' });
  await module.instantiate(context, () => {
    throw new Error('A tool cannot import anything.');
  });
  await module.evaluate();
  const text: unknown = await caller.apply(undefined, [module.namespace.derefInto(), given], {
    result: { promise: true },
  });
  return typeof text === 'string' ? { output: JSON.parse(text) } : failure('tool-bad-output', TOO_LARGE);
}

/** The isolate works on another thread, so this one can watch the clock and the memory. */
async function runInIsolate({ Isolate }: IsolatedVm, code: string, given: string): Promise<Result> {
  const mostBytes = process.memoryUsage.rss() + MOST_GROWTH_BYTES;
  const isolate = new Isolate({ memoryLimit: TOOL_LIMITS.memoryMegabytes });
  const stopped = Promise.withResolvers<Result>();
  const deadline = setTimeout(() => stopped.resolve(failure('tool-timeout')), TOOL_LIMITS.timeMs);
  const watch = setInterval(() => {
    if (isolate.isDisposed || process.memoryUsage.rss() > mostBytes)
      stopped.resolve(failure('tool-out-of-memory'));
  }, WATCH_MS);
  try {
    return await Promise.race([callTool(isolate, code, given), stopped.promise]);
  } catch (error) {
    return isolate.isDisposed ? failure('tool-out-of-memory') : failure('tool-failed', String(error));
  } finally {
    clearTimeout(deadline);
    clearInterval(watch);
    if (!isolate.isDisposed) isolate.dispose();
  }
}

/** Here and not in the Core, since a schema's regular expression can take for ever. */
function mismatch(
  schema: Schema,
  value: unknown,
  code: ToolFailure['code'],
): { failure: ToolFailure } | undefined {
  try {
    const { valid, errors } = new Validator(schema, '2020-12').validate(value);
    if (valid) return undefined;
    const misfit = misfitOf(schema, errors.findLast(({ keyword }) => keyword !== 'false') ?? errors[0]!);
    return failure(code, value === null ? `It returned nothing. ${misfit}` : misfit);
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
