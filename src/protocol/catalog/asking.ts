import { z } from 'zod';
import { verdict } from '../terms.ts';
import { question, source } from '../wire.ts';
import { method, peerName } from './method.ts';

const whom = peerName.describe('A peer\'s name or id, or "self" for the own vault.');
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
  documents: z.array(z.object({ path: z.string() })).optional(),
  next: z.int().optional().describe('The offset of the next page of documents.'),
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
    command: {
      words: 'ask',
      arguments: ['peer', 'question'],
      example: 'ask alice "Where is the spare key kept?"',
    },
  }),
  list: method({
    ...asking,
    description: 'List the documents that a peer lets this node see.',
    input: { peer: whom, as, offset: z.int().nonnegative().optional().describe('Where the page begins.') },
    command: { words: 'list', arguments: ['peer'], example: 'list alice' },
  }),
  wait: method({
    description: "Finish a pending or queued request, or wait for the owner's answer to an agent's card.",
    agents: 'allowed',
    isRead: true,
    input: {
      request: z.string().min(1).max(40),
      timeout: z.number().min(0).max(604_800).default(300).describe('Seconds to wait at most.'),
    },
    output: requestResult.extend({ outcome: z.enum([...requestResult.shape.outcome.options, 'done']) }),
    command: { words: 'wait', arguments: ['request'], example: 'wait 5f2c9a1be07d4c33 --timeout 60' },
  }),
};
