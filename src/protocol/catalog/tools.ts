import * as z from 'zod';
import { manifest, toolCode, toolInput, toolName } from '../tools.ts';
import { requestResult } from './asking.ts';
import { method, nothing, peerName } from './method.ts';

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
    command: { words: 'tools add', example: 'tools add examples/tools/checklist' },
  }),
  'tools.list': method({
    description: "List this node's tools.",
    agents: 'allowed',
    isRead: true,
    worksOffline: true,
    input: {},
    output: z.object({ tools: z.array(toolSummary) }),
    command: { words: 'tools list', example: 'tools list' },
  }),
  'tools.show': method({
    description: "Show a tool's manifest and code.",
    agents: 'allowed',
    isRead: true,
    worksOffline: true,
    input: { name },
    output: oneTool.extend({ manifest, code: z.string() }),
    command: { words: 'tools show', arguments: ['name'], example: 'tools show checklist' },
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
    command: { words: 'tools enable', arguments: ['name'], example: 'tools enable checklist' },
  }),
  'tools.disable': method({
    description: 'Stop a tool from being called.',
    agents: 'allowed',
    worksOffline: true,
    input: { name },
    output: oneTool,
    command: { words: 'tools disable', arguments: ['name'], example: 'tools disable checklist' },
  }),
  'tools.remove': method({
    description: 'Remove a tool.',
    target: 'tool',
    worksOffline: true,
    input: { name },
    output: nothing,
    command: { words: 'tools remove', arguments: ['name'], example: 'tools remove checklist' },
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
    command: {
      words: 'task',
      arguments: ['peer', 'tool', 'input'],
      example: `task alice checklist '{"topic":"closing the cabin"}'`,
    },
  }),
};
