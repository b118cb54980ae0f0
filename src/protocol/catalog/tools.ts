import * as z from 'zod';
import { manifest, toolCode, toolInput, toolName } from '../tools.ts';
import { requestResult } from './asking.ts';
import { method, peerName, anyonesRead, command } from './method.ts';

const name = toolName.describe("The tool's name.");

const toolSummary = z.object({
  name: z.string(),
  description: z.string(),
  hash: z.string().describe('SHA-256 of the manifest and the code.'),
  isEnabled: z.boolean(),
  author: z.string(),
});
export type ToolSummary = z.infer<typeof toolSummary>;
const oneTool = z.object({ tool: toolSummary });

export const TOOL_METHODS = {
  'tools.add': method({
    description: 'Draft a tool, or replace one. It stays disabled until the owner enables it.',
    agents: 'allowed',
    worksOffline: true,
    input: { manifest, code: toolCode.describe('A JavaScript module whose default export is the tool.') },
    output: oneTool,
    command: command('tools add', 'examples/tools/checklist'),
  }),
  'tools.list': anyonesRead({
    description: "List this node's tools.",
    worksOffline: true,
    output: z.object({ tools: z.array(toolSummary) }),
    command: command('tools list'),
  }),
  'tools.show': anyonesRead({
    description: "Show a tool's manifest and code.",
    worksOffline: true,
    input: { name },
    output: oneTool.extend({ manifest, code: z.string() }),
    command: command('tools show <name>', 'checklist'),
  }),
  'tools.enable': method({
    description: 'Let a tool be called, as it is now.',
    target: 'tool',
    worksOffline: true,
    input: {
      name,
      hash: z
        .string()
        .regex(/^[0-9a-f]{12,64}$/, 'must be at least 12 digits of the hash')
        .optional()
        .describe('Only if it still has the hash that "tools show" printed.'),
    },
    output: oneTool,
    command: command('tools enable <name>', 'checklist'),
  }),
  'tools.disable': method({
    description: 'Stop a tool from being called.',
    agents: 'allowed',
    worksOffline: true,
    input: { name },
    output: oneTool,
    command: command('tools disable <name>', 'checklist'),
  }),
  'tools.remove': method({
    description: 'Remove a tool.',
    target: 'tool',
    worksOffline: true,
    input: { name },
    command: command('tools remove <name>', 'checklist'),
  }),
  task: method({
    description: "Call a peer's tool, or one of this node's. By default it needs its owner's word.",
    agents: 'conditional',
    target: 'peer',
    isRead: true,
    sharesResult: true,
    input: {
      peer: peerName.describe('A peer\'s name or id, or "self" for this node.'),
      tool: name,
      input: toolInput.describe("A JSON object that fits the tool's input schema."),
    },
    output: requestResult,
    command: command('task <peer> <tool> <input>', `alice checklist '{"topic":"closing the cabin"}'`),
  }),
};
