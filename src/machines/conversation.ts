import { setup, spawnChild, stopChild } from 'xstate';
import { requestMachine } from './request.ts';

export type ConversationEvent = { type: 'OPENED' | 'CLOSED'; attempt: string } | { type: 'DRAINED' };

const open = { target: 'serving', actions: 'start a request' } as const;

/** Everything that one asker has in flight. Each attempt at a request is a child of this actor. */
export const conversationMachine = setup({
  types: { events: {} as ConversationEvent },
  actors: { request: requestMachine },
  actions: {
    'start a request': spawnChild('request', {
      id: ({ event }) => ('attempt' in event ? event.attempt : ''),
    }),
    'forget the request': stopChild(({ event }) => ('attempt' in event ? event.attempt : '')),
  },
}).createMachine({
  id: 'conversation',
  initial: 'idle',
  states: {
    idle: { description: 'Rebuilt from its rows when a message arrives.', on: { OPENED: open } },
    serving: {
      description: 'At least one request is in flight.',
      on: { OPENED: open, CLOSED: { actions: 'forget the request' }, DRAINED: 'dropped' },
    },
    dropped: { description: 'Nothing is in flight, so it holds no memory.', type: 'final' },
  },
});
