import * as z from 'zod';
import { vaultPath } from '../paths.ts';
import { sensitivity } from '../terms.ts';
import { method, peerName } from './method.ts';

const treeRow = z.object({
  path: z.string(),
  state: z.enum(['folder', 'indexed', 'waiting', 'failed', 'ignored', 'skipped']),
  reason: z.string().nullable(),
  sensitivity,
  open: z.boolean().describe('Its readers also get contacts and door and wifi codes.'),
  origin: z
    .enum(['own', 'inherited', 'default', 'agent', 'document', 'followed'])
    .describe('Where the sensitivity comes from.'),
  files: z.int().describe('At or beneath the path.'),
  failed: z.int(),
  omitted: z.int().describe("How many of an open folder's entries are past its limit."),
});
export type TreeRow = z.infer<typeof treeRow>;

export const VAULT_TREE_METHODS = {
  'vault.tree': method({
    description: 'List the open folders of the vault, each before its entries, with labels and states.',
    agents: 'refused',
    isRead: true,
    input: {
      open: z
        .array(z.strictObject({ path: vaultPath, limit: z.int().min(1).max(100_000) }))
        .max(1000)
        .describe('The folders to list, and how many entries of each.'),
      filter: z.string().max(200).optional().describe('Only files with this in their path or state.'),
      as: peerName.optional().describe('Only the documents that this peer can draw answers from.'),
    },
    output: z.object({ vault: z.string(), rows: z.array(treeRow) }),
  }),
};
