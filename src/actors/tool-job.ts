import type { TaskDraft } from '../policy/draft.ts';
import { ERROR_MEANINGS, NuncioError } from '../protocol/errors.ts';
import type { ToolFailure, ToolInput } from '../protocol/tools.ts';
import type { Tool } from '../store/tools.ts';
import { type Core, running } from './core.ts';
import { withoutSecrets } from './served-record.ts';
import { OWNER } from './standing.ts';
import { taskFingerprint } from './task-card.ts';
import { type Gathered, gatherPassages } from './tool-passages.ts';

export interface ToolJob extends Gathered {
  tool: Tool;
  input: ToolInput;
}

/** A tool's own words have not passed the exit gate, so only the owner reads them. */
function errorOf({ code, detail }: ToolFailure, askerId: string): NuncioError {
  const isShown = askerId === OWNER && detail !== '';
  return new NuncioError(
    code,
    isShown ? `${ERROR_MEANINGS[code]} ${withoutSecrets(detail) as string}` : undefined,
  );
}

/** Nothing, where the tool is missing or disabled. An input that does not fit costs no budget. */
export async function prepareToolJob(
  core: Core,
  askerId: string,
  name: string,
  given: ToolInput,
): Promise<ToolJob | undefined> {
  const tool = core.store.tools.enabled(name);
  if (!tool) return undefined;
  // A card keeps no secret, and what runs must be what a card would show.
  const input = askerId === OWNER ? given : (withoutSecrets(given) as ToolInput);
  const { failure } = await running(core).processes.tools.call('validate', {
    schema: tool.manifest.input,
    input,
  });
  // The validator wrote this from the schema and the asker's own input, before any code ran.
  if (failure?.code === 'invalid-input')
    throw new NuncioError(
      failure.code,
      `The input does not fit the tool. ${withoutSecrets(failure.detail) as string}`,
    );
  if (failure) throw errorOf(failure, askerId);
  return { tool, input, ...(await gatherPassages(core, askerId, tool, input)) };
}

export async function runToolJob(
  core: Core,
  askerId: string,
  { tool, input, vault, uses }: ToolJob,
): Promise<TaskDraft> {
  const job = { code: tool.code, outputSchema: tool.manifest.output, input, vault };
  const result = await running(core).processes.tools.call('run', job);
  if ('failure' in result) throw errorOf(result.failure, askerId);
  const fingerprint = taskFingerprint(tool, input);
  return { type: 'task', tool: tool.name, toolHash: tool.hash, fingerprint, uses, output: result.output };
}
