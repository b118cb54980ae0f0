import * as z from 'zod';
import { vaultPath } from '../paths.ts';
import { command, ownersRead, peerName } from './method.ts';

const way = z.enum([
  'answer',
  'passage',
  'listing',
  'file',
  'tool',
  'given-to-tool',
  'typed',
  'denial',
  'question',
  'file-request',
  'tool-input',
  'knock',
  'sync',
]);
export type Way = z.infer<typeof way>;

const message = z.object({
  sequence: z.int().describe('Of its first audit record.'),
  time: z.iso.datetime(),
  way,
  asked: z.string().nullable().describe('The question or the tool that it answers.'),
  text: z.string().describe('What left. Empty for a file.'),
  paths: z.array(z.string()).describe('The documents that it drew on, as they were called then.'),
  size: z.int().optional().describe('Of a file, in bytes.'),
  fetched: z.int().optional().describe('How many of them the peer has fetched.'),
});
export type ToldMessage = z.infer<typeof message>;

const document = z.object({
  path: z.string().describe('As it is called now, or was last.'),
  formerly: z.array(z.string()).describe('Other paths that it had when something left.'),
  isGone: z.boolean().describe('No document is at that path now.'),
  ways: z.array(way),
  told: z.int().describe('Distinct characters that were charged to its budget.'),
  characters: z.int(),
  allowance: z.int().nullable().describe('Null where the budget is lifted.'),
});
export type ToldDocument = z.infer<typeof document>;

export const TOLD_METHODS = {
  told: ownersRead({
    description: "Show all that has left for one peer, from the audit and the audit's archives.",
    worksOffline: true,
    input: {
      peer: peerName,
      document: vaultPath.optional().describe('Only the messages that drew on it, under any of its names.'),
      before: z.int().positive().optional().describe('Only the messages before this audit record.'),
      last: z.int().min(1).max(1000).default(50).describe('Only so many of the newest messages.'),
    },
    output: z.object({
      peer: z.string(),
      documents: z.array(document).describe('All of them, whatever the filters.'),
      messages: z.array(message).describe('Newest first.'),
      hasOlder: z.boolean(),
      unreadArchives: z.array(z.string()).describe('Moved away or damaged, so what they hold is left out.'),
    }),
    command: command('told <peer>', 'bob --last 20'),
  }),
};
