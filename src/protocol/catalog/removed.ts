import * as z from 'zod';
import { vaultPath } from '../paths.ts';
import { sensitivity } from '../terms.ts';
import { source } from '../wire.ts';
import { method } from './method.ts';

const lines = z.array(source.extend({ text: z.string().describe('As a peer would get it.') }));

export const REMOVED_METHODS = {
  'vault.removed': method({
    description:
      'List what redaction removes from the shared documents at a path, what opening adds, and the lines that leave but might be secrets.',
    agents: 'refused',
    isRead: true,
    input: {
      path: vaultPath.describe('Relative to the vault; "." is all of it.'),
      first: z.int().min(1).optional().describe('Look at no more than so many documents.'),
      ifOpen: sensitivity.optional().describe('As it would be with this label and --open. Nothing is saved.'),
    },
    output: z.object({
      added: lines.describe('What leaves only because a document is open.'),
      removed: lines,
      doubtful: lines,
      unexamined: z.int().describe('Shared documents past the first, or not indexed yet.'),
    }),
    command: { words: 'vault removed', arguments: ['path'], example: 'vault removed house' },
  }),
};
