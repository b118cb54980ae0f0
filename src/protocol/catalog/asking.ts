import * as z from 'zod';
import { errorCode } from '../errors.ts';
import { fallback } from '../model.ts';
import { vaultPath } from '../paths.ts';
import { operation, verdict } from '../terms.ts';
import { foundBy, chunkIndex, question, randomId, source } from '../wire.ts';
import { command, method, nothing, peerName } from './method.ts';

export const WAIT_SECONDS = 300;

const whom = peerName.describe('A peer\'s name or id, or "self" for the own vault.');
const path = vaultPath.describe("The file's path in that vault.");
const as = peerName
  .optional()
  .describe('With "self": show what that peer would get. Nothing is sent or charged.');

/** What came of a request to a peer, or to the own vault. */
export const requestResult = z.object({
  outcome: z.enum(['answered', 'not-found', 'denied', 'expired', 'pending', 'queued']),
  request: z.string().describe('Give it to "wait" to finish a pending or queued request.'),
  peer: z.string(),
  answer: z.string().nullable(),
  sources: z.array(source),
  output: z.unknown().optional().describe('What a tool returned.'),
  foundBy: foundBy.optional().describe('How the answer was found.'),
  byModel: z.literal(true).optional().describe('A model found the answer in these words of the note.'),
  byOwner: z.literal(true).optional().describe('The other owner typed the answer.'),
  fallback: fallback.optional().describe("Why the answer is picked sentences and not the model's."),
  documents: z.array(z.object({ path: z.string() })).optional(),
  next: z.int().optional().describe('The offset of the next page of documents.'),
  size: z.int().optional().describe('Of an approved file, in bytes.'),
  sha256: z.string().optional(),
  delivery: z
    .object({ out: z.string(), force: z.boolean(), isWritten: z.boolean() })
    .optional()
    .describe('Where the command line writes the file, and whether it has.'),
  note: z.string().optional().describe("The other owner's note, or why the request is queued."),
  until: z.int().optional(),
  decision: verdict.optional().describe('With "as": what the Bond Engine decided.'),
  rules: z.array(z.string()).optional(),
  states: z.array(z.string()).optional(),
  held: z.string().optional().describe('With "as": the reply that would wait on a card.'),
});
export type RequestResult = z.infer<typeof requestResult>;

/** A question to a peer leaves the machine, so an agent's needs the owner. One to the own vault does not. */
const asking = {
  agents: 'conditional',
  target: 'peer',
  isRead: true,
  sharesResult: true,
  output: requestResult,
} as const;

export const ASKING_METHODS = {
  ask: method({
    ...asking,
    description: 'Ask a peer, or the own vault, for a short answer with its sources.',
    input: { peer: whom, question, as },
    command: command('ask <peer> <question>', 'alice "Where is the spare key kept?"'),
  }),
  'ask.all': method({
    description:
      'Ask every bonded peer, and list the answers by source. On the command line: ask all QUESTION.',
    target: 'node',
    isRead: true,
    input: { question },
    output: z.object({
      answers: z.array(
        z.union([
          requestResult,
          z.object({ peer: z.string(), error: z.object({ code: errorCode, message: z.string() }) }),
        ]),
      ),
    }),
  }),
  requests: method({
    description: "List this node's latest requests to peers, with the answers that were kept.",
    agents: 'refused',
    isRead: true,
    worksOffline: true,
    input: {
      peer: peerName.optional(),
      intent: operation.optional(),
      request: z.string().max(40).optional().describe('Only the one with this id.'),
    },
    output: z.object({
      requests: z.array(
        z.object({
          request: z.string(),
          peer: z.string(),
          created: z.int(),
          attempts: z.int().describe('More than one, if it had to wait.'),
          offset: z.int().optional().describe('Of a later page of a list.'),
          intent: z.string(),
          asked: z.string(),
          outcome: z.string(),
          answer: z.string().nullable(),
        }),
      ),
    }),
    command: command('requests'),
  }),
  list: method({
    ...asking,
    description: 'List the documents that a peer lets this node see.',
    input: { peer: whom, as, offset: z.int().nonnegative().optional().describe('Where the page begins.') },
    command: command('list <peer>', 'alice'),
  }),
  quote: method({
    ...asking,
    description:
      "Ask for the passage of one document that best fits a question. By default it needs its owner's word.",
    input: { peer: whom, path, question, as },
    command: command(
      'quote <peer> <path> <question>',
      'alice cabin/sauna.md "How long does it take to heat?"',
    ),
  }),
  pass: method({
    ...asking,
    description: "Pass a question that a peer's notes do not answer to its owner, who may type a reply.",
    input: { peer: peerName, question },
    command: command('pass <peer> <question>', 'alice "Who looks after the boat?"'),
  }),
  get: method({
    ...asking,
    description: 'Ask a peer for a file as it is. Its owner must approve; "wait" then fetches it.',
    input: {
      peer: peerName,
      path,
      out: z
        .string()
        .max(4096)
        .regex(/^\/[^\0]+$/, 'must be an absolute path')
        .describe('The file to write.'),
      force: z.boolean().optional().describe('Replace that file if it exists.'),
    },
    command: command('get <peer> <path>', 'alice cabin/map.pdf --out map.pdf'),
  }),
  'file.request': method({
    description:
      'Ask a peer for a file, as "get" does, for a caller that fetches the chunks and keeps them itself.',
    agents: 'refused',
    input: { peer: peerName, path },
    output: requestResult,
  }),
  'file.claim': method({
    description: 'Become the only connection that writes an approved file, until this one closes.',
    agents: 'allowed',
    isRead: true,
    input: { request: randomId },
    output: z.object({ state: z.enum(['claimed', 'taken', 'written']) }),
  }),
  'file.chunk': method({
    description: 'Fetch one mebibyte of a file that a peer has approved.',
    agents: 'allowed',
    isRead: true,
    input: {
      request: randomId,
      index: chunkIndex,
      raw: z
        .boolean()
        .optional()
        .describe(
          'On a socket, outside a batch: "data" is empty, and as many bytes as the response\'s "rawBytes" says follow its line.',
        ),
    },
    output: z.object({ data: z.string().describe('Base64.') }),
  }),
  'file.written': method({
    description: 'Record that an approved file has been written, so that no later "wait" writes it again.',
    agents: 'allowed',
    input: { request: randomId },
    output: nothing,
  }),
  wait: method({
    description: "Finish a pending or queued request, or wait for the owner's answer to an agent's card.",
    agents: 'allowed',
    isRead: true,
    input: {
      request: z.string().min(1).max(40),
      timeout: z.number().min(0).max(604_800).default(WAIT_SECONDS).describe('Seconds to wait at most.'),
    },
    output: requestResult.extend({ outcome: z.enum([...requestResult.shape.outcome.options, 'done']) }),
    command: command('wait <request>', '5f2c9a1be07d4c33 --timeout 60'),
  }),
};
