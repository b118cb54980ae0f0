import * as z from 'zod';
import { method } from './method.ts';

const name = z
  .string()
  .regex(/^[a-z][a-z0-9-]{0,39}$/, 'must be lower-case letters, digits and dashes')
  .describe("The agent's name.");
const ONE_LINE = /^\P{Cc}*$/u;
const line = z.string().min(1).max(4096).regex(ONE_LINE, 'must be one line of text');

const agent = z.object({
  name: z.string(),
  isPreset: z.boolean(),
  command: z.array(z.string()),
  hosts: z.array(z.string()),
  variables: z.array(z.string()).describe('The names of the variables that are set for it.'),
  mounts: z.array(z.string()),
  credentialVariable: z.string().nullable(),
  hasCredential: z.boolean(),
});
export type ListedAgent = z.infer<typeof agent>;

export const AGENT_METHODS = {
  'agents.list': method({
    description: 'List the coding agents that this node can start.',
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: {},
    output: z.object({ agents: z.array(agent) }),
    command: { words: 'agents list', example: 'agents list' },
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
        .describe('HOST or HOST:PORT that it may reach; port 443 by default. Replaces the list.'),
      env: z
        .array(line.regex(/^[A-Za-z_]\w*=/, 'must look like NAME=VALUE'))
        .max(50)
        .optional()
        .describe('NAME=VALUE for its environment. Not for secrets.'),
      credentialVariable: z
        .string()
        .regex(/^[A-Za-z_]\w{0,99}$/, "must be a variable's name")
        .optional()
        .describe('The variable in which it gets its credential.'),
      mount: z.array(line).max(20).optional().describe('A folder that it may read. Replaces the list.'),
    },
    unaudited: ['env'],
    output: agent,
    command: {
      words: 'agents add',
      arguments: ['name'],
      example: 'agents add qwen --host 127.0.0.1:8080 --env OPENAI_BASE_URL=http://127.0.0.1:8080/v1',
    },
  }),
  'agents.remove': method({
    description: 'Remove an agent and its credential. A preset goes back to how it was shipped.',
    target: 'agent',
    worksOffline: true,
    input: { name },
    output: z.object({ name: z.string(), isPreset: z.boolean() }),
    command: { words: 'agents remove', arguments: ['name'], example: 'agents remove qwen' },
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
    command: { words: 'agents credential', arguments: ['name'], example: 'agents credential claude' },
  }),
};
