import { setup } from 'xstate';
import { effect } from './advance.ts';

export type RunEvent = { type: 'PROMPT' | 'ANSWER' | 'END' | 'STOP' | 'FAIL' | 'RESTARTED' | 'CONTINUE' };

const cutShort = { STOP: 'stopped', FAIL: 'failed' } as const;
/** A child may have been continued since its parent was cut short. */
const afterCut = { CONTINUE: 'starting', STOP: { actions: 'stop its children' } } as const;
const over = ['record its end', 'withdraw its cards'] as const;

/** One coding agent that the node started, across all its turns and processes. */
export const runMachine = setup({
  types: { events: {} as RunEvent },
  actions: {
    'record its end': effect,
    'withdraw its cards': effect,
    'stop its children': effect,
    'warn the owner': effect,
  },
}).createMachine({
  id: 'run',
  initial: 'starting',
  states: {
    starting: {
      description: 'It is on record. Its sandbox and session are being made.',
      on: { ...cutShort, PROMPT: 'working', RESTARTED: 'interrupted' },
    },
    working: {
      description: 'A turn is under way. Only now may it ask for permission.',
      on: { ...cutShort, PROMPT: 'working', ANSWER: 'idle', RESTARTED: 'interrupted' },
    },
    idle: {
      description: 'Its turn is over, and its process waits for more text.',
      on: { STOP: 'stopped', PROMPT: 'working', END: 'ended', RESTARTED: 'ended' },
    },
    ended: {
      description: 'Its process went between turns.',
      entry: over,
      on: { CONTINUE: 'starting', STOP: 'stopped' },
    },
    stopped: {
      description: 'It was told to stop.',
      entry: [...over, 'stop its children'],
      on: afterCut,
    },
    failed: {
      description: 'The agent broke off, or passed a limit.',
      entry: [...over, 'stop its children'],
      on: afterCut,
    },
    interrupted: {
      description: 'The node died during a turn. The owner is told, and nothing is repeated.',
      entry: [...over, 'warn the owner'],
      on: afterCut,
    },
  },
});
