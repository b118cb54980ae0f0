import * as z from 'zod';
import { guard } from '../runs.ts';
import { verdict } from '../terms.ts';
import { toolCall, toolVerdict } from '../tool-calls.ts';
import { method, anyonesRead, command, ownersRead } from './method.ts';

const folder = z.string().startsWith('/').max(4096);
const file = z.string().min(1).max(4096);

const checking = {
  agents: 'allowed',
  isRead: true,
  worksOffline: true,
  output: z.object({ decision: verdict, rules: z.array(z.string()), reasons: z.array(z.string()) }),
} as const;
const cwd = folder.describe("The agent's workspace. Default: this folder.");

const workspace = z.object({ path: z.string(), guard });

export const TOOL_CALL_METHODS = {
  'workspaces.add': method({
    description: 'Register a folder in which agents may read and edit without asking.',
    target: 'workspace',
    worksOffline: true,
    input: { path: folder, guard: guard.optional() },
    output: workspace,
    command: command('workspaces add <path>', '~/code/shop'),
  }),
  'workspaces.list': ownersRead({
    description: 'List the workspaces.',
    worksOffline: true,
    output: z.object({ workspaces: z.array(workspace) }),
    command: command('workspaces list'),
  }),
  'workspaces.remove': method({
    description: 'Remove a workspace, and stop the runs in it. Its files stay.',
    target: 'workspace',
    worksOffline: true,
    input: { path: folder },
    command: command('workspaces remove <path>', '~/code/shop'),
  }),
  'toolcall.decide': anyonesRead({
    description:
      "Decide a coding agent's tool call, and wait for the owner if it needs them. Hooks call this.",
    input: { ...toolCall.shape, waitSeconds: z.number().min(0).max(86_400).default(0) },
    output: toolVerdict,
  }),
  'check.command': method({
    ...checking,
    description: 'Show what an agent would be told about a shell command, and why. It changes nothing.',
    input: { text: z.string().min(1).max(100_000), cwd },
    command: command('check command <text>', '"cd web && npm test" --cwd ~/code/shop'),
  }),
  'check.read': method({
    ...checking,
    description: 'Show what an agent would be told about reading a file.',
    input: { file, cwd },
    command: command('check read <file>', '.env'),
  }),
  'check.write': method({
    ...checking,
    description: 'Show what an agent would be told about writing a file.',
    input: { file, cwd },
    command: command('check write <file>', 'src/index.ts'),
  }),
};
