import * as z from 'zod';
import { vaultPath } from '../paths.ts';
import { level, operation, verdict } from '../terms.ts';
import { told } from '../audit.ts';
import { peerName, command, ownersRead } from './method.ts';
import { RULE_METHODS } from './rules.ts';
import { reads, VAULT_METHODS } from './vault.ts';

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
  answer: z.array(z.string()).describe('What came of it, or would, in sentences.'),
  reasons: z.array(z.string()),
  standingRules: z.array(z.string()).describe('The rules and assertions among "rules" that are still there.'),
  documents: z.array(z.string()),
});
export type Trace = z.infer<typeof trace>;

const change = z.discriminatedUnion('method', [
  z.strictObject({ method: z.literal('label'), input: VAULT_METHODS.label.input }),
  z.strictObject({ method: z.literal('unlabel'), input: VAULT_METHODS.unlabel.input }),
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
  'review.latest': ownersRead({
    description: 'List the latest requests of peers and agents, newest first.',
    output: z.object({ requests: z.array(told.extend({ sequence: z.int() })) }),
  }),
  'review.peer': ownersRead({
    description: 'Say what a peer can get, and which rules decide that.',
    input: { peer: peerName },
    output: trace,
    command: command('review peer <peer>', 'bob'),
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
          cells: z.array(reads).describe('One for each asker.'),
        }),
      ),
      isPaused: z.boolean(),
      leftOut: z.object({ folders: z.int(), peers: z.int() }),
    }),
    command: command('review matrix', '--folder recipes'),
  }),
  'review.change': ownersRead({
    description:
      'Show what adding or removing a label or a rule would change. Nothing is saved, and a pause is left aside.',
    worksOffline: true,
    input: { change },
    output: z.object({
      rule: z.string().optional().describe('The rule that would be added, as a sentence.'),
      access: z.array(z.object({ ...shift, operation, count: z.int(), examples: z.array(z.string()) })),
      opened: z.int().describe('How many documents would become open.'),
      closed: z.int(),
      broken: z.array(z.object({ id: z.string(), who: z.string(), path: z.string(), place: z.string() })),
      past: z
        .array(
          z.object({
            ...shift,
            sequence: z.int(),
            time: z.string(),
            what: z.string(),
            documents: z.int().describe('How many more its reply would name, or fewer.'),
          }),
        )
        .describe("Newest first. `before` is what today's policy makes of it."),
      replayed: z.int().describe('How many past requests were decided again.'),
      unanswered: z
        .int()
        .describe('Past questions that found nothing, from askers who would gain documents.'),
    }),
  }),
};
