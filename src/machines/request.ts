import { setup } from 'xstate';
import type { Verdict } from '../protocol/terms.ts';

export type RequestEvent =
  | { type: 'DECIDED'; verdict: Verdict; isHidden: boolean }
  | { type: 'APPROVED'; holdsReply: boolean }
  | {
      type: 'FOUND' | 'NOTHING' | 'DRAFTED' | 'SENT' | 'HELD' | 'WAITING' | 'REFUSED' | 'EXPIRED' | 'FAILED';
    };

const verdictIs =
  (verdict: Verdict) =>
  ({ event }: { event: RequestEvent }): boolean =>
    event.type === 'DECIDED' && event.verdict === verdict;

/** One attempt at a request. A retry starts at `deciding` again, so a changed rule or bond counts at once. */
export const requestMachine = setup({
  types: { events: {} as RequestEvent },
  guards: {
    'the document is hidden or missing': ({ event }) => event.type === 'DECIDED' && event.isHidden,
    'the Bond Engine allows it': verdictIs('allow'),
    'the Bond Engine wants a challenge': verdictIs('challenge'),
    "it needs the owner's word": verdictIs('approval-required'),
    'the card holds the exact reply': ({ event }) => event.type === 'APPROVED' && event.holdsReply,
  },
}).createMachine({
  id: 'request',
  initial: 'deciding',
  on: { FAILED: '.failed' },
  states: {
    deciding: {
      description: 'The Bond Engine decides. Neither the Vault nor the Brain has heard of it yet.',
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
    allow: { description: "Within the owner's rules.", always: 'retrieving' },
    'approval-required': {
      description: 'A card is raised, or the one raised before is looked up.',
      on: {
        APPROVED: [
          { guard: 'the card holds the exact reply', target: 'disclosing' },
          { target: 'retrieving' },
        ],
        WAITING: 'pending',
        REFUSED: 'deny',
        EXPIRED: 'expired',
        NOTHING: 'not-found',
      },
    },
    retrieving: {
      description: 'The Vault searches only what the asker may see.',
      on: { FOUND: 'answering', NOTHING: 'not-found' },
    },
    answering: {
      description: 'The reply is drafted from what was found.',
      on: { DRAFTED: 'disclosing', NOTHING: 'not-found' },
    },
    disclosing: {
      description: 'The exit gate decides once more, then redacts, caps, charges and audits.',
      on: { SENT: 'answered', HELD: 'approval-required', NOTHING: 'not-found', REFUSED: 'deny' },
    },
    answered: { description: 'The reply is in the audit, and leaves.', type: 'final' },
    'not-found': { description: 'The same reply for hidden and for missing.', type: 'final' },
    pending: { description: 'The asker is told to come back.', type: 'final' },
    challenge: { description: 'A stranger must first do some work.', type: 'final' },
    deny: { description: 'Refused.', type: 'final' },
    expired: { description: 'The owner did not answer in time. Nothing was done.', type: 'final' },
    failed: { description: 'An error. Nothing leaves but its code.', type: 'final' },
  },
});
