import * as z from 'zod';
import { RUN_LIMITS, runChanges, runEntry, runView, unsentText } from '../runs.ts';
import { method, anyonesRead, command, ownersRead } from './method.ts';

const name = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,39}$/, 'must be lower-case letters, digits and dashes')
  .describe("The agent's name.");
const ONE_LINE = /^\P{Cc}*$/u;
const line = z.string().min(1).max(4096).regex(ONE_LINE, 'must be one line of text');

const credentialIn = z
  .enum(['proxy', 'sandbox'])
  .describe(
    'With "sandbox" the agent gets the real key, not a stand-in: for one that signs with it. Default: proxy.',
  );

const agent = z.object({
  name: z.string(),
  isPreset: z.boolean(),
  command: z.array(z.string()),
  hosts: z.array(z.string()),
  variables: z.array(z.string()).describe('The names of the variables that are set for it.'),
  mounts: z.array(z.string()),
  credentialVariable: z.string().nullable(),
  credentialHost: z.string().nullable().describe('The one host that gets the credential.'),
  credentialIn,
  hasCredential: z.boolean(),
});
export type ListedAgent = z.infer<typeof agent>;

export const AGENT_METHODS = {
  'agents.list': ownersRead({
    description: 'List the coding agents that this node can start.',
    worksOffline: true,
    output: z.object({ agents: z.array(agent) }),
    command: command('agents list'),
  }),
  'agents.add': method({
    description: 'Add an Agent Client Protocol agent, or change one. What is left out stays as it was.',
    target: 'agent',
    worksOffline: true,
    input: {
      name,
      command: line.optional().describe('The program and its arguments, quoted as in a shell.'),
      host: z
        .array(line)
        .max(50)
        .optional()
        .describe(
          'HOST, *.DOMAIN or either with :PORT that it may reach; port 443 by default. Replaces the list.',
        ),
      env: z
        .array(line.regex(/^[A-Za-z_]\w*=/, 'must look like NAME=VALUE'))
        .max(50)
        .optional()
        .describe('NAME=VALUE for its environment. Not for secrets.'),
      unset: z.array(line).max(50).optional().describe("A variable to take away. A preset's own goes back."),
      credentialVariable: z
        .string()
        .regex(/^[A-Za-z_]\w{0,99}$/, "must be a variable's name")
        .optional()
        .describe('The variable in which it gets its credential.'),
      credentialHost: z
        .string()
        .max(4096)
        .optional()
        .describe(
          'The one host that gets the credential, where that is not clear. Empty: work it out again.',
        ),
      credentialIn: credentialIn.optional(),
      mount: z.array(line).max(20).optional().describe('A folder that it may read. Replaces the list.'),
    },
    unaudited: ['env'],
    output: agent,
    command: command(
      'agents add <name>',
      'qwen --host 127.0.0.1:8080 --env OPENAI_BASE_URL=http://127.0.0.1:8080/v1',
    ),
  }),
  'agents.remove': method({
    description: 'Remove an agent and its credential. A preset goes back to how it was shipped.',
    target: 'agent',
    worksOffline: true,
    input: { name },
    output: z.object({ name: z.string(), isPreset: z.boolean() }),
    command: command('agents remove <name>', 'qwen'),
  }),
  'agents.credential': method({
    description: "Store the provider's key for an agent, from standard input or a prompt.",
    target: 'agent',
    worksOffline: true,
    input: {
      name,
      credential: z
        .string()
        .trim()
        .min(1)
        .max(16_384)
        .regex(ONE_LINE, 'must be one line of text')
        .describe("The provider's key."),
    },
    secrets: ['credential'],
    output: agent,
    command: command('agents credential <name>', 'claude'),
  }),
  'agents.forget': method({
    description: "Delete an agent's stored credential, and keep its settings.",
    target: 'agent',
    worksOffline: true,
    input: { name },
    output: agent,
    command: command('agents forget <name>', 'claude'),
  }),
};

export const SETUP_METHODS = {
  'setup.undo': method({
    description: "Take Nuncio's hook out of an agent's settings. On the command line: setup AGENT --undo.",
    target: 'hook',
    worksOffline: true,
    input: {
      agent: z.enum(['claude', 'codex', 'gemini']),
      file: z.string().startsWith('/').max(4096).describe('The settings file.'),
    },
    output: z.object({ removed: z.boolean() }),
  }),
  'setup.rules': method({
    description: 'Add the starter rules, which allow reading commands, checks, commits and look-ups.',
    target: 'starter-rules',
    worksOffline: true,
    output: z.object({ added: z.int() }),
  }),
};

const id = z.string().min(1).max(40).describe("The run's id.");
const text = z.string().trim().min(1).max(RUN_LIMITS.promptCharacters);

const workspace = z
  .string()
  .max(4096)
  .regex(/^\/[^\0]*$/, 'must be an absolute path')
  .describe('The folder that it works in.');

export const RUN_METHODS = {
  'agents.try': method({
    startsWork: true,
    description: 'See whether an agent starts in a workspace and opens a session. It gets no prompt.',
    agents: 'refused',
    input: { name, workspace },
    output: z.object({ works: z.boolean(), note: z.string() }),
  }),
  run: method({
    startsWork: true,
    description: 'Start a coding agent in a sandbox, on its own copy of a registered workspace.',
    target: 'new-run',
    input: {
      agent: z.string().min(1).max(40).describe('A preset, or an agent that was added.'),
      workspace,
      prompt: text.describe('What it should do.'),
      searchPath: z.string().max(16_384).optional().describe("The owner's PATH, where it is not the node's."),
    },
    unaudited: ['searchPath'],
    output: runView,
    command: command('run <agent> <prompt>', 'qwen --workspace /srv/shop "Fix the failing test"'),
  }),
  'runs.list': anyonesRead({
    description: 'List the latest runs. An agent sees those that it started.',
    worksOffline: true,
    output: z.object({ runs: z.array(runView) }),
    command: command('runs'),
  }),
  'runs.follow': anyonesRead({
    description: "Read a run's transcript, and wait for more while its turn lasts.",
    input: {
      id,
      after: z.int().nonnegative().default(0).describe('The last entry already seen.'),
      timeout: z.number().min(0).max(300).default(30).describe('Seconds to wait for a new entry.'),
    },
    output: z.object({ run: runView, entries: z.array(runEntry), unsent: z.array(unsentText) }),
    command: command('runs follow <id>', '7c1e09ab52d4'),
  }),
  'runs.send': method({
    startsWork: true,
    description: 'Continue a run with more text. It never answers a card.',
    agents: 'allowed',
    input: { id, text: text.describe('The next prompt. It waits for the end of a turn under way.') },
    output: z.object({ run: runView, after: z.int().describe('Follow from this entry.') }),
    command: command('runs send <id> <text>', '7c1e09ab52d4 "Now add a test"'),
  }),
  'runs.forget': method({
    description: 'Forget the texts that a run ended without being given.',
    agents: 'refused',
    input: { id },
  }),
  'runs.stop': method({
    description: 'Stop a run with its processes and the runs that it started, and withdraw their cards.',
    agents: 'allowed',
    input: { id },
    output: runView,
    command: command('runs stop <id>', '7c1e09ab52d4'),
  }),
  'runs.diff': anyonesRead({
    description: 'Show what a run has changed in its copy, with marks on hooks, settings and build scripts.',
    input: { id },
    output: runChanges,
    command: command('runs diff <id>', '7c1e09ab52d4'),
  }),
  'runs.apply': method({
    description: "Merge a run's changes into your files, as they were shown. A conflict changes nothing.",
    agents: 'refused',
    input: {
      id,
      fingerprint: z
        .string()
        .max(64)
        .optional()
        .describe('Of the diff that you read. Default: the last one shown.'),
    },
    output: runChanges.omit({ patch: true }),
    command: command('runs apply <id>', '7c1e09ab52d4'),
  }),
  'runs.discard': method({
    description: 'Stop a run, and delete its copy with all that was not applied.',
    agents: 'refused',
    input: { id },
    output: runView,
    command: command('runs discard <id>', '7c1e09ab52d4'),
  }),
};
