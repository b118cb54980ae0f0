import * as z from 'zod';
import { errorCode } from '../errors.ts';
import { vaultPath } from '../paths.ts';
import { sensitivity } from '../terms.ts';
import { method } from './method.ts';

const label = z.object({ path: z.string(), sensitivity });
const open = z.boolean().describe('Its readers also get contacts and door and wifi codes, with no budget.');

export const VAULT_METHODS = {
  label: method({
    description: 'Label a file or folder in the vault, and say what that exposes. An agent may only tighten.',
    agents: 'conditional',
    target: 'label',
    worksOffline: true,
    input: {
      path: vaultPath.describe('Relative to the vault; "." is all of it.'),
      sensitivity,
      open: open.optional(),
    },
    output: label.extend({
      open,
      exposure: z
        .object({
          documents: z.int().describe('At or beneath the path.'),
          friend: z.int().describe('How many of them a friend can draw answers from.'),
          trusted: z.int(),
          open: z.int().describe('How many of them are open.'),
          unread: z.int().describe('Files that are not indexed yet, and so not counted.'),
          newlyExposed: z
            .array(z.string())
            .describe('The first of the documents that became less sensitive.'),
          looserBeneath: z
            .array(label)
            .describe('Labels beneath the path that still open up more than it does.'),
          floorsAbove: z.array(label).describe("Agents' stricter labels that still apply."),
          followed: z
            .array(z.string())
            .describe('What the node keeps stricter on account of this path, or beneath it, and why.'),
        })
        .optional()
        .describe('For the owner alone.'),
    }),
    command: { words: 'label', arguments: ['path', 'sensitivity'], example: 'label recipes friends' },
  }),
  'vault.progress': method({
    description: 'How many of the readable files still wait to be indexed.',
    agents: 'refused',
    isRead: true,
    input: {},
    output: z.object({
      waiting: z.int(),
      total: z.int(),
      unembedded: z.int().describe('Indexed, and so far found by keywords only.'),
    }),
  }),
  'vault.status': method({
    description: 'List each file in the vault with its state and sensitivity.',
    agents: 'allowed',
    isRead: true,
    input: { wait: z.boolean().optional().describe('Rescan, and return when the index is current.') },
    output: z.object({
      vault: z.string(),
      files: z.array(
        label.extend({
          open,
          state: z.enum(['indexed', 'ignored', 'failed', 'waiting']),
          reason: z.string().nullable(),
          code: errorCode.optional(),
        }),
      ),
    }),
    command: { words: 'vault status', example: 'vault status --wait' },
  }),
};
