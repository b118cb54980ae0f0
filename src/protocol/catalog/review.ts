import * as z from 'zod';
import { vaultPath } from '../paths.ts';
import { level, operation, verdict } from '../terms.ts';
import { peerName, command, ownersRead } from './method.ts';
import { RULE_METHODS } from './rules.ts';
import { VAULT_METHODS } from './vault.ts';

const machineName = z.enum(['request', 'approval', 'bond', 'conversation', 'run', 'trigger']);
export type MachineName = z.infer<typeof machineName>;

const graph = z.object({
  name: machineName,
  description: z.string(),
  initial: z.string(),
  states: z.array(z.object({ name: z.string(), description: z.string(), isFinal: z.boolean() })),
  transitions: z.array(
    z.object({
      from: z.string().nullable().describe('Null for any state.'),
      to: z.string(),
      event: z.string().describe('Empty where it is taken at once.'),
      guard: z.string().nullable().describe('"if ..." or "otherwise".'),
    }),
  ),
});
export type Graph = z.infer<typeof graph>;

const trace = z.object({
  title: z.string(),
  machine: machineName.nullable().describe('Null where it passed through none.'),
  states: z.array(z.string()),
  decision: verdict,
  rules: z.array(z.string()),
  reasons: z.array(z.string()),
  documents: z.array(z.string()),
});
export type Trace = z.infer<typeof trace>;

const change = z.discriminatedUnion('method', [
  z.strictObject({ method: z.literal('label'), input: VAULT_METHODS.label.input }),
  z.strictObject({ method: z.literal('rules.add'), input: RULE_METHODS['rules.add'].input }),
  z.strictObject({ method: z.literal('rules.remove'), input: RULE_METHODS['rules.remove'].input }),
]);

const shift = { who: z.string(), before: verdict, after: verdict };

export const REVIEW_METHODS = {
  'review.machines': ownersRead({
    description: "Every state machine's graph, with how many things are in each state.",
    output: z.object({
      machines: z.array(graph.extend({ counted: z.string(), counts: z.record(z.string(), z.int()) })),
    }),
  }),
  'review.record': ownersRead({
    description: "Show an audit record's path through its machine, and the rule that decided.",
    worksOffline: true,
    input: { sequence: z.int().positive().describe("The record's number.") },
    output: trace,
    command: command('review record <sequence>', '1'),
  }),
  'review.request': ownersRead({
    description: 'Show the path that a made-up request would take, and the rule that would decide.',
    input: {
      operation,
      path: vaultPath.optional().describe('A document, or for a task the name of a tool.'),
      peer: peerName.optional().describe('Who asks. Default: a new peer at the level.'),
      level: z.enum([...level.options, 'agent']).default('friend'),
      question: z.string().min(1).max(1000).optional(),
    },
    output: trace,
    command: command('review request <operation> <path>', 'file.read recipes/bread.md --peer bob'),
  }),
  'review.command': ownersRead({
    description: "Trace a made-up command of an agent's. Nothing runs.",
    input: { text: z.string().min(1).max(4000), cwd: z.string().startsWith('/').max(4096) },
    output: trace,
  }),
  'review.matrix': ownersRead({
    description: 'Show who may do what to a folder, and to each folder in it.',
    worksOffline: true,
    input: {
      folder: vaultPath.default('.'),
      ifResumed: z.boolean().optional().describe('Suppose that the node is not paused.'),
    },
    output: z.object({
      askers: z.array(z.string()),
      folders: z.array(
        z.object({
          path: z.string(),
          documents: z.int(),
          cells: z
            .array(z.array(z.object({ operation, allowed: z.int(), asked: z.int(), of: z.int() })))
            .describe('For each asker and read, how many documents need no card and how many need one.'),
        }),
      ),
      isPaused: z.boolean(),
      leftOut: z.object({ folders: z.int(), peers: z.int() }),
    }),
    command: command('review matrix', '--folder recipes'),
  }),
  'review.change': ownersRead({
    description:
      'Show what a label, a new rule or the removal of a rule would change. Nothing is saved, and a pause is left aside.',
    worksOffline: true,
    input: { change },
    output: z.object({
      access: z.array(z.object({ ...shift, operation, count: z.int(), examples: z.array(z.string()) })),
      opened: z.int().describe('How many documents would become open.'),
      closed: z.int(),
      broken: z.array(z.object({ id: z.string(), who: z.string(), path: z.string(), place: z.string() })),
      past: z
        .array(z.object({ ...shift, sequence: z.int(), time: z.string(), what: z.string() }))
        .describe("Newest first. `before` is what today's policy makes of it."),
      replayed: z.int().describe('How many past requests were decided again.'),
      unanswered: z
        .int()
        .describe('Past questions that found nothing, from askers who would gain documents.'),
    }),
  }),
};
