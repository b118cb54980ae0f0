import { setup } from 'xstate';
import { effect } from './advance.ts';

export type BondEvent =
  | { type: 'INVITE_PROVED'; issuedAfterRevocation: boolean }
  | {
      type:
        | 'OWNER_JOINED'
        | 'KNOCKED'
        | 'CHALLENGE_MET'
        | 'APPROVED'
        | 'REFUSED'
        | 'EXPIRED'
        | 'REVOKED'
        | 'KEYS_CONFLICT';
    };

/** The life of a bond. Only an act of the owner leads to `bonded`: an invite, a join or an approval. */
export const bondMachine = setup({
  types: { events: {} as BondEvent },
  actions: { 'withdraw its cards': effect, 'warn the owner': effect },
  guards: {
    'the invite was made after the bond ended': ({ event }) =>
      event.type === 'INVITE_PROVED' && event.issuedAfterRevocation,
  },
}).createMachine({
  id: 'bond',
  initial: 'stranger',
  states: {
    stranger: {
      description: 'No bond. It can only present an invite or knock.',
      on: { INVITE_PROVED: 'bonded', OWNER_JOINED: 'bonded', KNOCKED: 'challenge' },
    },
    challenge: {
      description:
        'It must do some work before it may take the attention of the owner. Until then nothing is stored.',
      on: { CHALLENGE_MET: 'approval-required' },
    },
    'approval-required': {
      description: 'A card waits for the owner.',
      on: {
        APPROVED: 'bonded',
        INVITE_PROVED: { target: 'bonded', actions: 'withdraw its cards' },
        OWNER_JOINED: { target: 'bonded', actions: 'withdraw its cards' },
        REFUSED: 'denied',
        REVOKED: { target: 'denied', actions: 'withdraw its cards' },
        EXPIRED: 'stranger',
      },
    },
    bonded: {
      description: 'Its requests are decided at the level that the owner gave it.',
      on: { INVITE_PROVED: 'bonded', OWNER_JOINED: 'bonded', REVOKED: 'revoked', KEYS_CONFLICT: 'frozen' },
    },
    frozen: {
      description: 'Two conflicting rotations were seen, so nothing passes until the owner acts.',
      entry: ['withdraw its cards', 'warn the owner'],
      on: {
        INVITE_PROVED: { guard: 'the invite was made after the bond ended', target: 'bonded' },
        OWNER_JOINED: 'bonded',
        REVOKED: 'revoked',
      },
    },
    denied: {
      description: 'The owner said no. Knocking again raises no card.',
      on: { INVITE_PROVED: 'bonded', OWNER_JOINED: 'bonded' },
    },
    revoked: {
      description: 'The owner ended the bond. Only a new act of the owner renews it.',
      entry: 'withdraw its cards',
      on: {
        INVITE_PROVED: { guard: 'the invite was made after the bond ended', target: 'bonded' },
        OWNER_JOINED: 'bonded',
      },
    },
  },
});

export type BondState =
  | 'stranger'
  | 'challenge'
  | 'approval-required'
  | 'bonded'
  | 'frozen'
  | 'denied'
  | 'revoked';
