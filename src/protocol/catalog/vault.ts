import * as z from 'zod';
import { errorCode } from '../errors.ts';
import { placeInNote, stretch } from '../jobs.ts';
import { vaultPath } from '../paths.ts';
import { operation, sensitivity } from '../terms.ts';
import { source, question } from '../wire.ts';
import { method, peerName, anyonesRead, command, ownersRead } from './method.ts';

const label = z.object({ path: z.string(), sensitivity });
const open = z.boolean().describe('Its readers also get contacts and door and wifi codes, with no budget.');

const labelled = label.extend({
  open,
  exposure: z
    .object({
      documents: z.int().describe('At or beneath the path.'),
      friend: z.int().describe('How many of them a friend can draw answers from.'),
      trusted: z.int(),
      open: z.int().describe('How many of them are open.'),
      unread: z.int().describe('Files that are not indexed yet, and so not counted.'),
      newlyExposed: z.array(z.string()).describe('The first of the documents that became less sensitive.'),
      looserBeneath: z.array(label).describe('Labels beneath the path that still open up more than it does.'),
      floorsAbove: z.array(label).describe("Agents' stricter labels that still apply."),
      followed: z
        .array(z.string())
        .describe('What the node keeps stricter on account of this path, or beneath it, and why.'),
    })
    .optional()
    .describe('For the owner alone.'),
});

const absence = z
  .object({ message: z.string(), hint: z.string() })
  .optional()
  .describe("Present where the vault's folder, or all that it held, is missing.");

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
    output: labelled,
    command: command('label <path> <sensitivity>', 'recipes friends'),
  }),
  unlabel: method({
    description: "Remove a file's or folder's own label, so that its folder's counts. That can share more.",
    target: 'label',
    worksOffline: true,
    input: { path: vaultPath.describe('Relative to the vault; "." is all of it.') },
    output: labelled,
    command: command('unlabel <path>', 'recipes/secret.md'),
  }),
  'vault.progress': ownersRead({
    description: 'How many of the readable files still wait to be indexed.',
    output: z.object({
      waiting: z.int(),
      total: z.int(),
      unembedded: z.int().describe('Indexed, and so far found by keywords only.'),
    }),
  }),
  'vault.status': anyonesRead({
    description: 'List each file in the vault with its state and sensitivity.',
    input: { wait: z.boolean().optional().describe('Rescan, and return when the index is current.') },
    output: z.object({
      vault: z.string(),
      absence,
      files: z.array(
        label.extend({
          open,
          state: z.enum(['indexed', 'ignored', 'failed', 'waiting']),
          reason: z.string().nullable(),
          code: errorCode.optional(),
        }),
      ),
    }),
    command: command('vault status', '--wait'),
  }),
};

export const reads = z
  .array(z.object({ operation, allowed: z.int(), asked: z.int(), of: z.int() }))
  .describe('For each way of reading, how many documents need no card and how many need one.');
export type Reads = z.infer<typeof reads>;

const treeRow = z.object({
  path: z.string(),
  state: z.enum(['folder', 'indexed', 'waiting', 'failed', 'ignored', 'skipped']),
  reason: z.string().nullable(),
  sensitivity,
  open: z.boolean().describe('Its readers also get contacts and door and wifi codes.'),
  origin: z
    .enum(['own', 'inherited', 'default', 'agent', 'document', 'followed'])
    .describe('Where the sensitivity comes from.'),
  hasLabel: z.boolean().describe('Whether "unlabel" has something to remove.'),
  mix: z
    .record(z.string(), z.int())
    .describe('How many of its files have each label, such as "friends, open".'),
  gets: reads.optional().describe('With "as": what that peer gets of it.'),
  files: z.int().describe('At or beneath the path.'),
  failed: z.int(),
  omitted: z.int().describe("How many of an open folder's entries are past its limit."),
});
export type TreeRow = z.infer<typeof treeRow>;

const lines = z.array(source.extend({ text: z.string().describe('As a peer would get it.') }));

export const BROWSING_METHODS = {
  'vault.tree': ownersRead({
    description: 'List the open folders of the vault, each before its entries, with labels and states.',
    input: {
      open: z
        .array(z.strictObject({ path: vaultPath, limit: z.int().min(1).max(100_000) }))
        .max(1000)
        .describe('The folders to list, and how many entries of each.'),
      filter: z.string().max(200).optional().describe('Only files with this in their path or state.'),
      as: peerName.optional().describe('Only what this peer can get, under the names that it is shown.'),
    },
    output: z.object({ vault: z.string(), absence, rows: z.array(treeRow) }),
  }),
  'vault.removed': ownersRead({
    description:
      'List what redaction removes from the shared documents at a path, what opening adds, and the lines that leave but might be secrets.',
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
    command: command('vault removed <path>', 'house'),
  }),
  'vault.read': ownersRead({
    description:
      "Show a stretch of one of the own documents as the index holds it, around a source's line or page.",
    input: { path: vaultPath, ...placeInNote },
    output: stretch,
  }),
  search: ownersRead({
    description: "List the own vault's best documents for a question, each with its best passage.",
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
    command: command('search <question>', '"spare key" --limit 5'),
  }),
};
