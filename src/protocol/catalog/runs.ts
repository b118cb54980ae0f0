import * as z from 'zod';
import { RUN_LIMITS, runEntry, runView } from '../runs.ts';
import { method } from './method.ts';

const id = z.string().min(1).max(40).describe("The run's id.");
const text = z.string().trim().min(1).max(RUN_LIMITS.promptCharacters);

export const RUN_METHODS = {
  run: method({
    startsWork: true,
    description: 'Start a coding agent in a sandbox, on a registered workspace.',
    target: 'new-run',
    input: {
      agent: z.string().min(1).max(40).describe('A preset, or an agent that was added.'),
      workspace: z
        .string()
        .max(4096)
        .regex(/^\/[^\0]*$/, 'must be an absolute path')
        .describe('The folder that it works in.'),
      prompt: text.describe('What it should do.'),
    },
    output: runView,
    command: {
      words: 'run',
      arguments: ['agent', 'prompt'],
      example: 'run qwen --workspace /srv/shop "Fix the failing test"',
    },
  }),
  'runs.list': method({
    description: 'List the latest runs. An agent sees those that it started.',
    agents: 'allowed',
    isRead: true,
    worksOffline: true,
    input: {},
    output: z.object({ runs: z.array(runView) }),
    command: { words: 'runs', example: 'runs' },
  }),
  'runs.follow': method({
    description: "Read a run's transcript, and wait for more while its turn lasts.",
    agents: 'allowed',
    isRead: true,
    input: {
      id,
      after: z.int().nonnegative().default(0).describe('The last entry already seen.'),
      timeout: z.number().min(0).max(300).default(30).describe('Seconds to wait for a new entry.'),
    },
    output: z.object({ run: runView, entries: z.array(runEntry) }),
    command: { words: 'runs follow', arguments: ['id'], example: 'runs follow 7c1e09ab52d4' },
  }),
  'runs.send': method({
    startsWork: true,
    description: 'Continue a run with more text. It never answers a card.',
    agents: 'allowed',
    input: { id, text: text.describe('The next prompt. It waits for the end of a turn under way.') },
    output: z.object({ run: runView, after: z.int().describe('Follow from this entry.') }),
    command: {
      words: 'runs send',
      arguments: ['id', 'text'],
      example: 'runs send 7c1e09ab52d4 "Now add a test"',
    },
  }),
  'runs.stop': method({
    description: 'Stop a run with its processes and the runs that it started, and withdraw their cards.',
    agents: 'allowed',
    input: { id },
    output: runView,
    command: { words: 'runs stop', arguments: ['id'], example: 'runs stop 7c1e09ab52d4' },
  }),
};
