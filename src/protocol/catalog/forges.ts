import * as z from 'zod';
import { card } from '../cards.ts';
import { branchName, forge, FORGE_LIMITS, forgeKind } from '../forges.ts';
import { command, method, ownersRead } from './method.ts';

const workspace = z
  .string()
  .max(4096)
  .regex(/^\/[^\0]*$/, 'must be an absolute path')
  .describe('A registered workspace.');

export const FORGE_METHODS = {
  'forges.add': method({
    description: "Name a workspace's repository on a forge, with a token from standard input or a prompt.",
    agents: 'refused',
    worksOffline: true,
    input: {
      workspace,
      url: z.string().max(1000).describe("The repository's address, as in https://github.com/acme/shop."),
      kind: forgeKind.optional(),
      token: z
        .string()
        .trim()
        .regex(/^[!-~]{1,4096}$/, 'must be one word of ASCII')
        .optional()
        .describe('Left out, the one stored for this address stays.'),
    },
    secrets: ['token'],
    unaudited: ['url'],
    output: forge,
    command: command('forges add <workspace> <url>', '~/code/shop https://github.com/acme/shop'),
  }),
  'forges.list': ownersRead({
    description: "List the workspaces' forges.",
    worksOffline: true,
    output: z.object({ forges: z.array(forge) }),
    command: command('forges list'),
  }),
  'forges.try': ownersRead({
    description: "Ask a workspace's forge for its repository, with the stored token. It changes nothing.",
    input: { workspace },
    output: z.object({ defaultBranch: z.string() }),
  }),
  'forges.remove': method({
    description: "Forget a workspace's forge, and delete its token.",
    agents: 'refused',
    worksOffline: true,
    input: { workspace },
    command: command('forges remove <workspace>', '~/code/shop'),
  }),
  'runs.publish': method({
    description: "Raise a card that pushes a run's changes and opens a pull request, or that comments.",
    agents: 'refused',
    startsWork: true,
    input: {
      id: z.string().min(1).max(40).describe("The run's id."),
      title: z.string().trim().min(1).max(FORGE_LIMITS.titleCharacters).optional(),
      body: z
        .string()
        .trim()
        .min(1)
        .max(FORGE_LIMITS.textCharacters)
        .optional()
        .describe("Default: the agent's last message."),
      base: branchName.optional().describe("The pull request's target. Default: where the run started."),
      comment: z.int().min(1).optional().describe('Push nothing, and comment on this issue or pull request.'),
    },
    output: z.object({
      card: card.optional(),
      link: z.string().optional().describe('What approving the card returns.'),
    }),
    command: command('runs publish <id>', '7c1e09ab52d4 --title "Fix the price of tea"'),
  }),
};
