import * as z from 'zod';
import { operation } from './terms.ts';

export const effect = z.enum(['allow', 'ask', 'deny']);
export type Effect = z.infer<typeof effect>;

/** `read` stands for all four ways of reading a document. Allowing `budget` lifts the disclosure budget. */
const vaultRuleKind = z.enum([...operation.options, 'read', 'budget']);

/** For agents: a command's leading words, a group of everyday calls, a glob to read and write or only to read, a tool's name, a host to fetch from or to connect to, a peer to ask. */
export const agentRuleKind = z.enum([
  'command',
  'group',
  'path',
  'read-path',
  'tool',
  'fetch',
  'connect',
  'question',
]);

export const ruleKind = z.enum([...vaultRuleKind.options, ...agentRuleKind.options]);
export type RuleKind = z.infer<typeof ruleKind>;

export const rule = z.strictObject({
  id: z.string(),
  effect,
  kind: ruleKind,
  pattern: z.string().describe('A document or folder in the vault; "." is all of it.'),
  subject: z
    .string()
    .nullable()
    .describe('A peer\'s id, "agent" for the agents on this machine, or null for every peer.'),
  expires: z.int().nullable(),
  overrides: z.array(z.string()).describe('For an allow given on a card: the asks that raised the card.'),
  workspace: z.string().optional().describe('The only workspace or folder in which it holds.'),
  reach: z
    .enum(['exact', 'options', 'like', 'names', 'pages'])
    .optional()
    .describe(
      'An allow from a card covers the pattern alone, also harmless options, also other operands, only listing names, or getting any page of a port.',
    ),
});
export type Rule = z.infer<typeof rule>;
