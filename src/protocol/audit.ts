import * as z from 'zod';
import { errorCode } from './errors.ts';
import { sensitivity, verdict } from './terms.ts';

export const auditRecord = z.strictObject({
  sequence: z.int(),
  time: z.iso.datetime(),
  kind: z
    .enum(['served', 'sent', 'received', 'act', 'flood'])
    .describe(
      'A message to this node with its reply; one from it; the reply to that; a local call; a count.',
    ),
  actor: z.string().describe('"peer", "stranger", "owner", "node", "agent" or "agent:RUN".'),
  peer: z.string().nullable(),
  publicKey: z.string().nullable().describe("The key that the peer's signature was checked against."),
  intent: z.string(),
  decision: verdict,
  rule: z.string().nullable().describe('The limit, rule or default that decided.'),
  resources: z.array(z.string()),
  documents: z
    .array(z.int())
    .optional()
    .describe('For a peer: the numbers of the resources, which outlast a rename.'),
  sensitivity: sensitivity.nullable().describe('Of the most sensitive resource.'),
  responseType: z.string().nullable(),
  error: errorCode.optional(),
  asked: z.unknown().optional(),
  left: z.unknown().optional().describe('Exactly what was sent to the peer.'),
  states: z.array(z.string()).optional().describe("The request's path through its machine."),
  session: z.string().optional().describe('The browser session that the owner acted from.'),
  count: z.int().optional(),
});
export type AuditRecord = z.infer<typeof auditRecord>;

export const told = z.object({
  sentence: z.string(),
  outcome: z.enum([
    'answered',
    'nothing found',
    'refused',
    'held',
    'expired',
    'failed',
    'allowed',
    'sent',
    'done',
  ]),
});
export type Told = z.infer<typeof told>;

export const checkpoint = z.strictObject({
  sequence: z.int().positive(),
  hash: z.string(),
  signature: z.string(),
});
export type Checkpoint = z.infer<typeof checkpoint>;
