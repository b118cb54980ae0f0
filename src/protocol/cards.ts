import * as z from 'zod';
import { rule } from './rules.ts';

const cardState = z.enum([
  'pending',
  'approved',
  'running',
  'done',
  'failed',
  'unknown',
  'denied',
  'expired',
  'changed',
  'void',
]);
export type CardState = z.infer<typeof cardState>;

export const card = z.strictObject({
  id: z.string(),
  kind: z
    .enum([
      'request',
      'call',
      'tool-call',
      'changes',
      'host',
      'port',
      'knock',
      'question',
      'passkey',
      'notice',
    ])
    .describe(
      "A peer's request, an agent's call or tool call, a run's changes, a host that it would reach, a server that it started, a stranger's knock, a question for you in person, a browser's new passkey, or something to know.",
    ),
  state: cardState,
  asker: z.string().describe('A peer\'s id, "agent", "agent:RUN" or "node".'),
  askerName: z.string(),
  summary: z.string(),
  call: z.strictObject({ method: z.string(), input: z.unknown() }).describe('Exactly what was asked.'),
  reason: z.string().describe('Why it needs the owner.'),
  shows: z
    .array(z.strictObject({ title: z.string(), text: z.string() }))
    .describe('What approving would send or change.'),
  always: z
    .array(rule.omit({ id: true, expires: true }))
    .describe('The rules that "always" would add; none where it is not offered.'),
  marks: z
    .array(z.string())
    .optional()
    .describe('The parts of a command that need approval, as written there.'),
  offersAllowance: z.boolean(),
  needs: z.array(z.string()).describe('Secret inputs that were dropped, to be given when approving.'),
  needsPassphrase: z.boolean().optional().describe('A browser must prove it again when approving.'),
  created: z.int(),
  deadline: z.int(),
  repeats: z.int(),
  decidedBy: z.string().optional(),
  decidedAt: z.int().optional(),
  note: z.string().optional(),
});
export type CardView = z.infer<typeof card>;
