import { setup } from 'xstate';
import type { Verdict } from '../protocol/terms.ts';
import { effect } from './advance.ts';

export type RequestEvent =
  | { type: 'DECIDED'; verdict: Verdict; isHidden: boolean }
  | { type: 'APPROVED'; holdsReply: boolean }
  | { type: 'FOUND' | 'NOTHING' | 'DRAFTED' | 'SENT' | 'HELD' | 'ACTED' }
  | { type: 'WAITING' | 'REFUSED' | 'EXPIRED' | 'FAILED' };

export type RequestEnding = 'answered' | 'done' | 'not-found' | 'pending' | 'deny' | 'expired' | 'failed';

/** The machine's context is the gate's attempt, of which it reads only this. */
interface Attempt {
  drafts: boolean;
}

const verdictIs =
  (verdict: Verdict) =>
  ({ event }: { event: RequestEvent }): boolean =>
    event.type === 'DECIDED' && event.verdict === verdict;

/** One attempt at a request. A retry starts at `deciding` again, so a changed rule or bond counts at once. */
export const requestMachine = setup({
  types: { events: {} as RequestEvent, context: {} as { attempt: Attempt }, input: {} as Attempt },
  actions: {
    decide: effect,
    'ask the owner': effect,
    act: effect,
    retrieve: effect,
    draft: effect,
    disclose: effect,
  },
  guards: {
    'the document is hidden or missing': ({ event }) => event.type === 'DECIDED' && event.isHidden,
    'the Bond Engine allows it': verdictIs('allow'),
    'the Bond Engine wants a challenge': verdictIs('challenge'),
    "it needs the owner's word": verdictIs('approval-required'),
    'the card holds the exact reply': ({ event }) => event.type === 'APPROVED' && event.holdsReply,
    'its reply is drawn from the vault': ({ context }) => context.attempt.drafts,
  },
}).createMachine({
  id: 'request',
  context: ({ input }) => ({ attempt: input }),
  initial: 'deciding',
  on: { FAILED: '.failed' },
  states: {
    deciding: {
      description: 'The Bond Engine decides. Neither the Vault nor the Brain has heard of it yet.',
      entry: 'decide',
      on: {
        DECIDED: [
          { guard: 'the document is hidden or missing', target: 'not-found' },
          { guard: 'the Bond Engine allows it', target: 'allow' },
          { guard: 'the Bond Engine wants a challenge', target: 'challenge' },
          { guard: "it needs the owner's word", target: 'approval-required' },
          { target: 'deny' },
        ],
      },
    },
    allow: {
      description: "Within the owner's rules.",
      always: [{ guard: 'its reply is drawn from the vault', target: 'retrieving' }, { target: 'acting' }],
    },
    challenge: { description: 'A stranger must do some work before a card is raised.', always: 'acting' },
    'approval-required': {
      description: 'A card is raised, or the one raised before is looked up.',
      entry: 'ask the owner',
      on: {
        APPROVED: [
          { guard: 'the card holds the exact reply', target: 'disclosing' },
          { target: 'retrieving' },
        ],
        ACTED: 'done',
        WAITING: 'pending',
        REFUSED: 'deny',
        EXPIRED: 'expired',
        NOTHING: 'not-found',
      },
    },
    acting: {
      description: 'It is carried out, in one commit with its audit record or after that record.',
      entry: 'act',
      on: { ACTED: 'done' },
    },
    retrieving: {
      description: 'The Vault searches only what the asker may see.',
      entry: 'retrieve',
      on: { FOUND: 'answering', NOTHING: 'not-found' },
    },
    answering: {
      description: 'The reply is drafted from what was found.',
      entry: 'draft',
      on: { DRAFTED: 'disclosing', NOTHING: 'not-found' },
    },
    disclosing: {
      description: 'The exit gate decides once more, then redacts, caps, charges and audits.',
      entry: 'disclose',
      on: { SENT: 'answered', HELD: 'approval-required', NOTHING: 'not-found', REFUSED: 'deny' },
    },
    answered: { description: 'The reply is in the audit, and leaves.', type: 'final' },
    done: { description: 'It was carried out, or may be.', type: 'final' },
    'not-found': { description: 'The same reply for hidden and for missing.', type: 'final' },
    pending: { description: 'The asker is told to come back.', type: 'final' },
    deny: { description: 'Refused.', type: 'final' },
    expired: { description: 'The owner did not answer in time. Nothing was done.', type: 'final' },
    failed: { description: 'An error. Nothing leaves but its code.', type: 'final' },
  },
});
