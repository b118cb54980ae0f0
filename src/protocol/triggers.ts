import * as z from 'zod';
import { guard } from './runs.ts';
import { DAY, MINUTE } from './time.ts';

/** docs/tools-and-webhooks.md and docs/reference/limits.md explain each. */
export const TRIGGER_LIMITS = {
  triggers: 100,
  timestampToleranceMs: 5 * MINUTE,
  rememberedMs: 90 * DAY,
  loggedMs: 30 * DAY,
  loggedDeliveries: 20_000,
  loggedRejections: 200,
  storedBodyBytes: 256 * 1024 * 1024,
  waitingDeliveries: 1000,
  valueCharacters: 8000,
  noteCharacters: 2000,
  capWindowMs: DAY,
  runsOfSender: 2,
  waitingOfSender: 20,
  /** Of a trigger's runs in a day, for one sender who is no member. */
  outsidersShare: 0.2,
} as const;

export const triggerName = z
  .string()
  .regex(/^[a-z0-9][a-z0-9_-]{0,63}$/i, 'may hold letters, digits, - and _');
export const triggerState = z.enum(['draft', 'needs-secret', 'active', 'paused']);
export type TriggerState = z.infer<typeof triggerState>;

const filter = (what: string) =>
  z
    .array(z.string().min(1).max(200))
    .max(20)
    .optional()
    .describe(`Only ${what}; may be repeated, or given as a,b.`);
export const FIELD_FILTER = /^([\w.*-]+)(!?)=(.*)$/s;
const SENDERS =
  'anyone|members|owner|member|collaborator|contributor|first_time_contributor|first_timer|none';
const SENDER = `(${SENDERS}|@[^,\\s]+)`;
const template = z.string().min(1).max(10_000);

export const triggerDefinition = z.strictObject({
  source: z
    .enum(['github', 'bitbucket', 'standard'])
    .describe('Who signs it; "standard" is Standard Webhooks.'),
  guard: guard
    .optional()
    .describe('With "sandbox" here and on the workspace, commands in its runs need no card.'),
  event: filter('this event, such as pull_request or pull_request.opened'),
  action: filter('this action'),
  repository: filter('this repository, as owner/name'),
  branch: filter('this branch (of a pull request, its target); * matches any text'),
  label: filter('when this label is added, or for other events an issue or pull request that has it'),
  where: z
    .array(z.string().max(500).regex(FIELD_FILTER, 'must look like FIELD=VALUE or FIELD!=VALUE'))
    .max(20)
    .optional()
    .describe("Only where a payload's field is so, as in comment.body=/fix* or pull_request.draft!=true."),
  from: z
    .array(
      z
        .string()
        .max(1000)
        .refine(
          (text) => new RegExp(`^${SENDER}(, *${SENDER})*$`, 'i').test(text),
          `must be @ACCOUNT or one of ${SENDERS.replaceAll('|', ', ')}`,
        ),
    )
    .max(20)
    .optional()
    .describe(
      'Only these senders: members, anyone, an association or @ACCOUNT. Default: members for a run, else anyone.',
    ),
  ignoreSender: filter('events that were not caused by this account'),
  note: template
    .optional()
    .describe('Leave the owner this note. {{pull_request.title}} is a field of the payload.'),
  tool: z.string().min(1).max(64).optional().describe('Call this tool.'),
  input: template.optional().describe("The tool's input, as JSON whose strings may name fields."),
  agent: z.string().min(1).max(64).optional().describe('Start this coding agent, supervised.'),
  workspace: z.string().startsWith('/').max(4096).optional(),
  prompt: template.optional().describe('Fields in it are marked as untrusted.'),
  local: z.boolean().optional().describe('Start its runs from your checkout, and not from the forge.'),
  perSubject: z
    .int()
    .min(1)
    .default(5)
    .describe('The most runs or tool calls in a day for one pull request, issue or branch.'),
  perDay: z.int().min(1).default(50).describe('The most runs or tool calls in a day.'),
});
export type TriggerDefinition = z.infer<typeof triggerDefinition>;

export const deliveryOutcome = z.enum([
  'waiting',
  'ran',
  'connected',
  'duplicate',
  'no-match',
  'inactive',
  'capped',
  'failed',
  'unreadable',
  'rejected',
]);
export type DeliveryOutcome = z.infer<typeof deliveryOutcome>;

export const deliveryView = z.object({
  number: z.int().describe('For "triggers test" and "triggers replay".'),
  id: z.string().nullable().describe("The sender's id for it."),
  trigger: z.string(),
  time: z.int(),
  event: z.string().nullable(),
  subject: z.string().nullable(),
  outcome: deliveryOutcome,
  reason: z.string(),
  run: z.string().nullable(),
});
export type DeliveryView = z.infer<typeof deliveryView>;
