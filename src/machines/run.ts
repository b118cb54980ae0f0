import { setup } from 'xstate';

export type RunEvent = { type: 'PROMPT' | 'ANSWER' | 'END' | 'STOP' | 'FAIL' | 'RESTARTED' | 'CONTINUE' };

const cutShort = { STOP: 'stopped', FAIL: 'failed' } as const;

/** One coding agent that the node started, across all its turns and processes. */
export const runMachine = setup({ types: { events: {} as RunEvent } }).createMachine({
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
      on: { ...cutShort, PROMPT: 'working', END: 'ended', RESTARTED: 'ended' },
    },
    ended: {
      description: 'Its process went between turns.',
      on: { CONTINUE: 'starting', STOP: 'stopped' },
    },
    stopped: { description: 'It was told to stop.', on: { CONTINUE: 'starting' } },
    failed: { description: 'The agent broke off, or passed a limit.', on: { CONTINUE: 'starting' } },
    interrupted: {
      description: 'The node died during a turn. The owner is told, and nothing is repeated.',
      on: { CONTINUE: 'starting' },
    },
  },
});
