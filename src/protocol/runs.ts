// The command line imports this file. Schemas are marked pure, so that zod stays out of its bundle.
import * as z from 'zod';
import { DAY, HOUR, MINUTE, SECOND } from './time.ts';
import { visible } from './visible.ts';

/** docs/reference/limits.md explains each. */
export const RUN_LIMITS = {
  atOnce: 4,
  depth: 3,
  connections: 64,
  proxyConnections: 128,
  hostCards: 10,
  auditedHosts: 20,
  portCards: 5,
  promptCharacters: 100_000,
  queuedTexts: 10,
  lineCharacters: 8 * 1024 * 1024,
  messagesPerSecond: 500,
  permissionsAtOnce: 20,
  rememberedCalls: 32,
  entryCharacters: 16_000,
  entries: 500,
  entriesPerPage: 50,
  listed: 200,
  startMs: 2 * MINUTE,
  silenceMs: 30 * MINUTE,
  idleMs: 10 * MINUTE,
  servingMs: 8 * HOUR,
  hostWaitMs: 2 * MINUTE,
  steadyPortMs: 15 * SECOND,
  permissionMs: DAY,
  keptMs: 30 * DAY,
  spareCopyMs: DAY,
} as const;

const runState = /* @__PURE__ */ z.enum([
  'starting',
  'working',
  'idle',
  'ended',
  'stopped',
  'failed',
  'interrupted',
]);
export type RunState = z.infer<typeof runState>;

export const isBusy = (state: RunState): boolean => state === 'starting' || state === 'working';
export const hasProcess = (state: RunState): boolean => isBusy(state) || state === 'idle';

export const unsentText = /* @__PURE__ */ (() =>
  z.object({
    text: z.string().describe('As the transcript would keep it.'),
    isDropped: z.boolean().describe('The run ended first, so it arrives only if it is sent again.'),
  }))();
export type UnsentText = z.infer<typeof unsentText>;

export const runEntry = /* @__PURE__ */ (() =>
  z.object({
    sequence: z.int(),
    kind: z
      .enum(['prompt', 'text', 'tool', 'refusal', 'card'])
      .describe('What it was told, said, called or was refused, or the id of a card that it raised.'),
    text: z.string(),
  }))();
export type RunEntry = z.infer<typeof runEntry>;

export const runView = /* @__PURE__ */ (() =>
  z.object({
    id: z.string(),
    agent: z.string(),
    workspace: z.string(),
    author: z.string(),
    triggerName: z.string().nullable(),
    parent: z.string().nullable(),
    state: runState,
    created: z.int(),
    note: z.string().optional().describe('Why it is in that state.'),
    changedFiles: z.int().optional().describe('How many wait to be applied, as of its last turn.'),
    fingerprint: z.string().optional().describe('Of those changes.'),
    hasCopy: z.boolean(),
    servers: z.array(z.string()).describe('The addresses of its servers that the owner has opened.'),
    pullRequest: z.string().optional().describe('The address of the one that it opened.'),
    cards: z.array(z.object({ id: z.string(), summary: z.string() })).describe('What waits for the owner.'),
  }))();
export type RunView = z.infer<typeof runView>;

export const runChanges = /* @__PURE__ */ (() =>
  z.object({
    id: z.string(),
    folder: z.string().describe('The top of the checkout that they would be applied to.'),
    fingerprint: z.string(),
    files: z.array(
      z.object({
        path: z.string(),
        change: z.enum(['added', 'changed', 'deleted']),
        marks: z
          .array(z.string())
          .describe('Why it deserves a second look, such as "hook" or "build script".'),
      }),
    ),
    patch: z.string(),
  }))();
export type RunChanges = z.infer<typeof runChanges>;

export const describeFile = ({ path, change, marks }: RunChanges['files'][number]): string =>
  `${change} ${visible(path)}${marks.length > 0 ? ` (check: ${marks.join(', ')})` : ''}`;

export const guard = /* @__PURE__ */ z
  .enum(['cards', 'sandbox'])
  .describe('With "sandbox", commands inside a run need no card. Default: cards.');
