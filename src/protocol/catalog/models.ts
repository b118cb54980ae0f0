import * as z from 'zod';
import { errorCode } from '../errors.ts';
import { method, anyonesRead, command } from './method.ts';

const role = z.enum(['embed', 'rerank']);
export type ModelRole = z.infer<typeof role>;

export const searchState = z.object({
  by: z.enum(['meaning', 'keywords']).describe('How answers are found at the moment.'),
  reason: z.string().nullable().describe('Why keywords answer.'),
});

const report = z.object({
  models: z.array(
    z.object({
      name: z.string(),
      role,
      state: z.enum(['ready', 'missing', 'downloading', 'unchecked', 'damaged', 'failed']),
      bytes: z.int(),
      bytesHeld: z.int(),
      licence: z.string(),
      source: z.string(),
      revision: z.string(),
    }),
  ),
  folder: z.string(),
  search: searchState,
  isFetching: z.boolean(),
  failure: z
    .object({ code: errorCode, message: z.string(), hint: z.string().optional() })
    .nullable()
    .describe('Why the last fetch failed.'),
  damaged: z
    .array(z.string())
    .describe('Files that were found damaged, whether or not they are repaired by now.'),
});
export type ModelsReport = z.infer<typeof report>;

export const MODEL_METHODS = {
  models: anyonesRead({
    description: 'Show the models for search by meaning, each with its state, size, licence and source.',
    worksOffline: true,
    output: report,
    command: command('models', '--json'),
  }),
  'models.fetch': method({
    description:
      'Check the models for search by meaning, and fetch what is missing or damaged: up to 951 MB.',
    target: 'node',
    worksOffline: true,
    input: {
      from: z
        .string()
        .regex(/^\//, 'must be an absolute path')
        .max(4096)
        .optional()
        .describe('A folder with embed/ and rerank/ to copy from, in place of the hub.'),
    },
    output: report.describe('As the fetch begins. "models" shows how it goes on.'),
    command: command('models fetch', '--from /media/stick/models'),
  }),
};
