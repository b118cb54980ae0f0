import * as z from 'zod';
import { deliveryOutcome, deliveryView, triggerDefinition, triggerName, triggerState } from '../triggers.ts';
import { duration, method, anyonesRead, command, ownersRead } from './method.ts';

const triggerView = z.object({
  name: z.string(),
  state: triggerState,
  definition: triggerDefinition,
  hasSecret: z.boolean(),
  url: z.string().nullable().describe('The payload URL; null while the listener is off.'),
  steps: z.array(z.string()).describe('What remains before it works.'),
});
export type TriggerView = z.infer<typeof triggerView>;

const name = triggerName;
const delivery = z.string().min(1).max(200).describe("Its number, or the sender's id for it.");
const trial = z.object({
  outcome: deliveryOutcome,
  reason: z.string(),
  work: z.string().optional().describe("The note, the tool's input or the prompt."),
});
export type TriggerTrial = z.infer<typeof trial>;
const one = z.object({ trigger: triggerView });

export const TRIGGER_METHODS = {
  'triggers.add': method({
    description: "Draft a trigger, or with replace overwrite one. An agent's change returns it to draft.",
    agents: 'allowed',
    worksOffline: true,
    input: {
      name,
      ...triggerDefinition.shape,
      replace: z.boolean().optional().describe('Overwrite the trigger that has this name.'),
    },
    output: one,
    command: command(
      'triggers add <name>',
      'reviews --source github --event pull_request.opened --note "New: {{pull_request.title}}"',
    ),
  }),
  'triggers.list': anyonesRead({
    description: 'List the triggers. An agent sees those that it drafted.',
    worksOffline: true,
    output: z.object({ triggers: z.array(triggerView) }),
    command: command('triggers list'),
  }),
  'triggers.secret': method({
    description: "Set a trigger's secret, from standard input or a prompt. It is never shown again.",
    target: 'trigger',
    secrets: ['secret'],
    worksOffline: true,
    input: {
      name,
      secret: z.string().max(1024),
      overlap: duration.optional().describe('Take the old secret too for this long.'),
    },
    output: one,
    command: command('triggers secret <name>', 'reviews --overlap 1h'),
  }),
  'triggers.enable': method({
    description: 'Let a trigger start its work.',
    target: 'trigger',
    worksOffline: true,
    input: { name },
    output: one,
    command: command('triggers enable <name>', 'reviews'),
  }),
  'triggers.pause': method({
    description: 'Stop a trigger from starting work, until the owner enables it again.',
    agents: 'allowed',
    worksOffline: true,
    input: { name },
    output: z.object({ name: z.string(), state: triggerState }),
    command: command('triggers pause <name>', 'reviews'),
  }),
  'triggers.remove': method({
    description: 'Remove a trigger, with its secret and its rules.',
    target: 'trigger',
    worksOffline: true,
    input: { name },
    command: command('triggers remove <name>', 'reviews'),
  }),
  'triggers.deliveries': ownersRead({
    description: 'List the latest deliveries, each with its outcome and why.',
    worksOffline: true,
    input: { name: name.optional(), last: z.int().min(1).max(20_000).default(200) },
    output: z.object({ deliveries: z.array(deliveryView) }),
    command: command('triggers deliveries <name>', 'reviews'),
  }),
  'triggers.test': ownersRead({
    description: 'Explain what a stored delivery would come to now. Nothing runs.',
    worksOffline: true,
    input: { delivery },
    output: trial,
    command: command('triggers test <delivery>', '12'),
  }),
  'triggers.try': ownersRead({
    description: 'Explain what a payload would come to, were it signed. Nothing runs, and nothing is logged.',
    input: {
      name,
      event: z
        .string()
        .max(200)
        .default('')
        .describe("The event's name, where the sender puts it in a header."),
      payload: z.string().min(1).max(1_000_000).describe("The delivery's body."),
    },
    output: trial,
  }),
  'triggers.replay': method({
    description: 'Check the signature of a stored delivery again, and run it as if it were new.',
    target: 'delivery',
    input: { delivery },
    output: z.object({ number: z.int(), outcome: deliveryOutcome, reason: z.string() }),
    command: command('triggers replay <delivery>', '12'),
  }),
};
