import * as z from 'zod';
import { TOOL_CALL_LIMITS } from './limits.ts';

const path = z.string().min(1).max(4096).describe('Absolute, or relative to the working folder.');
const text = z.string().max(TOOL_CALL_LIMITS.bytes);

const search = z
  .strictObject({
    globs: z.array(z.string().max(4096)).max(200).optional().describe("As ripgrep's --glob."),
    fileType: z.string().max(100).optional().describe("As ripgrep's --type."),
    skipsIgnored: z.boolean().optional().describe('Whether it leaves out what .gitignore names.'),
  })
  .describe('Given where the text of the files beneath a folder is read, and not only their names.');

/** One thing that an agent's tool call would do, whichever agent it is and whatever it calls the tool. */
const toolAction = z.discriminatedUnion('type', [
  z.strictObject({
    type: z.literal('command'),
    text: z.string().min(1).max(TOOL_CALL_LIMITS.commandCharacters),
  }),
  z.strictObject({ type: z.literal('read'), path, search: search.optional() }),
  z.strictObject({
    type: z.literal('write'),
    path,
    content: text.optional().describe('The whole new text. Beside a patch: the old text goes.'),
    edits: z
      .array(
        z.strictObject({
          before: text,
          after: text,
          everywhere: z.boolean().optional().describe('Whether each occurrence is replaced.'),
        }),
      )
      .max(TOOL_CALL_LIMITS.editsPerFile)
      .optional(),
    patch: text.optional().describe('A diff that the agent made itself.'),
  }),
  z.strictObject({
    type: z.literal('tool'),
    name: z.string().min(1).max(200),
    input: z.unknown().optional(),
  }),
]);
export type ToolAction = z.infer<typeof toolAction>;

export const toolCall = z.strictObject({
  agent: z.string().min(1).max(40).describe('What the agent calls itself. It grants nothing.'),
  cwd: z.string().startsWith('/').max(4096),
  actions: z.array(toolAction).min(1).max(TOOL_CALL_LIMITS.actions),
  elsewhere: z
    .strictObject({ userHome: z.string().startsWith('/').max(4096) })
    .optional()
    .describe("About the agent's machine. It counts only through the console's port."),
});
export type ToolCall = z.infer<typeof toolCall>;

export const toolVerdict = z.strictObject({
  decision: z.enum(['allow', 'deny', 'pending']),
  reason: z.string().describe('For the agent: why, and what to do next.'),
  card: z.string().optional(),
});
export type ToolVerdict = z.infer<typeof toolVerdict>;
