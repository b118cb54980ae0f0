import * as z from 'zod';
import { question } from '../wire.ts';
import { method } from './method.ts';

export const SEARCH_METHODS = {
  search: method({
    description: "List the own vault's best documents for a question, each with its best passage.",
    agents: 'refused',
    isRead: true,
    input: { question, limit: z.int().min(1).max(25).default(10).describe('How many documents at most.') },
    output: z.object({
      documents: z.array(
        z.object({
          path: z.string(),
          line: z.int().optional(),
          page: z.int().optional(),
          passage: z.string(),
        }),
      ),
    }),
    command: { words: 'search', arguments: ['question'], example: 'search "spare key" --limit 5' },
  }),
};
